"""Keeping to a lane."""

import math

from platepatrol.core.geometry import Pose, RoundedPath, wrap_angle

# Per metre driven, not per second, so that they suit every speed. Near critical damping.
PROPORTIONAL_GAIN = 36.0
DERIVATIVE_GAIN = 10.0
LEAD = 0.35
"""Frames by which the robot lags a change of turn rate, and so by which it begins each early."""


def turn_rate(
    lane: RoundedPath, place: float, pose: Pose, speed: float, frame_time: float
) -> float:
    """PD control of the distance from the road's edge, on top of the road's own bend."""
    wanted = lane.pose_at(place)
    # The lane runs half a road from the edge, so this is how far that distance is off.
    _, error = wanted.relative(pose.x, pose.y)
    error_rate = math.sin(pose.heading - wanted.heading)
    step = max(speed * frame_time, 0.01)
    first, last = (lane.pose_at(place + (LEAD + n) * step).heading for n in (0, 1))
    bend = wrap_angle(last - first) / step
    return speed * (bend - PROPORTIONAL_GAIN * error - DERIVATIVE_GAIN * error_rate)
