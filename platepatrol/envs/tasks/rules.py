"""The figures of the competition's rules.

The points for touching a thing are on its class, and those for a lap and a plate are with the
tracks. A change to any of them needs a new `VERSION`.
"""

import math
from typing import Any, NamedTuple

VERSION = 2

CAMERA_SIZE = (1280, 720)
"""The largest camera that the camera division allows."""

READING_DISTANCE = 0.6

LONGEST_WAIT = 60.0
"""Seconds after which a clock that waits for the agent starts by itself."""

OFF_ROAD_PENALTY = -2
RED_LIGHT_PENALTY = STOP_SIGN_PENALTY = -2
HALT_SECONDS = 1.0
HALT_SPEED = 0.02
HALT_ZONE = 0.3
"""A halt counts if the robot's centre is at most this far before the stop line."""
OFF_ROAD_REPEAT = 2.0
INCIDENT_CLEARANCE = 1.0

WHEEL_POINT_REACH = 0.04
"""The four wheel points are in line with the wheels, at least this far ahead and behind."""
WHEEL_POINTS_NEEDED = 2
REAR_HIT_ANGLE = math.radians(45)

DIVISIONS = (CAMERA, OPEN, UNRANKED) = ("camera", "open", "unranked")


def longest_episode(track: Any) -> float:
    """The most simulated seconds that an episode lasts on a track, with any wait for the clock."""
    return float(track.time_limit + LONGEST_WAIT * getattr(track, "clock_waits", False))


class Equipment(NamedTuple):
    """The camera and the sensors that an agent has asked for."""

    camera_size: tuple[int, int] = CAMERA_SIZE
    sensors: tuple[Any, ...] = ()
    """Names, or `Sensor`s of its own."""

    @property
    def division(self) -> str:
        """Agents are ranked only against others of their division."""
        if not all(isinstance(sensor, str) for sensor in self.sensors):
            return UNRANKED  # a sensor of its own can read the world
        within = all(side <= most for side, most in zip(self.camera_size, CAMERA_SIZE, strict=True))
        return CAMERA if within and not self.sensors else OPEN
