"""Turning a wanted speed into commands that the tyres can follow."""

import math

from platepatrol.agents.scripted import course
from platepatrol.agents.steering import turn_rate
from platepatrol.geometry import Pose

TOP_SPEED = 1.1
CORNER_SPEED = 0.9
ACCELERATION = 3.0
BRAKING = 3.0
"""m/s². Both are about half of what the tyres can do, so the wheels measure the way truly."""


def speed_to_slow_within(distance: float, final_speed: float = 0.0) -> float:
    """The fastest that still leaves room to brake, gently, over `distance`."""
    return math.sqrt(final_speed**2 + 2 * (0.7 * BRAKING) * max(distance, 0.0))


class Driver:
    def __init__(self, frame_time: float) -> None:
        self._frame_time = frame_time
        self.speed = 0.0
        self.turn = 0.0

    def drive(self, pose: Pose, place: float, speed_limit: float) -> tuple[float, float]:
        """The speed and turn rate for this frame."""
        slowest = self.speed - BRAKING * self._frame_time
        fastest = self.speed + ACCELERATION * self._frame_time
        self.speed = max(slowest, min(fastest, speed_limit, self._speed_for_corners(place)))
        self.turn = turn_rate(course.ROUTE, place, pose, self.speed, self._frame_time)
        return self.speed, self.turn

    def _speed_for_corners(self, place: float) -> float:
        corners = (s for s in course.ROUTE.stretches if s.curvature and s.offset + s.length > place)
        room = next((corner.offset - place for corner in corners), math.inf)
        return min(
            TOP_SPEED, speed_to_slow_within(room - self.speed * self._frame_time, CORNER_SPEED)
        )
