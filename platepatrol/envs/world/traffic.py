"""Pedestrians and trucks. They go round their routes in simulated time.

A route is a ring of legs: a walk, a turn on the spot, a wait, a straight or a corner. They ignore
the robot until they touch it. Then a truck waits, and a pedestrian walks round it.
"""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.clock import TICK
from platepatrol.core.geometry import Point, Pose, RoundedPath
from platepatrol.core.jit import jit, jit_inline
from platepatrol.core.tiles import KERBS, Cell
from platepatrol.envs.world.detours import BERTH, step_round
from platepatrol.envs.world.track import Track

PEDESTRIAN_SIZE = (0.04, 0.04, 0.06)
WALKING_SPEEDS = (0.5, 1.0)
DETOUR_SPEED = 1.2
"""Above any walking speed, so that one who has gone round the robot is soon back on time."""
TURNING_RATE = 2.0
WAITING_TIMES = (1.0, 2.5)
HEAD_STARTS = (30.0, 90.0)
"""Seconds moved before the episode: many rounds, so that any phase is as likely as it is long."""

TRUCK_SIZE = (0.18, 0.07, 0.07)
TRUCK_SPEEDS = (0.3, 0.9)
TRUCK_CORNER_RADIUS = 0.2

_LEG = np.dtype(
    [
        ("start", np.float64, 3),
        ("length", np.float64),
        ("turn", np.float64),
        # It lasts length / speed + pause, and one draw picks from both ranges.
        ("speeds", np.float64, 2),
        ("pauses", np.float64, 2),
        ("draws_anew", np.int64),
        ("following", np.int64),
    ]
)
_MOVER = np.dtype(
    [
        ("random", np.uint64),  # its own, so that holding one up never changes another's draws
        ("draw", np.float64),
        ("leg", np.int64),
        ("ticks", np.int64),
        ("began", np.float64),
        ("duration", np.float64),
    ]
)
_Leg = tuple[Pose, float, float, tuple[float, float], tuple[float, float], bool]
_ANY_SPEED, _NO_PAUSE = (1.0, 1.0), (0.0, 0.0)


class Routes:
    """Those of a track's pedestrians, and then of its trucks."""

    def __init__(self, track: Track) -> None:
        routes = [_crossings(crosswalk) for crosswalk in track.pedestrian_crossings]
        self.pedestrians = len(routes)
        self.crosswalks = track.pedestrian_crossings
        routes += [_circuit(track, loop) for loop in track.truck_loops]
        self.names = track.traffic_names
        legs: list[Any] = []
        self.first_legs = []
        for route in routes:
            self.first_legs.append(first := len(legs))
            legs += [(*leg, first + (n + 1) % len(route)) for n, leg in enumerate(route)]
        self.legs = np.array(legs, _LEG)

    def __deepcopy__(self, memo: object) -> "Routes":
        return self


class Traffic:
    def __init__(self, routes: Routes, random: np.random.Generator) -> None:
        self.routes = routes
        count = len(routes.names)
        self.poses = np.empty((count, 4))
        """x, y, heading, and the share of a walk or a drive that is done; 0 at a standstill."""
        self._movers = np.zeros(count, _MOVER)
        self._movers["random"] = random.bit_generator.random_raw(count)
        self._movers["leg"] = routes.first_legs
        self._movers["began"] = -random.uniform(*HEAD_STARTS, count)
        self.detours: dict[int, Point] = {}
        """By index: the velocity of each pedestrian who is keeping clear of the robot."""
        self.advance(0)

    def advance(self, ticks: int) -> None:
        """Move everyone along their routes, as if there were no robot."""
        _advance(self._movers, self.routes.legs, ticks, self.poses)

    def react(self, touched: Collection[str], robot: Point) -> None:
        """Move everyone on by one tick, given the names of those that the robot is touching."""
        for index, name in enumerate(self.routes.names):
            if name in touched and index < self.routes.pedestrians:
                self.detours[index] = 0.0, 0.0
            elif name in touched:
                self._movers["ticks"][index] -= 1
        before = {index: self.pose(index)[:2] for index in self.detours}
        self.advance(1)
        for index, place in before.items():
            self._keep_clear(index, place, robot)

    def near(self, x: float, y: float, reach: float) -> list[int]:
        """The indices of those no farther than `reach` east or west, and north or south."""
        return _near(self.poses, x, y, reach)

    def pose(self, index: int) -> Pose:
        return Pose(*self.poses[index, :3].tolist())

    def velocity(self, index: int) -> Point:
        if index in self.detours:
            return self.detours[index]
        mover, heading = self._movers[index], self.poses[index, 2]
        speed = float(self.routes.legs[mover["leg"]]["length"] / mover["duration"])
        return speed * math.cos(heading), speed * math.sin(heading)

    def _keep_clear(self, index: int, before: Point, robot: Point) -> None:
        """The detour lasts until the pedestrian is back on time and the robot is out of the way."""
        due = self.pose(index)[:2]
        x, y = self.poses[index, :2] = step_round(before, due, robot, DETOUR_SPEED * TICK)
        self.detours[index] = (x - before[0]) / TICK, (y - before[1]) / TICK
        across, along = self.routes.crosswalks[index].relative(*robot)
        is_in_the_way = abs(along) < BERTH and KERBS[0] - BERTH < across < KERBS[1] + BERTH
        if (x, y) == due and not is_in_the_way:
            del self.detours[index]


