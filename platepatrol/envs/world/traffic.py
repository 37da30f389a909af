"""Pedestrians and the truck. They follow their routes in simulated time and avoid nothing."""

import math
from dataclasses import dataclass

import numpy as np

from platepatrol.envs.world.track import Track
from platepatrol.geometry import Pose, RoundedPath

PEDESTRIAN_SIZE = (0.04, 0.04, 0.06)
KERBS = (-0.24, 0.20)
"""Where a pedestrian stops, in metres outward from the middle of the road."""
WALKING_SPEEDS = (0.5, 1.0)
TURNING_RATE = 2.0
WAITING_TIMES = (1.0, 2.5)
LONGEST_HEAD_START = 60.0
"""Seconds walked before the episode: many cycles, so that any phase is as likely as it is long."""

TRUCK_SIZE = (0.18, 0.07, 0.07)
TRUCK_SPEEDS = (0.3, 0.9)
TRUCK_CORNER_RADIUS = 0.2


@dataclass(frozen=True)
class _Move:
    """A steady walk, a steady turn or a wait."""

    start: Pose
    duration: float
    speed: float = 0.0
    turn_rate: float = 0.0


class Pedestrian:
    """Crosses the road, turns about at the kerb, waits, and crosses back."""

    def __init__(self, crosswalk: Pose, random: np.random.Generator) -> None:
        self._crosswalk = crosswalk
        self._random = random
        self._outward = True
        self._moves = self._plan_crossing()
        self._elapsed = 0.0
        self.advance(random.uniform(0, LONGEST_HEAD_START))

    @property
    def crossed(self) -> float:
        """The share of the present crossing that is done; 0 at the kerb."""
        move = self._moves[0]
        return self._elapsed / move.duration if move.speed else 0.0

    def advance(self, seconds: float) -> None:
        self._elapsed += seconds
        while self._elapsed >= self._moves[0].duration:
            self._elapsed -= self._moves.pop(0).duration
            if not self._moves:
                self._outward = not self._outward
                self._moves = self._plan_crossing()
        move = self._moves[0]
        self.pose = move.start.advanced(move.speed * self._elapsed, move.turn_rate * self._elapsed)

    def _plan_crossing(self) -> list[_Move]:
        start, end = (
            self._crosswalk.point_at(kerb) for kerb in KERBS[:: 1 if self._outward else -1]
        )
        heading = self._crosswalk.heading + (0 if self._outward else math.pi)
        speed = self._random.uniform(*WALKING_SPEEDS)
        return [
            _Move(Pose(*start, heading), math.dist(start, end) / speed, speed),
            _Move(Pose(*end, heading), math.pi / TURNING_RATE, turn_rate=TURNING_RATE),
            _Move(Pose(*end, heading + math.pi), self._random.uniform(*WAITING_TIMES)),
        ]


class Truck:
    """Drives round its loop, and draws a new speed as it enters each corner."""

    def __init__(self, route: RoundedPath, random: np.random.Generator) -> None:
        self._route = route
        self._random = random
        self._distance = random.uniform(0, route.length)
        self.speed = random.uniform(*TRUCK_SPEEDS)
        self.pose = route.pose_at(self._distance)

    def advance(self, seconds: float) -> None:
        before = self._route.stretch_at(self._distance)
        self._distance = (self._distance + self.speed * seconds) % self._route.length
        stretch = self._route.stretch_at(self._distance)
        if stretch is not before and stretch.curvature:
            self.speed = self._random.uniform(*TRUCK_SPEEDS)
        self.pose = stretch.pose_at(self._distance - stretch.offset)


def truck_route(track: Track) -> RoundedPath:
    """The truck's loop, from the seam between two of its tiles back to the same place."""
    centres = [track.grid.centre(cell) for cell in track.truck_loop]
    (x0, y0), (x1, y1) = centres[-1], centres[0]
    seam = (x0 + x1) / 2, (y0 + y1) / 2
    return RoundedPath([seam, *centres, seam], TRUCK_CORNER_RADIUS)
