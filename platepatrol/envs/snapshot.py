"""`PlatePatrolSnapshot-v0`."""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.utils import EzPickle
from numpy.typing import NDArray

from platepatrol.core.arrays import Image
from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Pose, Vector, wrap_angle, yaw_and_pitch
from platepatrol.core.optics import Camera, Intrinsics
from platepatrol.envs.actions import checked_shares
from platepatrol.envs.base import CameraEnv, Info
from platepatrol.envs.engine.render.renderers import RendererSlot
from platepatrol.envs.engine.render.scene import Renderer
from platepatrol.envs.rules import checked_camera_size
from platepatrol.envs.tracks import TrackName, open_source
from platepatrol.envs.vantage import Vantage
from platepatrol.envs.walking.places import MEADOW, Meadow, Place, Town
from platepatrol.envs.walking.subject import Subject, find_subject
from platepatrol.envs.world.robot import CAMERA_HEIGHT, RobotState

CAMERA_SIZE = (640, 480)
FIELD_OF_VIEW = math.radians(60)
WALKING_SPEED = 0.4
TURNING_RATE = 1.2
NODDING_RATE = 0.6
STEEPEST_LOOK = math.radians(40)
ELBOW_ROOM = 0.05

# Where `visit` stands. They are the same for every label, so that the framing gives none away.
VISIT_DISTANCES = (0.24, 0.65)
VISIT_TWIST = math.radians(17)
VISIT_NOD = math.radians(5)

_VISIT_TRIES = 300
_LABELLING_WIDTH = 160  # pixels are counted on a small copy of the picture


