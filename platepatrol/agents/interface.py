"""What an agent is given, and what it gives back."""

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from platepatrol.agents.sketch import Sketch
from platepatrol.core.errors import InputError
from platepatrol.core.optics import Intrinsics
from platepatrol.envs.actions import Action, Report, encode_action
from platepatrol.envs.rules import CAMERA_SIZE

Observation = dict[str, Any]
"""`camera`: (height, width, 3) uint8, RGB. `time`: simulated seconds. And any sensors."""


@dataclass(frozen=True)
class Briefing:
    """The published facts of an episode. It says nothing of the seed."""

    stalls: tuple[int, ...]
    time_limit: float
    frame_time: float
    """Seconds for which each command is held."""
    intrinsics: Intrinsics
    camera_height: float
    """Metres above the ground. The camera is level."""
    camera_ahead: float
    """Metres ahead of the robot's centre."""


@dataclass(frozen=True)
class Command:
    speed: float = 0.0
    """Forward, in m/s; held to 1.5 either way."""
    turn: float = 0.0
    """To the left, in rad/s; held to 8 either way."""
    report: Report | None = None
    """A stall's number and its plate, such as (4, "XR58")."""
    finished: bool = False

    def __post_init__(self) -> None:
        # Plain values from here on, whichever library's numbers came in.
        for name in ("speed", "turn"):
            object.__setattr__(self, name, _finite(name, getattr(self, name)))
        object.__setattr__(self, "report", None if self.report is None else _report(self.report))
        object.__setattr__(self, "finished", bool(self.finished))

    def to_action(self) -> Action:
        """The same, in the action space of `PlatePatrol-v0`."""
        return encode_action(self.speed, self.turn, self.report, finished=self.finished)


class Agent(ABC):
    """Subclass this, and write `act`."""

    camera_size: tuple[int, int] = CAMERA_SIZE
    """(width, height). Smaller is faster; larger is ranked apart."""
    sensors: Collection[str] = ()
    """Such as ("lidar", "imu"). An agent with any is ranked apart."""

    def reset(self, briefing: Briefing) -> None:  # noqa: B027
        """Called before each episode."""

    @abstractmethod
    def act(self, observation: Observation) -> Command:
        """Called for each frame."""

    def draw(self, sketch: Sketch) -> None:  # noqa: B027
        """Called after `act`, only while somebody watches, to draw on that frame."""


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
