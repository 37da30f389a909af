"""Movers going round their routes in simulated time, and minding a robot that they touch."""

import math
from typing import Any, NamedTuple

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.clock import TICK
from platepatrol.core.geometry import Point, Pose
from platepatrol.core.jit import jit_in_place, jit_inline

HEAD_STARTS = (30.0, 90.0)
"""Seconds moved before the episode: many rounds, so that any phase is as likely as it is long."""

NOWHERE = (math.inf, math.inf)
"""The robot's place, as far as movers that ignore it are concerned."""

MOVER = np.dtype(
    [
        ("random", np.uint64),  # its own, so that holding one up never changes another's samples
        ("sample", np.float64),
        ("leg", np.int64),
        ("ticks", np.int64),
        ("began", np.float64),
        ("duration", np.float64),
        ("is_touching", np.int64),
        ("is_detouring", np.int64),
        ("detour_velocity", np.float64, 2),
    ]
)
"""How far a mover has got."""


class Traffic(NamedTuple):
    """The movers of one environment. Its arrays are views of the state's."""

    legs: Array
    movers: Array
    poses: Array
    """For each mover: x, y, heading, and the fraction done of its leg, or 0 at a standstill."""

    def reset(self, first_legs: list[int], random: np.random.Generator) -> None:
        """Put each mover somewhere on its route."""
        movers, (least, most) = self.movers, HEAD_STARTS
        movers.view(np.uint8)[:] = 0
        movers["random"] = random.bit_generator.random_raw(len(movers))
        movers["leg"] = first_legs
        movers["began"] = -least - (most - least) * random.random(len(movers))
        self.advance(0)

    def advance(self, ticks: int, robot: Point = NOWHERE) -> None:
        """Move everyone on. While any minds the robot, go tick by tick and say where it is."""
        advance_movers(self.legs, self.movers, self.poses, ticks, robot)

    def pose(self, index: int) -> Pose:
        """Where a mover is."""
        return Pose(*self.poses[index, :3].tolist())

    def velocity(self, index: int) -> Point:
        """A mover's m/s to the east and to the north."""
        mover, heading = self.movers[index], self.poses[index, 2]
        if mover["is_detouring"]:
            east, north = mover["detour_velocity"].tolist()
            return east, north
        speed = (
            0.0 if mover["is_touching"] else self.legs[mover["leg"]]["length"] / mover["duration"]
        )
        return float(speed * math.cos(heading)), float(speed * math.sin(heading))


@jit_in_place
def advance_movers(legs: Array, movers: Array, poses: Array, ticks: int, robot: Point) -> None:
    """`Traffic.advance`, for kernels."""
    for index in range(len(movers)):
        mover, pose = movers[index], poses[index]
        before = pose[0], pose[1]
        if mover.is_touching and legs[mover.leg].berth:
            mover.is_detouring = True
        if mover.is_detouring or not mover.is_touching:
            mover.ticks += ticks
        _follow_route(legs, mover, pose)
        if mover.is_detouring and math.isfinite(robot[0]):
            _keep_clear(legs, mover, pose, before, robot)


@jit_inline
def any_minding(movers: Array) -> bool:
    """Whether any mover is waiting for the robot, or walking round it."""
    for mover in movers:  # noqa: SIM110 - numba has no generators
        if mover.is_detouring or mover.is_touching:
            return True
    return False


@jit_inline
def _follow_route(legs: Array, mover: Any, pose: Array) -> None:
    while mover.ticks * TICK >= mover.began + mover.duration:
        mover.leg = legs[mover.leg].following
        _begin_leg(mover, legs[mover.leg])
    leg = legs[mover.leg]
    done = (mover.ticks * TICK - mover.began) / mover.duration
    half_turn, chord = done * leg.turn / 2, done * leg.length
    if half_turn:
        chord *= math.sin(half_turn) / half_turn
    pose[0] = leg.start[0] + chord * math.cos(leg.start[2] + half_turn)
    pose[1] = leg.start[1] + chord * math.sin(leg.start[2] + half_turn)
    pose[2] = leg.start[2] + 2 * half_turn
    pose[3] = done if leg.length else 0.0


@jit_inline
def _begin_leg(mover: Any, leg: Any) -> None:
    if leg.resamples:
        # Knuth's 64-bit congruential generator, of which only the high bits are good.
        mover.random *= np.uint64(6364136223846793005)
        mover.random += np.uint64(1442695040888963407)
        mover.sample = (mover.random >> np.uint64(32)) / 2**32
    speed = leg.speeds[0] + mover.sample * (leg.speeds[1] - leg.speeds[0])
    pause = leg.pauses[0] + mover.sample * (leg.pauses[1] - leg.pauses[0])
    mover.began, mover.duration = mover.began + mover.duration, leg.length / speed + pause


@jit_inline
def _keep_clear(legs: Array, mover: Any, pose: Array, before: Point, robot: Point) -> None:
    """A detour lasts until the mover is back on time and the robot is off its route."""
    due, leg = (pose[0], pose[1]), legs[mover.leg]
    x, y = pose[0], pose[1] = _step_round(before, due, robot, leg.berth, leg.detour_speed * TICK)
    mover.detour_velocity[0] = (x - before[0]) / TICK
    mover.detour_velocity[1] = (y - before[1]) / TICK
    mover.is_detouring = (x, y) != due or _is_on_route(legs, mover.leg, robot)


@jit_inline
def _step_round(place: Point, goal: Point, robot: Point, berth: float, stride: float) -> Point:
    """Up to `stride` from `place` towards `goal`, but no nearer the robot than `berth`."""
    radius, bearing = _polar(place, robot)
    goal_radius, goal_bearing = _polar(goal, robot)
    if goal_radius >= berth and _polar(place, goal)[0] <= stride:
        return goal
    outward = _limited(max(goal_radius, berth) - radius, stride)
    most_turn = math.sqrt(stride**2 - outward**2) / max(radius, radius + outward)
    turn = goal_bearing - bearing
    bearing += _limited(turn - math.tau * round(turn / math.tau), most_turn)
    radius += outward
    return robot[0] + radius * math.cos(bearing), robot[1] + radius * math.sin(bearing)


@jit_inline
def _is_on_route(legs: Array, first: int, robot: Point) -> bool:
    """Whether the robot is within a berth of any leg, taking each to be straight."""
    index = first
    for _ in range(len(legs)):
        leg = legs[index]
        distance, bearing = _polar(robot, (leg.start[0], leg.start[1]))
        along = distance * math.cos(bearing - leg.start[2])
        beside = distance * math.sin(bearing - leg.start[2])
        if abs(beside) < leg.berth and -leg.berth < along < leg.length + leg.berth:
            return True
        index = leg.following
        if index == first:
            break
    return False


@jit_inline
def _polar(point: Point, centre: Point) -> tuple[float, float]:
    east, north = point[0] - centre[0], point[1] - centre[1]
    return math.hypot(east, north), math.atan2(north, east)


@jit_inline
def _limited(value: float, most: float) -> float:
    return min(max(value, -most), most)
