"""The figures of the competition's rules. A change to any of them needs a new `VERSION`."""

import math
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from platepatrol.core.errors import InputError

VERSION = 2

CAMERA_SIZE = (1280, 720)
"""The largest in the camera division."""
CAMERA_SIDES = range(8, 4097)
MAX_SPEED = 1.5
MAX_TURN = 8.0

LAP_POINTS = 5
READING_DISTANCE = 0.6

PEDESTRIAN_PENALTY = -10
VEHICLE_PENALTY = -5
OFF_ROAD_PENALTY = -2
RED_LIGHT_PENALTY = STOP_SIGN_PENALTY = CONE_PENALTY = -2
HALT_SECONDS = 1.0
HALT_SPEED = 0.02
HALT_ZONE = 0.3
"""A halt counts if the robot's centre is at most this far before the stop line."""
OFF_ROAD_REPEAT = 2.0
INCIDENT_CLEARANCE = 1.0

WHEEL_POINTS = ((0.04, 0.075), (0.04, -0.075), (-0.04, 0.075), (-0.04, -0.075))
WHEEL_POINTS_NEEDED = 2
REAR_HIT_ANGLE = math.radians(45)

DIVISIONS = (CAMERA, OPEN, UNRANKED) = ("camera", "open", "unranked")


def checked_camera_size(size: Any) -> tuple[int, int]:
    sides = list(size) if isinstance(size, tuple | list | np.ndarray) else []
    are_allowed = all(isinstance(side, Integral) and int(side) in CAMERA_SIDES for side in sides)
    if len(sides) != 2 or not are_allowed:
        raise InputError(
            f"camera_size must be (width, height), whole numbers from {CAMERA_SIDES[0]} "
            f"to {CAMERA_SIDES[-1]}, not {size!r}."
        )
    return int(sides[0]), int(sides[1])


class Equipment(NamedTuple):
    """What an agent has asked for."""

    camera_size: tuple[int, int] = CAMERA_SIZE
    sensors: tuple[str, ...] = ()

    @property
    def division(self) -> str:
        """Agents are ranked only against others of their division."""
        within = all(side <= most for side, most in zip(self.camera_size, CAMERA_SIZE, strict=True))
        return CAMERA if within and not self.sensors else OPEN
