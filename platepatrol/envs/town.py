"""What the environments that drive in a town have in common."""

import copy
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.utils import EzPickle

from platepatrol.envs.base import Acted, CameraEnv, Info, Observed
from platepatrol.envs.referee import Referee
from platepatrol.envs.render.renderers import make_renderer
from platepatrol.envs.render.scene import Image, View
from platepatrol.envs.rules import checked_camera_size
from platepatrol.envs.world.physics import WALL_CLEARANCE
from platepatrol.envs.world.robot import BODY_SIZE, RobotState, camera_intrinsics
from platepatrol.envs.world.stage import Stage
from platepatrol.envs.world.track import Track
from platepatrol.envs.world.track_file import load_track
from platepatrol.envs.world.world import World, WorldState
from platepatrol.errors import InputError
from platepatrol.geometry import Pose

if TYPE_CHECKING:
    from platepatrol.envs.display.dashboard import Dashboard


@dataclass(frozen=True)
class SavedState:
    """A copy of everything in an environment that changes. Its contents are private."""

    environment: str
    track: Track
    attributes: dict[str, Any]


class TownEnv(CameraEnv[Observed, Acted], EzPickle, ABC):
    """
    Arguments:
        camera_size  (width, height), each from 8 to 4096; the view is 135 degrees across
        renderer     "fast", or "pybullet", the reference
        track        "classic", or the path of a track file
        traffic      False leaves out the pedestrians and the truck
        render_mode  "rgb_array" or "human": the camera, the whole course and the score

    `reset(options={"start": (x, y, heading)})` stands the robot there, in metres and radians.
    """

    _changing: tuple[str, ...] = ("state", "referee", "_trail", "_np_random", "_np_random_seed")

    def __init__(
        self,
        camera_size: tuple[int, int],
        renderer: str,
        track: str | PathLike[str] | Track,
        traffic: bool,
        render_mode: str | None,
    ) -> None:
        EzPickle.__init__(self, camera_size, renderer, track, traffic, render_mode)
        super().__init__(camera_intrinsics(*checked_camera_size(camera_size)), render_mode)
        track = load_track(track)
        self.track = track if traffic else track.without_traffic()
        self.stage = Stage(self.track)
        self.renderer = make_renderer(renderer, self.stage.scene)
        self._world = World(self.track)
        self._canvas: Image | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observed, Info]:
        start = self._seed(seed, options, ["start"]).get("start")
        self.state = WorldState.draw(self.track, self.np_random)
        self._begin(None if start is None else checked_start(start, self.track))
        self.stage.show_plates(self.state.plates)
        return self._observe(), self._info()

    def render(self) -> Image | None:
        return self.picture(self.camera_image()) if self.render_mode == "rgb_array" else None

    def close(self) -> None:
        self._world.close()
        self.renderer.close()
        super().close()

    def save_state(self) -> SavedState:
        """Saving changes nothing. The state can be pickled, and restored any number of times."""
        attributes = {name: getattr(self, name) for name in self._changing}
        return SavedState(self._description(), self.track, copy.deepcopy(attributes))

    def restore_state(self, saved: SavedState) -> Observed:
        """Go on from a saved state, bit for bit, and return its observation."""
        if (saved.environment, saved.track) != (self._description(), self.track):
            raise InputError(
                "That state is from an environment with other settings. Make one like it."
            )
        vars(self).update(copy.deepcopy(saved.attributes))
        self.stage.show_plates(self.state.plates)
        return self._observe()

    def draw_next_frame_in(self, canvas: Image | None) -> None:
        """Make the next observation in this array, in place of a new one."""
        self._canvas = canvas

    def camera_image(self) -> Image:
        return self.renderer.colour(self.state.robot.camera(self.intrinsics))

    def camera_view(self) -> View:
        """The robot's view with its depth and object ids, which `stage.scene.names` explains."""
        return self.renderer.view(self.state.robot.camera(self.intrinsics))

    def picture(self, camera_image: Image) -> Image:
        """The dashboard for this frame, round a picture from the robot's camera."""
        return self._dashboard.draw(camera_image, self.referee.sheet, self._trail)

    def _begin(self, start: Pose | None) -> None:
        if start:
            self.state.robot = RobotState.at_rest(start)
        self.referee = Referee(self.track, self.state, self.intrinsics)
        self._trail = [self.state.robot.pose]

    def _drive(self, speed: float, turn: float) -> None:
        self.referee.judge_frame(self._world.advance(self.state, speed, turn))
        self._trail.append(self.state.robot.pose)

    def _observe(self) -> Observed:
        self.stage.show(self.state.moment())
        image = self.renderer.colour(self.state.robot.camera(self.intrinsics), self._canvas)
        self._canvas = None
        if self.render_mode == "human":
            self._show(self.picture(image))
        return self._observation(image)

    @abstractmethod
    def _observation(self, camera_image: Image) -> Observed: ...

    @abstractmethod
    def _info(self) -> Info: ...

    def _description(self) -> str:
        return f"{type(self).__name__} {self.intrinsics}"

    @cached_property
    def _dashboard(self) -> "Dashboard":
        from platepatrol.envs.display.dashboard import Dashboard

        return Dashboard(self.track, self.stage.scene)


def checked_start(start: Any, track: Track) -> Pose:
    east, north = (half - WALL_CLEARANCE - BODY_SIZE[0] / 2 for half in track.grid.half_size)
    try:
        pose = Pose(*map(float, start))
        if abs(pose.x) <= east and abs(pose.y) <= north and np.isfinite(pose.heading):
            return pose
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"A start is x, y and a heading, with x within ±{east:.2f} m and y within ±{north:.2f} m."
    )
