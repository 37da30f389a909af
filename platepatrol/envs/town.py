"""What the environments that drive in a town have in common."""

import copy
from abc import abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from gymnasium import spaces
from gymnasium.utils import EzPickle

from platepatrol.core.arrays import Image
from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Pose
from platepatrol.envs.base import Acted, CameraEnv, Info
from platepatrol.envs.engine.render.renderers import check_renderer
from platepatrol.envs.engine.render.scene import Renderer
from platepatrol.envs.referee import Referee
from platepatrol.envs.rules import checked_camera_size
from platepatrol.envs.tracks import TrackName, open_source
from platepatrol.envs.vantage import Vantage
from platepatrol.envs.venue import Venue
from platepatrol.envs.world.obstacles import WALL_CLEARANCE
from platepatrol.envs.world.physics import Physics
from platepatrol.envs.world.robot import BODY_SIZE, RobotState, camera_intrinsics
from platepatrol.envs.world.stage import Stage
from platepatrol.envs.world.track import Track


@dataclass(frozen=True)
class SavedState:
    """A copy of everything in an environment that changes. Its contents are private."""

    settings: tuple[object, ...]
    attributes: dict[str, Any]


class TownEnv(CameraEnv[Acted], EzPickle):
    """
    Arguments:
        camera_size   (width, height), each from 8 to 4096; the view is 135 degrees across
        renderer      "fast", or "pybullet", the reference
        track         "classic", a track file's path, or "generated" or "generated:9x9" for a new
                      town at each reset
        traffic       False leaves out the pedestrians and the trucks
        render_mode   "rgb_array" or "human": the camera, the whole course and the score
        conditions    such as "fog", "dusk:0.8" or "random"
        sensors       names such as ("depth", "imu"); each adds its name to the observation
        sensor_noise  False makes the sensors exact

    `reset(options={"start": (x, y, heading)})` stands the robot there, in metres and radians.
    """

    default_camera_size: tuple[int, int]
    hears_reports = False
    _changing: tuple[str, ...] = (
        *("track", "state", "referee", "weather"),
        *("_rig", "_trail", "_np_random", "_np_random_seed"),
    )

    def __init__(
        self,
        camera_size: tuple[int, int] | None = None,
        renderer: str = "fast",
        track: TrackName = "classic",
        traffic: bool = True,
        render_mode: str | None = None,
        conditions: str = "clear",
        sensors: Collection[str] = (),
        sensor_noise: bool = True,
    ) -> None:
        self._source = source = open_source(track)
        extras = render_mode, conditions, sensors, sensor_noise
        EzPickle.__init__(self, camera_size, renderer, source, traffic, *extras)
        size = self.default_camera_size if camera_size is None else camera_size
        super().__init__(camera_intrinsics(*checked_camera_size(size)), *extras)
        check_renderer(renderer)
        self._renderer_name, self._has_traffic = renderer, traffic
        self.action_space = self._action_space()
        self.track = self._drawn_track(0)
        self._venue = Venue(self.track, renderer)

    @property
    def stage(self) -> Stage:
        return self._venue.stage

    @property
    def renderer(self) -> Renderer:
        return self._venue.renderer

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        start = self._seed(seed, options, ["start"]).get("start")
        track = (
            self.track if isinstance(self._source, Track) else self._drawn_track(self._seeds.town)
        )
        start = None if start is None else checked_start(start, track)
        self._move_to(track)
        self.state = self._venue.world.draw_state(self.np_random)
        self._begin(start)
        return self._observe(), self._info()

    def close(self) -> None:
        if "_physics" in vars(self):
            self._physics.close()
        self._venue.close()
        super().close()

    def sibling(self) -> Self:
        other = super().sibling()
        other._physics = self._physics
        if isinstance(self._source, Track):
            other.track, other._venue = self.track, self._venue
        return other

    def save_state(self) -> SavedState:
        """Saving changes nothing. The state can be pickled, and restored any number of times."""
        attributes = {name: getattr(self, name) for name in self._changing}
        return SavedState(self._settings(), copy.deepcopy(attributes))

    def restore_state(self, saved: SavedState) -> Any:
        """Go on from a saved state, bit for bit, and return its observation."""
        if saved.settings != self._settings():
            raise InputError(
                "That state is from an environment with other settings. Make one like it."
            )
        vars(self).update(copy.deepcopy(saved.attributes))
        self._move_to(self.track)
        return self._observe()

    def vantage(self) -> Vantage:
        state, robot = self.state, self.state.robot
        self._venue.stage.show_state(state)
        return self._venue.vantage(robot.camera(self.intrinsics), robot, state.frame, state)

    def picture(self, camera_image: Image) -> Image:
        """The dashboard for this frame, round a picture from the robot's camera."""
        return self._venue.dashboard.draw(camera_image, self.referee.sheet, self._trail)

    def _begin(self, start: Pose | None) -> None:
        if start:
            self.state.robot = RobotState.at_rest(start)
        self.referee = Referee(
            self._venue.world, self.state, self.intrinsics if self.hears_reports else None
        )
        self._trail = [self.state.robot.pose]
        self._mount_sensors(self.state.robot)

    def _drive(self, speed: float, turn: float) -> None:
        state, world = self.state, self._venue.world
        self.referee.judge_frame(world, world.advance(self._physics, state, speed, turn))
        self._trail.append(state.robot.pose)
        if self.sensors:
            self._rig.follow(state.robot, state.frame)

    def _drawn_track(self, seed: int) -> Track:
        track = self._source.draw(seed)
        return track if self._has_traffic else track.without_traffic()

    def _move_to(self, track: Track) -> None:
        if track.text != self._venue.track.text:
            self._venue.close()
            self._venue = Venue(track, self._renderer_name)
        self.track = self._venue.track

    @abstractmethod
    def _action_space(self) -> spaces.Space[Any]: ...

    @abstractmethod
    def _info(self) -> Info: ...

    def _settings(self) -> tuple[object, ...]:
        senses = self.intrinsics, self.conditions, self.sensors, self._has_sensor_noise
        return type(self).__name__, self._source.text, self._has_traffic, *senses

    @cached_property
    def _physics(self) -> Physics:
        return Physics()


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
