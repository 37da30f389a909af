"""The commands for one agent and one episode: `run`, `ros`, `play`, `replay` and `new-agent`."""

import math
import os
import shlex
import sys
from contextlib import closing
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import click

from platepatrol.agents.registry import SHIPPED
from platepatrol.cli import options
from platepatrol.cli.episode import Outputs, conclude, play_episode, video_writer
from platepatrol.cli.terminal import compiling_announced, print_json, progress_bar, say
from platepatrol.contest.settings import Settings
from platepatrol.core.atomic import write_atomically
from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Pose
from platepatrol.support.files import check_writable


def _parse_start(context: click.Context, option: click.Parameter, text: str | None) -> Pose | None:
    if text is None:
        return None
    try:
        x, y, degrees = map(float, text.split(","))
    except ValueError:
        raise click.BadParameter(
            "give three numbers, like 1.24,-0.9,90: metres, metres and degrees."
        ) from None
    return Pose(x, y, math.radians(degrees))


_start = options.value(
    "--start", str, "X,Y,HEADING", "Metres, and degrees from +x; unranked.", callback=_parse_start
)
_SPEEDS = click.FloatRange(0.01, 20)


@click.command()
@click.argument("agent", required=False)
@options.episode_seed
@options.renderer
@options.track
@options.conditions
@options.robot
@options.latency
@options.theme
@options.watch
@options.video
@options.save_frames
@options.save_replay
@_start
@options.no_traffic
@options.flag("--pdb", "Open the debugger where the agent raises.", parameter="post_mortem")
@options.overwrite
@options.as_json
def run(
    agent: str | None,
    seed: int,
    track: str,
    robot: str | None,
    latency: float | None,
    no_traffic: bool,
    post_mortem: bool,
    **others: Any,
) -> None:
    """Drive one episode and print its scorecard.

    AGENT is scripted, textbook, explorer, random, oracle, file.py, file.py:Class, a folder with an
    agent.py, package.module:Class, the name of an installed agent, or ROS code: a node's file, a
    launch file or a package's folder. The default is scripted on the classic course and on
    ubc-2020, and explorer on any other.
    """
    if agent and agent not in SHIPPED:
        _restart_with_fixed_hashes()
    from platepatrol.contest.entrants.loading import make_agent, resolve
    from platepatrol.envs.worlds.robots import load_robot
    from platepatrol.envs.worlds.tracks import Track, open_source

    # Files are read now, since the agent changes the working folder.
    town = open_source(track)
    own_robot = load_robot(robot or town.robot, latency)
    is_classic = town.text in (open_source(name).text for name in ("classic", "ubc-2020"))
    if (not agent or agent in SHIPPED) and isinstance(town, Track) and not town.tiles:
        say(f"{town.name} has no road for a shipped agent to follow. It is for one of your own.")
    elif agent == "scripted" and not is_classic:
        say("scripted knows only the classic course. For any other, use explorer.")
    entrant = resolve(agent or ("scripted" if is_classic else "explorer"))
    if entrant.is_ros and post_mortem:
        raise InputError("--pdb cannot reach a node's process. Put breakpoint() in the node.")
    if entrant.is_ros and town.name == Settings.track:
        say("If this code was written for Gazebo's colours and robot, add --track ubc-2020.")
    outputs = Outputs(*map(others.pop, Outputs._fields))
    settings = Settings(track=town, robot=own_robot, traffic=not no_traffic, **others)
    episode = play_episode(partial(make_agent, entrant), entrant.name, seed, settings, outputs)
    conclude(episode, outputs.save_replay, as_json=outputs.as_json, post_mortem=post_mortem)


@click.command()
@options.episode_seed
@options.named("--track", "As for `run`.", default="ubc-2020")
@options.conditions
@options.robot
@options.latency
@options.theme
@options.value("--speed", _SPEEDS, "TIMES", "Simulated seconds in a real one.", default=1.0)
@options.watch
@options.video
@options.save_frames
@options.save_replay
@_start
@options.no_traffic
@options.overwrite
@options.as_json
def ros(seed: int, speed: float, no_traffic: bool, **others: Any) -> None:
    """Take Gazebo's place for the nodes on a real ROS 1 network.

    Start roscore, then this, and then your nodes. It publishes the camera and the clock, takes
    commands and reports, and prints the scorecard. For Python nodes, `run` needs no ROS.
    """
    from platepatrol.agents.ros.bridge import RosBridge

    if math.isnan(speed):
        raise InputError("--speed must be a number, such as 0.5.")
    outputs = Outputs(*map(others.pop, Outputs._fields))
    settings = Settings(traffic=not no_traffic, **others)
    with closing(RosBridge(speed, say)) as bridge:
        episode = play_episode(lambda: bridge, "ros", seed, settings, outputs, ranked=False)
    conclude(episode, outputs.save_replay, as_json=outputs.as_json)


