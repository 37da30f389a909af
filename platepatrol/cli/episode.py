"""Playing one episode in this process for a command: its outputs, its progress and its score."""

import atexit
import os
import signal
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, chdir
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from platepatrol.agents.interface import Agent, ExternalAgent
from platepatrol.cli.terminal import (
    compiling_announced,
    print_json,
    say,
    status_line,
    stdout_to_stderr,
)
from platepatrol.contest.settings import Settings
from platepatrol.core.arrays import Image
from platepatrol.core.atomic import write_atomically
from platepatrol.core.clock import FRAME_RATE
from platepatrol.support.descriptors import STDERR, STDOUT
from platepatrol.support.files import check_writable

if TYPE_CHECKING:
    from platepatrol.contest.episode import Episode
    from platepatrol.contest.watching import Audience


class Outputs(NamedTuple):
    """What the user has asked to see or to keep of an episode."""

    watch: bool
    video: Path | None
    save_frames: Path | None
    save_replay: Path | None
    overwrite: bool
    as_json: bool


def play_episode(
    make_agent: Callable[[], Agent],
    name: str,
    seed: int,
    settings: Settings,
    outputs: Outputs,
    *,
    ranked: bool = True,
) -> "Episode":
    """Play an episode with an agent in this process, and show how it is going."""
    from platepatrol.contest.contestant import LocalContestant
    from platepatrol.contest.episode import EnvCache, Episode
    from platepatrol.contest.watching import play_for
    from platepatrol.envs.worlds.tracks import open_source
    from platepatrol.support.repeatability import one_thread

    if outputs.save_replay:
        check_writable(outputs.save_replay, overwrite=outputs.overwrite)
    with ExitStack() as stack:
        audience = _audience(stack, outputs)
        stack.enter_context(stdout_to_stderr(outputs.as_json))
        stack.enter_context(compiling_announced())
        stack.enter_context(chdir(Path.cwd()))  # to come back from the agent's own folder
        stack.enter_context(one_thread())
        town = open_source(settings.track).name
        say(f"Driving {name} on {town}, seed {seed}, {settings.conditions}.")
        contestant, envs = LocalContestant(make_agent), stack.enter_context(EnvCache(settings))
        stack.callback(contestant.close)
        episode = Episode(envs, contestant, name, seed, ranked=ranked)
        if isinstance(contestant.agent, ExternalAgent):
            _finish_on_interrupt(contestant.agent)
        show = stack.enter_context(status_line(plain_seconds=0.5 if ranked else 5.0))
        for _ in play_for(audience, episode, contestant.agent):
            sheet = episode.env.referee.sheet
            reported = sum(stall.guess is not None for stall in sheet.stalls.values())
            show(
                f"{episode.env.state.time:5.1f} s, "
                f"{reported} of {len(sheet.stalls)} plates reported, "
                f"score {sheet.score}"
            )
    if outputs.video:
        say(f"Wrote {outputs.video}.")
    return episode


def _finish_on_interrupt(agent: ExternalAgent) -> None:
    """Make Ctrl-C end the episode in good order, with its score. A second one stops at once."""

    def interrupt(*_: object) -> None:
        if agent.is_interrupted:
            raise KeyboardInterrupt
        agent.is_interrupted = True

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)


def _audience(stack: ExitStack, outputs: Outputs) -> "Audience":
    """Open the window and the outputs, by absolute paths as the agent changes the folder."""
    from platepatrol.contest.watching import Audience, frame_saver

    viewer, (watch, video, frames, _, overwrite, _) = None, outputs
    if watch:
        from platepatrol.viewer.viewer import Viewer

        viewer = stack.enter_context(Viewer())
    save_frame = frame_saver(frames.absolute(), overwrite=overwrite) if frames else None
    add_to_video = stack.enter_context(video_writer(video.absolute(), overwrite)) if video else None
    return Audience(viewer, add_to_video, save_frame)


def video_writer(path: Path, overwrite: bool) -> AbstractContextManager[Callable[[Image], None]]:
    """What writes dashboards to a video."""
    from platepatrol.viewer.dashboard import SIZE
    from platepatrol.viewer.video import write_video

    return write_video(path, size=SIZE, rate=FRAME_RATE, overwrite=overwrite)


def conclude(
    episode: "Episode", replay: Path | None, *, as_json: bool = False, post_mortem: bool = False
) -> None:
    """Save the replay and print the score. If the agent failed, say why and exit with 1."""
    from platepatrol.cli.tables import print_scorecard

    if replay:
        write_atomically(replay, episode.replay().to_bytes())
        say(f"Wrote {replay}.")
    if as_json:
        print_json(episode.result())
        atexit.register(os.dup2, STDERR, STDOUT)  # before any exit handler of the agent's can print
    elif episode.env.state.frame or not episode.failure:
        print_scorecard(episode.result())
    if episode.failure:
        say(f"\nThe agent failed at {episode.env.state.time:.1f} s.\n{episode.failure.message}")
        if post_mortem and (cause := episode.failure.__cause__):
            import pdb  # noqa: T100

            pdb.post_mortem(cause.__traceback__)
        sys.exit(1)
