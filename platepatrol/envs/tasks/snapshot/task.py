"""`PlatePatrolSnapshot-v0`: a walker, and where it stands for a picture."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from platepatrol.core.arrays import Array, Image
from platepatrol.core.clock import FRAME_RATE, TICKS
from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Point, Pose, Vector, wrap_angle, yaw_and_pitch
from platepatrol.envs.adapter.batch import make_batch
from platepatrol.envs.adapter.env import Info, TaskEnv
from platepatrol.envs.engine.model import Model, World
from platepatrol.envs.engine.physics import Physics
from platepatrol.envs.engine.robot import Mount, Robot, RobotState, held
from platepatrol.envs.engine.state import State
from platepatrol.envs.engine.task import Task, checked_numbers
from platepatrol.envs.sensors import Sensor, checked_sensors
from platepatrol.envs.tasks.snapshot.subject import Subject, find_subject, labels_on, things_in
from platepatrol.envs.worlds.meadow import FIELD_RADIUS, MEADOW, Meadow
from platepatrol.envs.worlds.props.forest import WALL_CLEARANCE
from platepatrol.envs.worlds.robots import RobotName, load_robot
from platepatrol.envs.worlds.tracks import TrackName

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


class Walk(Task):
    """Walking in first person, with no physics, no reward and no end."""

    camera_size = CAMERA_SIZE

    def arrays(self, model: Model) -> Mapping[str, ArrayLike]:
        delay = round(model.robot.latency * FRAME_RATE)
        return {"stance": np.zeros(4), "moves": np.zeros((delay + 1, 4))}

    def action_space(self, robot: Robot) -> spaces.Space[Any]:
        return spaces.Box(-1.0, 1.0, (4,), np.float32)

    def decode(self, action: Any, robot: Robot) -> Sequence[Any]:
        return [held(value, 1.0) / FRAME_RATE for value in checked_numbers(action, 4, "An action")]

    def step(self, state: State, commands: Sequence[Sequence[Any]], physics: Physics) -> None:
        for env, command in enumerate(commands):
            moves = state["moves"][env]
            moves[1:], moves[0] = moves[:-1], command
            ahead, left, turn, nod = moves[-1].tolist()
            *place, heading, elevation = state["stance"][env].tolist()
            pose = Pose(place[0], place[1], heading)
            state.frame[env] += 1
            state.traffic(env).advance(TICKS)
            x, y = pose.point_at(ahead * WALKING_SPEED, left * WALKING_SPEED)
            # Any step away is allowed, so that traffic cannot trap the walker.
            if _room_at(state, env, (x, y)) < min(_room_at(state, env, pose[:2]), ELBOW_ROOM):
                x, y, _ = pose
            velocity = (x - pose.x) * FRAME_RATE, (y - pose.y) * FRAME_RATE, 0.0
            pose = Pose(x, y, wrap_angle(heading + turn * TURNING_RATE))
            elevation = held(elevation + nod * NODDING_RATE, STEEPEST_LOOK)
            _stand(state, env, pose, elevation, velocity, turn * TURNING_RATE * FRAME_RATE)


class SnapshotEnv(TaskEnv):
    """Walk through a world in first person, and be told what each picture is of.

    The action is four values in [-1, 1]: forward and left, in units of 0.4 m/s; turn left, of
    1.2 rad/s; and look up, of 0.6 rad/s. `info["label"]` is the picture's subject, or "" if it has
    no clear one, and then `info["doubt"]` says why. A reset faces a random subject, or the one in
    `options={"subject": "Tree"}`.

    The track is "meadow", which is new for every seed, or any other. With a `robot`, the walker's
    camera has that robot's height and field of view. Other keywords are those of `TaskEnv`.
    """

    task_class = Walk
    reset_options = ("subject",)

    def __init__(
        self,
        camera_size: tuple[int, int] = CAMERA_SIZE,
        renderer: str = "fast",
        track: TrackName = MEADOW,
        *,
        sensors: Collection[str | Sensor] = (),
        robot: RobotName | None = None,
        **keywords: Any,
    ) -> None:
        if "odometry" in checked_sensors(sensors):
            raise InputError("A walker has no wheels, and so no odometry. Leave it out.")
        world = Meadow(np.random.default_rng(0)) if track == MEADOW else track
        walker = _walker(Robot(field_of_view=FIELD_OF_VIEW) if robot is None else load_robot(robot))
        super().__init__(camera_size, renderer, world, sensors=sensors, robot=walker, **keywords)
        self.labels = labels_on(self._setup.source)
        """The subjects that a picture can have here."""
        width, height = self._setup.camera_size
        small = _LABELLING_WIDTH, max(round(_LABELLING_WIDTH * height / width), 1)
        self._labelling_lens = walker.intrinsics(*small)

    @property
    def pose(self) -> Pose:
        """Where the walker stands."""
        return Pose(*self.state.arrays["stance"][0, :3].tolist())

    @property
    def elevation(self) -> float:
        """Radians that the walker looks up by."""
        return float(self.state.arrays["stance"][0, 3])

    def stand_at(self, pose: Pose, elevation: float = 0.0) -> None:
        """Put the walker somewhere, looking up by `elevation` radians."""
        _stand(self.state.arrays, 0, pose, elevation)

    def visit(self, label: str) -> Image:
        """Go to a random place in this world with a clear picture of that label, and take it."""
        self._stand_before(label)
        self._mount_sensors()  # or the gyro would feel the jump
        if self._setup.sensors:
            self._rig.read(self.state.arrays, self._shown(), self.weather)
        return self.camera_image()

    def subject(self) -> Subject:
        """What the walker's picture is of."""
        camera = self._shown().camera(self._labelling_lens)
        return find_subject(things_in(self.state.arrays, 0), self.stage, camera)

    def picture(self, camera_image: Image) -> Image:
        return camera_image

    def _new_world(self) -> World | None:
        return Meadow(self.np_random) if isinstance(self.track, Meadow) else super()._new_world()

    def _begin(self, options: dict[str, Any]) -> None:
        self._stand_before(
            options.get("subject") or self.labels[self.np_random.integers(len(self.labels))]
        )

    def _info(self) -> Info:
        subject = self.subject()
        return super()._info() | {"label": subject.label, "doubt": subject.doubt}

    def _action_for_keys(self, drive: Array) -> Any:
        ahead, left = np.sign(drive)
        return np.array([ahead, 0, left, 0], np.float32)

    def _stand_before(self, label: str) -> None:
        if label not in self.labels:
            raise InputError(f"No subject {label!r} here. Use {', '.join(self.labels)}.")
        random, state = self.np_random, self.state.arrays
        for _ in range(_VISIT_TRIES):
            things = [thing for thing in things_in(state, 0) if thing.label == label]
            thing = things[random.integers(len(things))]
            towards = Pose(*thing.place, random.uniform(-math.pi, math.pi))
            x, y = towards.point_at(-random.uniform(*VISIT_DISTANCES))
            pose = Pose(x, y, towards.heading + random.uniform(-VISIT_TWIST, VISIT_TWIST))
            self.stand_at(pose, random.uniform(-VISIT_NOD, VISIT_NOD))
            if _room_at(state, 0, (x, y)) >= ELBOW_ROOM and self.subject().label == label:
                return
            state.traffic(0).advance(TICKS)  # the town goes on, but not the walker's clock
            state.signal_offsets += 1
        raise InputError(
            f"No clear picture of a {label} can be had. Use a lower camera, or a squarer one."
        )


