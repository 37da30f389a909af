"""How a pedestrian who has been touched gets round the robot."""

import math

from platepatrol.core.geometry import Point, wrap_angle

BERTH = 0.135
"""Metres kept from the robot's centre: both their corners, and a little more."""


def step_round(place: Point, goal: Point, robot: Point, stride: float) -> Point:
    """Up to `stride` from `place` towards `goal`, but no nearer the robot than `BERTH`."""
    radius, bearing = _polar(place, robot)
    goal_radius, goal_bearing = _polar(goal, robot)
    if goal_radius >= BERTH and math.dist(place, goal) <= stride:
        return goal
    outward = _limited(max(goal_radius, BERTH) - radius, stride)
    most_turn = math.sqrt(stride**2 - outward**2) / max(radius, radius + outward)
    bearing += _limited(wrap_angle(goal_bearing - bearing), most_turn)
    radius += outward
    return robot[0] + radius * math.cos(bearing), robot[1] + radius * math.sin(bearing)


def _polar(point: Point, centre: Point) -> tuple[float, float]:
    east, north = point[0] - centre[0], point[1] - centre[1]
    return math.hypot(east, north), math.atan2(north, east)


def _limited(value: float, most: float) -> float:
    return min(max(value, -most), most)
