"""What an agent is given, and what it gives back."""

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

from platepatrol.agents.sketch import Sketch
from platepatrol.core.arrays import Image
from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Vector
from platepatrol.core.optics import Intrinsics
from platepatrol.envs.engine.robot import Robot
from platepatrol.envs.tasks.reports import Action, Report, encode_action
from platepatrol.envs.tasks.rules import CAMERA_SIZE, longest_episode
from platepatrol.perception.ground import GroundCamera

Observation = dict[str, Any]
"""`camera`: (height, width, 3) uint8, RGB. `time`: simulated seconds. And any sensors."""


@dataclass(frozen=True)
class Briefing:
    """The published facts of an episode.

    It says nothing of the seed. Nor does it give the robot's latency, mass or grip, which a real
    team has to find by driving.
    """

    stalls: tuple[int, ...]
    """The numbers of the stalls that have cars in them."""
    time_limit: float
    """Simulated seconds from the start of the clock until the episode is cut short."""
    frame_time: float
    """Seconds for which each command is held."""
    intrinsics: Intrinsics
    """The camera's width, height and focal length, in pixels."""
    camera_height: float
    """Metres from the ground to the camera."""
    camera_ahead: float
    """Metres that the camera is ahead of the robot's centre."""
    camera_left: float = 0.0
    """Metres that the camera is to the left of the robot's centre."""
    camera_pitch: float = 0.0
    """Radians that the camera looks down by."""
    camera_yaw: float = 0.0
    """Radians that the camera is turned to the left by."""
    robot_size: Vector = Robot.size
    """The robot's length, width and height, in metres."""
    wheel_spacing: float = Robot.drive.wheel_spacing
    """Metres between the left wheels and the right."""
    wheelbase: float = Robot.drive.wheelbase
    """Metres between the axles of four wheels, which skid in a turn; 0 for two wheels."""
    max_speed: float = Robot.max_speed
    """The most m/s that a command can ask for."""
    max_turn: float = Robot.max_turn
    """The most rad/s that a command can ask for."""

    @property
    def camera(self) -> GroundCamera:
        """The camera on its mount, which converts between pixels and metres on the ground."""
        place = self.camera_height, self.camera_ahead, self.camera_left
        return GroundCamera(self.intrinsics, *place, self.camera_pitch, self.camera_yaw)

    @classmethod
    def of(cls, env: Any) -> Self:
        """The briefing for the episode that a `PlatePatrol-v0` environment has been reset to."""
        model = env.unwrapped.model
        track, robot, camera = model.world, model.robot, model.robot.camera
        seconds = env.unwrapped.state.arrays.last_frame.item() / FRAME_RATE
        return cls(
            tuple(stall.number for stall in track.stalls),
            track.time_limit if seconds == longest_episode(track) else seconds,
            1 / FRAME_RATE,
            model.intrinsics,
            *(camera.height, camera.ahead, camera.left, camera.pitch, camera.yaw),
            *(robot.size, robot.drive.wheel_spacing, robot.drive.wheelbase),
            *(robot.max_speed, robot.max_turn),
        )


@dataclass(frozen=True)
class Command:
    """What an agent does in one frame."""

    speed: float = 0.0
    """The forward speed in m/s. It is held to the robot's limit, which is 1.5 for `patrol`."""
    turn: float = 0.0
    """The turn to the left in rad/s. It is held to the robot's limit, which is 8 for `patrol`."""
    report: Report | None = None
    """A stall's number and its plate, such as (4, "XR58")."""
    finished: bool = False
    """True ends the episode, after this command's report."""
    started: bool = False
    """True starts the clock on a track where it waits, as any movement or report does."""

    def __post_init__(self) -> None:
        # Plain values from here on, whichever library's numbers came in.
        for name in ("speed", "turn"):
            object.__setattr__(self, name, _finite(name, getattr(self, name)))
        object.__setattr__(self, "report", None if self.report is None else _report(self.report))
        for name in ("finished", "started"):
            object.__setattr__(self, name, bool(getattr(self, name)))

    def to_action(self, robot: Robot | None = None) -> Action:
        """This as an action of `PlatePatrol-v0`, held to the limits of `patrol` or of `robot`."""
        fields = self.speed, self.turn, self.report, self.finished
        return encode_action(*fields, robot or Robot, started=self.started)


class Agent(ABC):
    """Subclass this, and write `act`."""

    camera_size: tuple[int, int] = CAMERA_SIZE
    """The camera's width and height. A smaller one is faster, and a larger one is ranked apart."""
    sensors: Collection[Any] = ()
    """The sensors that it wants, such as ("lidar", "imu"). An agent with any is ranked apart."""

    def reset(self, briefing: Briefing) -> None:  # noqa: B027
        """Get ready for an episode."""

    @abstractmethod
    def act(self, observation: Observation) -> Command:
        """Decide what to do in one frame."""

    def draw(self, sketch: Sketch) -> None:  # noqa: B027
        """Draw on the frame that `act` has just had. It is called only while somebody watches."""


class ExternalAgent(Agent):
    """An agent that speaks for other processes, to which it must say when its episode is over."""

    is_interrupted = False
    """Set this to make it finish in its next frame."""
    canvas: Image | None = None
    """Memory that it shares with them, from `reset` on. A frame drawn there need not be copied."""

    @abstractmethod
    def close(self) -> None:
        """Say so. It may be called more than once, and without a `reset`."""


class PrivilegedAgent(Agent):
    """An agent that is given the environment itself, and so is never ranked.

    `run` and `run_episode` take any. An evaluation refuses all but the shipped ones, since the
    environment knows the secret seeds.
    """

    def attach(self, env: Any) -> None:
        """Take the environment, as `self.env`. It is called before `reset`."""
        self.env = env


def _finite(name: str, value: Any) -> float:
    try:
        if math.isfinite(value):
            return float(value)
    except TypeError:
        pass
    raise InputError(f"Command's {name} must be one finite number, not {value!r}.")


def _report(report: Any) -> Report:
    try:
        stall, plate = report
        if isinstance(plate, str):
            return operator.index(stall), str(plate)
    except (TypeError, ValueError):
        pass
    raise InputError(
        f'Command\'s report must be a whole number and text, like (4, "XR58"), not {report!r}.'
    )
