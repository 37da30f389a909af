"""The rings of legs that movers go round. A leg is a straight, a corner, a turn or a wait."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

from platepatrol.core.clock import TICK
from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Point, Pose, RoundedPath

TURNING_RATE = 2.0
"""Radians a second, for a mover that turns about on the spot."""
SPEEDS = (0.001, 5.0)
"""The slowest and the fastest that a mover may go, in m/s."""

Range = tuple[float, float]
"""The least and the most of something that is sampled."""


class Leg(NamedTuple):
    """One stretch of a route. It lasts length / speed + pause, and one sample picks both."""

    start: Pose
    length: float
    turn: float
    speeds: Range
    pauses: Range
    resamples: bool
    """If not, it keeps the sample of the leg before."""


@dataclass(frozen=True)
class Route:
    """Where a mover goes, again and again. The seed decides its speeds, and how far on it is."""

    legs: tuple[Leg, ...]
    walks_round: bool = False
    """A mover ignores the robot until it touches it. Then it walks round it, or else it waits."""

    def __post_init__(self) -> None:
        for leg in self.legs:
            numbers = (*leg.start, leg.length, leg.turn, *leg.pauses)
            has_speeds = all(SPEEDS[0] <= speed <= SPEEDS[1] for speed in leg.speeds)
            if not (
                has_speeds
                and all(map(math.isfinite, numbers))
                and min(leg.length, *leg.pauses) >= 0
            ):
                raise InputError(
                    f"A route needs finite places, speeds from {SPEEDS[0]} to {SPEEDS[1]:g} m/s, "
                    "and waits from 0 s up."
                )
        if sum(leg.length / max(leg.speeds) + min(leg.pauses) for leg in self.legs) < TICK:
            raise InputError("This route takes no time to go round. Give it points that differ.")

    @classmethod
    def back_and_forth(
        cls,
        start: Point,
        end: Point,
        speed: float | Range = 0.3,
        wait: float | Range = 0.0,
        *,
        walks_round: bool = False,
        waits_first: bool = False,
    ) -> Self:
        """Go to `end`, turn about and wait, and then do the same back to `start`.

        `speed` is in m/s and `wait` in seconds. Each is a number, or a range that is sampled anew
        for each crossing. With `waits_first`, it waits before it turns about.
        """
        out = math.atan2(end[1] - start[1], end[0] - start[0]) % math.tau
        still, no_pause, about_turn = _range(1.0), _range(0.0), _range(math.pi / TURNING_RATE)
        legs = []
        for here, there, heading in ((start, end, out), (end, start, out + math.pi)):
            length, resting = math.dist(here, there), heading if waits_first else heading + math.pi
            turn = Leg(Pose(*there, heading), 0.0, math.pi, still, about_turn, False)
            rest = Leg(Pose(*there, resting), 0.0, 0.0, still, _range(wait), True)
            legs.append(Leg(Pose(*here, heading), length, 0.0, _range(speed), no_pause, True))
            legs += [rest, turn] if waits_first else [turn, rest]
        return cls(tuple(legs), walks_round)

    @classmethod
    def loop(
        cls, corners: Sequence[Point], speed: float | Range = 0.3, corner_radius: float = 0.2
    ) -> Self:
        """Drive round a polygon, with its corners rounded to `corner_radius` metres.

        `speed` is in m/s: a number, or a range that is sampled anew on entering each corner.
        """
        sides = [math.dist(*ends) for ends in pairwise([*corners, *corners[:1]])]
        if len(sides) < 3 or not min(sides) > 0 or not corner_radius > 0:
            raise InputError("A loop needs three different corners, and a corner_radius above 0.")
        (x0, y0), (x1, y1) = corners[-1], corners[0]
        first = (x0 + x1) / 2, (y0 + y1) / 2
        path = RoundedPath([first, *corners, first], corner_radius)
        if path.is_cramped:
            raise InputError(
                f"This loop has a side too short for corners of radius {corner_radius:g} m. "
                "Give a smaller corner_radius."
            )
        speeds, no_pause = _range(speed), _range(0.0)
        return cls(
            tuple(
                Leg(s.start, s.length, s.length * s.curvature, speeds, no_pause, bool(s.curvature))
                for s in path.stretches
            )
        )


def _range(value: float | Range) -> Range:
    least, most = value if isinstance(value, Sequence) else (value, value)
    return float(least), float(most)