class SnapshotEnv(CameraEnv[NDArray[np.float32]], EzPickle):
    """Walk through a world in first person, and be told what each picture is of.

    Observation: the camera, (480, 640, 3) uint8, RGB, 60 degrees across.
    Action: four values in [-1, 1]: forward and left, as shares of 0.4 m/s; turn left, of
    1.2 rad/s; and look up, of 0.6 rad/s.

    A step lasts 1/15 s. There is no reward, and no end. `info["label"]` is the picture's subject,
    or "" if it has no clear one, and then `info["doubt"]` says why.

    Arguments:
        camera_size  (width, height), each from 8 to 4096
        renderer     "fast", or "pybullet", the reference
        track        "meadow": a Cube, Steve, Sydney and Tree, twice each, new for every seed;
                     or any other track: its Car, Pedestrian, Tree and Truck
        render_mode  "rgb_array" or "human": the camera
        conditions, sensors and sensor_noise are as in `TownEnv`, but there is no odometry

    A reset faces a random subject, or the one in `options={"subject": "Tree"}`.
    """

    pose: Pose
    elevation: float
    """How far up the camera looks."""

    def __init__(
        self,
        camera_size: tuple[int, int] = CAMERA_SIZE,
        renderer: str = "fast",
        track: TrackName = MEADOW,
        render_mode: str | None = None,
        conditions: str = "clear",
        sensors: Collection[str] = (),
        sensor_noise: bool = True,
    ) -> None:
        extras = render_mode, conditions, sensors, sensor_noise
        EzPickle.__init__(self, camera_size, renderer, track, *extras)
        width, height = checked_camera_size(camera_size)
        super().__init__(Intrinsics.from_field_of_view(width, height, FIELD_OF_VIEW), *extras)
        if "odometry" in self.sensors:
            raise InputError("A walker has no wheels, and so no odometry. Leave it out.")
        self._renderers = RendererSlot(renderer)
        self.place: Place = Meadow() if track == MEADOW else Town(open_source(track))
        self.labels = self.place.labels
        small = _LABELLING_WIDTH, max(round(_LABELLING_WIDTH * height / width), 1)
        self._labelling_lens = Intrinsics.from_field_of_view(*small, FIELD_OF_VIEW)
        self.action_space: spaces.Space[Any] = spaces.Box(-1.0, 1.0, (4,), np.float32)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        label = self._seed(seed, options, ["subject"]).get("subject")
        self.place.reset(self.np_random, self._seeds.town)
        self._frame = 0
        self._stand_before(label or self.labels[self.np_random.integers(len(self.labels))])
        self._mount_sensors(self._walker)
        return self._observe(), self._info()

    def step(self, action: NDArray[np.float32]) -> tuple[Any, float, bool, bool, Info]:
        ahead, left, turn, nod = (
            share / FRAME_RATE for share in checked_shares(action, 4, "An action")
        )
        self.place.advance()
        x, y = self.pose.point_at(ahead * WALKING_SPEED, left * WALKING_SPEED)
        # Any step away is allowed, so that traffic cannot trap the walker.
        least_room = min(self._room_at(*self.pose[:2]), ELBOW_ROOM)
        if not self.place.contains(x, y) or self._room_at(x, y) < least_room:
            x, y, _ = self.pose
        velocity = (x - self.pose.x) * FRAME_RATE, (y - self.pose.y) * FRAME_RATE, 0.0
        self.pose = Pose(x, y, wrap_angle(self.pose.heading + turn * TURNING_RATE))
        elevation = self.elevation + nod * NODDING_RATE
        self.elevation = min(max(elevation, -STEEPEST_LOOK), STEEPEST_LOOK)
        self._frame += 1
        self._take_stance(velocity, turn * TURNING_RATE * FRAME_RATE)
        self._rig.follow(self._walker, self._frame)
        return self._observe(), 0.0, False, False, self._info()

    def close(self) -> None:
        self._renderers.close()
        super().close()

    def visit(self, label: str) -> Image:
        """Go to a random place in this world with a clear picture of that label, and take it."""
        self._stand_before(label)
        self._mount_sensors(self._walker)  # or the gyro would feel the jump
        return self.camera_image()

    def vantage(self) -> Vantage:
        place, renderer, camera = self.place, self._renderer(), self._camera()
        return Vantage(
            place.scene, renderer, camera, self._walker, self._frame, place.track, place.world
        )

    def subject(self) -> Subject:
        camera = replace(self._camera(), intrinsics=self._labelling_lens)
        return find_subject(
            self.place.things(), self._renderer().view(camera), self.place.scene.names, camera
        )

    def _stand_before(self, label: str) -> None:
        if label not in self.labels:
            raise InputError(f"No subject {label!r} here. Use {', '.join(self.labels)}.")
        random = self.np_random
        for _ in range(_VISIT_TRIES):
            things = [thing for thing in self.place.things() if thing.label == label]
            thing = things[random.integers(len(things))]
            towards = Pose(*thing.place, random.uniform(-math.pi, math.pi))
            x, y = towards.point_at(-random.uniform(*VISIT_DISTANCES))
            self.pose = Pose(x, y, towards.heading + random.uniform(-VISIT_TWIST, VISIT_TWIST))
            self.elevation = random.uniform(-VISIT_NOD, VISIT_NOD)
            self._take_stance((0.0, 0.0, 0.0), 0.0)
            has_room = self.place.contains(x, y) and self._room_at(x, y) >= ELBOW_ROOM
            if has_room and self.subject().label == label:
                return
            self.place.advance()
        raise InputError(
            f"No clear picture of a {label} can be had. Use a camera less wide for its height."
        )

    def _room_at(self, x: float, y: float) -> float:
        return min(math.dist((x, y), thing.place) - thing.radius for thing in self.place.things())

    def _take_stance(self, velocity: Vector, turn_rate: float) -> None:
        camera = self._camera()
        self._walker = RobotState(camera.position, camera.orientation, velocity, (0, 0, turn_rate))

    def _info(self) -> Info:
        subject = self.subject()
        return {"label": subject.label, "doubt": subject.doubt}

    def _camera(self) -> Camera:
        x, y, heading = self.pose
        return Camera(
            self.intrinsics, (x, y, CAMERA_HEIGHT), yaw_and_pitch(heading, -self.elevation)
        )

    def _renderer(self) -> Renderer:
        return self._renderers.for_scene(self.place.scene)