batch = partial(make_batch, SnapshotEnv)


def is_inside(model: Model, place: Point) -> bool:
    """Whether a place is within the meadow's field, or a town's walls."""
    if isinstance(model.world, Meadow):
        return math.hypot(*place) < FIELD_RADIUS
    return all(abs(place[n]) < model.terrain.half_size[n] - WALL_CLEARANCE for n in (0, 1))


def _room_at(state: State, env: int, place: Point) -> float:
    """Metres from a place to the nearest thing; minus infinity if it is out of bounds."""
    gaps = (math.dist(place, thing.place) - thing.radius for thing in things_in(state, env))
    return min(gaps) if is_inside(state.model, place) else -math.inf


def _walker(robot: Robot) -> Robot:
    """A robot whose centre is its camera, which is as high and as wide as that robot's."""
    height = robot.camera.height
    return replace(
        robot,
        centre_height=height,
        camera=Mount(height=height),
        lidar=replace(robot.lidar, ahead=robot.lidar.ahead - robot.camera.ahead),
        range_finders=replace(robot.range_finders, ahead=0.0),
    )


def _stand(
    state: State,
    env: int,
    pose: Pose,
    elevation: float,
    velocity: Vector = (0, 0, 0),
    spin: float = 0,
) -> None:
    position = pose.x, pose.y, state.model.robot.centre_height
    walker = RobotState(position, yaw_and_pitch(pose.heading, -elevation), velocity, (0, 0, spin))
    state["stance"][env] = *pose, elevation
    state.set_robot(env, walker)
