"""Showing an episode or a replay in a window, or saving it as a video or a folder of frames."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from platepatrol.agents import Agent, Sketch
from platepatrol.contest.contestant import AgentError, blamed_on_agent
from platepatrol.contest.episode import Episode
from platepatrol.contest.replay import Replay
from platepatrol.core.arrays import Image
from platepatrol.core.atomic import write_atomically
from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.drawing import BRIGHT
from platepatrol.core.errors import InputError
from platepatrol.core.geometry import wrap_angle
from platepatrol.envs.conditions import Conditions
from platepatrol.envs.conditions.weather import Weather
from platepatrol.envs.engine.graphics import Graphics
from platepatrol.envs.engine.model import Model
from platepatrol.envs.engine.robot import RobotState
from platepatrol.envs.engine.seeding import EpisodeSeeds
from platepatrol.envs.worlds.robots import parse_robot
from platepatrol.envs.worlds.themes import load_theme
from platepatrol.perception.images import png_bytes
from platepatrol.support.files import check_writable, is_marked
from platepatrol.viewer.dashboard import camera_area, draw_dashboard

if TYPE_CHECKING:
    from platepatrol.agents.keyboard import KeyboardAgent
    from platepatrol.viewer.viewer import Viewer

_FRAME_NAME = re.compile(r"frame-[0-9]{4,}\.png")
FINAL_FRAMES = FRAME_RATE
"""The number of times that the last picture is shown, so that its score can be read."""


@dataclass(frozen=True)
class Audience:
    """The window, the video and the frame saver that get an episode's pictures, if any."""

    viewer: "Viewer | None" = None
    add_to_video: Callable[[Image], None] | None = None
    save_frame: Callable[[int, Image], None] | None = None

    @property
    def wants_pictures(self) -> bool:
        return bool(self.add_to_video or (self.viewer and not self.viewer.window.closed))

    def show(self, picture: Image, camera_image: Image) -> None:
        if self.add_to_video:
            self.add_to_video(picture)
        if self.viewer:
            self.viewer.watch(picture, camera_image)


def play_for(audience: Audience, episode: Episode, agent: Agent | None) -> Iterator[None]:
    """Play an episode for an audience, yielding after each frame. `agent` is None if unloaded."""
    for observation in episode.frames(pristine=audience != Audience()):
        image = observation["camera"]
        if audience.save_frame:
            audience.save_frame(episode.env.state.frame, image)
        if agent and audience.wants_pictures:
            try:
                audience.show(sketched_picture(episode, image, agent), image)
            except AgentError as failure:
                episode.failure = failure
                break
        yield
    if audience.wants_pictures:
        image = episode.env.camera_image()
        picture = episode.env.picture(image)
        for _ in range(FINAL_FRAMES):
            audience.show(picture, image)


def sketch_over(picture: Image, camera_size: tuple[int, int]) -> Sketch:
    """A sketch that draws on the camera's part of a dashboard."""
    return Sketch(camera_area(camera_size).of(picture), camera_size)


def sketched_picture(episode: Episode, camera_image: Image, agent: Agent) -> Image:
    """The dashboard of the episode's current frame, with the agent's drawing over its camera."""
    picture = episode.env.picture(camera_image)
    with blamed_on_agent():
        agent.draw(sketch_over(picture, episode.equipment.camera_size))
    return picture


def drive(episode: Episode, agent: "KeyboardAgent", viewer: "Viewer") -> None:
    """Let a person drive an episode by keyboard. The clock waits for the first key."""
    window, has_started = viewer.window, False
    for observation in episode.frames():
        image = observation["camera"]
        picture = sketched_picture(episode, image, agent)
        pressed = viewer.show(picture, image, agent.KEYS)
        while not (has_started or pressed or window.closed):
            pressed = viewer.show(picture, image, agent.KEYS)
        has_started = True
        agent.hear(pressed, window.held, closed=window.closed)


def frame_saver(folder: Path, *, overwrite: bool) -> Callable[[int, Image], None]:
    """A function that saves a numbered frame in a folder, as a PNG.

    Its first call deletes an earlier run's frames, but no file that this package did not write.
    """
    named = [path for path in folder.glob("frame-*.png") if _FRAME_NAME.fullmatch(path.name)]
    earlier = [path for path in named if path.is_file() and is_marked(path)]
    if named and not overwrite:
        raise InputError(
            f"{folder} already holds frames. Choose another folder, or add --overwrite."
        )
    check_writable(folder / "frame-0000.png", overwrite=True)

    def save(number: int, image: Image) -> None:
        while earlier:
            earlier.pop().unlink(missing_ok=True)
        write_atomically(folder / f"frame-{number:04}.png", png_bytes(image))

    return save


class Playback:
    """Draws any frame of a replay, in any order."""

    def __init__(self, replay: Replay) -> None:
        self._replay, result = replay, replay.result
        self.last_frame = len(replay.frames) - 1
        self.losses = [
            e.frame for e in replay.events if e.points < 0 or (e.report and not e.points)
        ]
        """The numbers of the frames that have a penalty or a wrong plate."""
        robot = parse_robot(result.robot, result.latency)
        theme = load_theme(result.theme)
        self._graphics = Graphics(Model(replay.track, robot, theme, replay.camera_size))
        conditions = Conditions.parse(result.conditions)
        self._weather = Weather(conditions, EpisodeSeeds.of(result.seed).weather)
        self._trail = [frame.robot.pose for frame in replay.frames]

    def draw(self, frame: int) -> tuple[Image, Image]:
        """The dashboard and the camera's picture, for the frame with that number."""
        replay, result = self._replay, self._replay.result
        self._graphics.show(replay.frames[frame]._replace(robot=self._robot_at(frame)))
        image = self._weather.photograph(self._graphics)
        card = replay.scoresheet_at(frame).scorecard(replay.track, frame)
        picture = draw_dashboard(image, card, self._trail[: frame + 1], self._graphics)
        sketch = sketch_over(picture, replay.camera_size)
        sketch.text(f"{result.agent}, seed {result.seed}", colour=BRIGHT)
        if result.error and frame == self.last_frame:
            sketch.text(f"Failed here, and scores {result.score}: {result.error.splitlines()[-1]}")
        return picture, image

    def _robot_at(self, frame: int) -> RobotState:
        """The robot's state with its speeds, which blur needs and a replay does not keep."""
        before, now = self._trail[max(frame - 1, 0)], self._trail[frame]
        return replace(
            self._replay.frames[frame].robot,
            velocity=((now.x - before.x) * FRAME_RATE, (now.y - before.y) * FRAME_RATE, 0.0),
            angular_velocity=(0.0, 0.0, wrap_angle(now.heading - before.heading) * FRAME_RATE),
        )