def _crossings(crosswalk: Pose) -> list[_Leg]:
    """Across the road, about turn and wait; and the same back again."""
    legs: list[_Leg] = []
    about_turn = math.pi / TURNING_RATE
    for kerbs, heading in ((KERBS, crosswalk.heading), (KERBS[::-1], crosswalk.heading + math.pi)):
        start, end = (crosswalk.point_at(kerb) for kerb in kerbs)
        legs += [
            (Pose(*start, heading), math.dist(start, end), 0.0, WALKING_SPEEDS, _NO_PAUSE, True),
            (Pose(*end, heading), 0.0, math.pi, _ANY_SPEED, (about_turn, about_turn), False),
            (Pose(*end, heading + math.pi), 0.0, 0.0, _ANY_SPEED, WAITING_TIMES, True),
        ]
    return legs


def _circuit(track: Track, loop: tuple[Cell, ...]) -> list[_Leg]:
    """With a new speed on entering each corner."""
    centres = [track.grid.centre(cell) for cell in loop]
    (x0, y0), (x1, y1) = centres[-1], centres[0]
    seam = (x0 + x1) / 2, (y0 + y1) / 2
    return [
        (s.start, s.length, s.length * s.curvature, TRUCK_SPEEDS, _NO_PAUSE, bool(s.curvature))
        for s in RoundedPath([seam, *centres, seam], TRUCK_CORNER_RADIUS).stretches
    ]


@jit
def _advance(movers: Array, legs: Array, ticks: int, poses: Array) -> None:
    for index in range(len(movers)):
        mover = movers[index]
        mover.ticks += ticks
        while mover.ticks * TICK >= mover.began + mover.duration:
            mover.leg = legs[mover.leg].following
            _begin(mover, legs[mover.leg])
        leg = legs[mover.leg]
        share = (mover.ticks * TICK - mover.began) / mover.duration
        half_turn, chord = share * leg.turn / 2, share * leg.length
        if half_turn:
            chord *= math.sin(half_turn) / half_turn
        poses[index, 0] = leg.start[0] + chord * math.cos(leg.start[2] + half_turn)
        poses[index, 1] = leg.start[1] + chord * math.sin(leg.start[2] + half_turn)
        poses[index, 2] = leg.start[2] + 2 * half_turn
        poses[index, 3] = share if leg.length else 0.0


@jit
def _near(poses: Array, x: float, y: float, reach: float) -> list[int]:
    return [n for n in range(len(poses)) if abs(poses[n, 0] - x) < reach > abs(poses[n, 1] - y)]


@jit_inline
def _begin(mover: Any, leg: Any) -> None:
    if leg.draws_anew:
        # Knuth's 64-bit congruential generator, of which only the high bits are good.
        mover.random *= np.uint64(6364136223846793005)
        mover.random += np.uint64(1442695040888963407)
        mover.draw = (mover.random >> np.uint64(32)) / 2**32
    speed = leg.speeds[0] + mover.draw * (leg.speeds[1] - leg.speeds[0])
    pause = leg.pauses[0] + mover.draw * (leg.pauses[1] - leg.pauses[0])
    mover.began, mover.duration = mover.began + mover.duration, leg.length / speed + pause