@click.command()
@options.episode_seed
@options.track
@options.conditions
@options.robot
@options.latency
@options.theme
@options.no_traffic
@options.save_replay
@options.overwrite
def play(
    seed: int, no_traffic: bool, save_replay: Path | None, overwrite: bool, **settings: Any
) -> None:
    """Drive by keyboard, and type the plates yourself."""
    from platepatrol.agents.keyboard import KeyboardAgent
    from platepatrol.contest.contestant import LocalContestant
    from platepatrol.contest.episode import EnvCache, Episode
    from platepatrol.contest.watching import drive
    from platepatrol.viewer.viewer import Viewer

    if save_replay:
        check_writable(save_replay, overwrite=overwrite)
    agent = KeyboardAgent()
    with (
        Viewer() as viewer,
        EnvCache(Settings(traffic=not no_traffic, **settings)) as envs,
        compiling_announced(),
    ):
        episode = Episode(envs, LocalContestant(lambda: agent), "keyboard", seed, ranked=False)
        drive(episode, agent, viewer)
    conclude(episode, save_replay)


def _restart_with_fixed_hashes() -> None:
    """Restart Python so that a set of strings has the same order as in `evaluate` and every run.

    Python reads the setting only as it starts. A debugger would not survive the restart, and
    another program that calls this command must not be replaced.
    """
    is_debugged = not {"pdb", "pydevd"}.isdisjoint(sys.modules)
    is_this_command = sys.argv[1:2] == ["run"] and "platepatrol" in sys.argv[0]
    is_fixed = os.environ.get("PYTHONHASHSEED") == "0"
    if os.name == "posix" and is_this_command and not (is_fixed or is_debugged):
        command = [sys.executable, *sys.orig_argv[1:]]
        os.execve(sys.executable, command, os.environ | {"PYTHONHASHSEED": "0"})


@click.command()
@click.argument("file", type=options.PATH)
@options.video
@options.overwrite
@options.flag(
    "--json", "Print the result and the events as JSON, with no window.", parameter="as_json"
)
def replay(file: Path, video: Path | None, overwrite: bool, as_json: bool) -> None:
    """Show a saved episode in a window, or write it as a video."""
    import msgspec

    from platepatrol.cli.tables import print_scorecard
    from platepatrol.contest.replay import load_replay
    from platepatrol.contest.watching import FINAL_FRAMES, Playback

    saved = load_replay(file)
    options.check_outputs([(video, [".mp4"])], [file], overwrite=overwrite)
    if as_json:
        print_json(msgspec.structs.asdict(saved.result) | {"events": saved.events})
    else:
        print_scorecard(saved.result)
    if video:
        with (
            video_writer(video, overwrite) as add,
            compiling_announced(),
            progress_bar() as progress,
        ):
            playback = Playback(saved)
            frames = playback.last_frame + FINAL_FRAMES
            for frame in range(frames):
                add(playback.draw(min(frame, playback.last_frame))[0])
                progress("Frames", frame + 1, frames)
        say(f"Wrote {video}.")
    elif not as_json:
        from platepatrol.viewer.viewer import Viewer

        with Viewer() as viewer, compiling_announced():
            playback = Playback(saved)
            viewer.play_back(playback.draw, playback.last_frame, playback.losses)


@click.command("new-agent")
@click.argument("file", type=options.PATH)
@options.overwrite
def new_agent(file: Path, overwrite: bool) -> None:
    """Write a short agent that already drives, to make your own."""
    if file.suffix.lower() != ".py":
        raise InputError(
            f"An agent is a Python file. Give it a name such as {file.stem or 'mine'}.py."
        )
    check_writable(file, overwrite=overwrite)
    write_atomically(file, (files("platepatrol.agents") / "starter.py").read_bytes())
    click.echo(f"Wrote {file}. Score it with:\n  {shlex.join(['platepatrol', 'run', str(file)])}")
