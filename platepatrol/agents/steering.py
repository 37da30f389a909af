"""Steering along a lane. It needs no perception, so the oracle uses it too."""

import math

from platepatrol.core.geometry import Pose, RoundedPath, wrap_angle

# The gains are per metre driven, so they suit every speed. Near critical damping.
PROPORTIONAL_GAIN = 36.0
DERIVATIVE_GAIN = 10.0
LEAD = 0.35
"""Frames by which the robot lags a change of turn rate, and so by which it begins each early."""


def turn_rate(
    lane: RoundedPath, place: float, pose: Pose, speed: float, frame_time: float
) -> float:
    """The turn rate in rad/s that keeps to a lane: PD control, with its curvature fed forward."""
    wanted = lane.pose_at(place)
    _, offset = wanted.relative(pose.x, pose.y)
    heading_error = math.sin(pose.heading - wanted.heading)
    step = max(speed * frame_time, 0.01)
    first, last = (lane.pose_at(place + (LEAD + n) * step).heading for n in (0, 1))
    bend = wrap_angle(last - first) / step
    return speed * (bend - PROPORTIONAL_GAIN * offset - DERIVATIVE_GAIN * heading_error)
