"""The published shape of a tile, and where things stand on it, in metres.

The ground's texture, the referee's road test and the agents' knowledge all come from here.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, partial, reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from platepatrol.core.arrays import Floats32, Mask
from platepatrol.core.geometry import Point, Pose

TILE_SIZE = 0.62
ROAD_WIDTH = 0.22
BAY_LENGTH = 0.28
BAY_DEPTH = 0.18
LINE_WIDTH = 0.02
START_OFFSET = 0.23
"""The robot starts this far past the centre of a tile, facing the next."""
KERBS = (-0.24, 0.20)
"""Where a pedestrian stops, in metres outward from the middle of the road."""
STOP_LINE = 0.275
"""Metres from the centre of a junction that has lights or stop signs to its stop lines."""
CONE_OFFSET = 0.085
"""Metres to one side of a tile's centre that a cone or other prop stands."""
# For traffic that enters a junction: how far past its centre, to the left, and above the ground.
SIGN_PLACE = (-0.25, -0.175, 0.125)
LIGHT_PLACE = (0.23, -0.185, 0.14)
LAMP_SPACING = 0.027
"""Metres between a light's lamps. Red is above its middle, and green below."""
SAMPLES = 512
"""The number of samples along a tile's side, 1.2 mm apart."""

Cell = tuple[int, int]
"""A tile's place: its column from the west, and its row from the south."""


class Side(IntEnum):
    """A compass direction, as quarter turns anticlockwise from +x."""

    EAST = 0
    NORTH = 1
    WEST = 2
    SOUTH = 3

    @property
    def step(self) -> tuple[int, int]:
        return ((1, 0), (0, 1), (-1, 0), (0, -1))[self]

    @property
    def heading(self) -> float:
        return self * math.pi / 2

    def turned(self, quarters: int) -> "Side":
        """The side that is so many quarter turns anticlockwise from this one."""
        return _SIDES[(self + quarters) % 4]

    @staticmethod
    def nearest(heading: float) -> "Side":
        return _SIDES[round(heading / (math.pi / 2)) % 4]


_SIDES = tuple(Side)

Arrival = tuple[Cell, Side]
"""A tile, and the way that one is travelling on entering it."""


def neighbour(cell: Cell, side: Side) -> Cell:
    """The tile next to this one on that side."""
    east, north = side.step
    return cell[0] + east, cell[1] + north


def way_back(arrival: Arrival) -> Arrival:
    """The arrival back across the same seam, into the tile that this one came from."""
    cell, back = arrival[0], arrival[1].turned(2)
    return neighbour(cell, back), back


def cells_along(way: Sequence[Arrival]) -> list[Cell]:
    """The tiles that a series of arrivals passes through, with the one that it starts on."""
    return [way_back(way[0])[0], *(cell for cell, _ in way)]


def side_towards(cell: Cell, other: Cell) -> Side:
    return next(side for side in Side if neighbour(cell, side) == other)


def trace_loop(exits: Mapping[Cell, Collection[Side]], first: Cell) -> list[Cell]:
    """Drive anticlockwise from a south-west corner, keeping to the right, until a tile recurs.

    That tile is listed again at the end. No tile on the way may be a dead end.
    """
    loop, travel = [first], Side.SOUTH
    while loop[-1] not in loop[:-1]:
        travel = next(way for turn in (-1, 0, 1) if (way := travel.turned(turn)) in exits[loop[-1]])
        loop.append(neighbour(loop[-1], travel))
    return loop


def arrivals(loop: Sequence[Cell]) -> list[Arrival]:
    """The arrivals of one trip round a loop, from its first tile back to it."""
    return [(to, side_towards(at, to)) for at, to in pairwise([*loop, loop[0]])]


class CornerCuts(NamedTuple):
    """How far along each of its two edges a corner of the road is cut off at 45°, in metres."""

    junction: float = 0.14
    inside: float = 0.14
    """The inside of a bend."""
    outside: float = 0.14
    """The outside of a bend."""


@dataclass(frozen=True)
class Tile:
    """The sides that a road leaves by, the sides that have a bay, and what is painted on it."""

    exits: frozenset[Side] = frozenset()
    bays: frozenset[Side] = frozenset()
    crosswalk: bool = False
    stop_lines: bool = False
    cuts: CornerCuts = CornerCuts()  # noqa: RUF009 - it is a tuple

    @property
    def is_bend(self) -> bool:
        return len(self.exits) == 2 and not self.is_straight

    @property
    def is_straight(self) -> bool:
        return len(self.exits) == 2 and min(self.exits).turned(2) in self.exits

    def turned(self, quarters: int) -> "Tile":
        return Tile(
            frozenset(side.turned(quarters) for side in self.exits),
            frozenset(side.turned(quarters) for side in self.bays),
            self.crosswalk,
            self.stop_lines,
            self.cuts,
        )

    @cache  # noqa: B019 - there are few different tiles
    def upright(self) -> tuple["Tile", int]:
        """One tile that stands for all four rotations, and the quarter turns from it to this."""
        turns = min(
            range(4), key=lambda n: (sorted(self.turned(-n).exits), sorted(self.turned(-n).bays))
        )
        return self.turned(-turns), turns


@dataclass(frozen=True)
class Grid:
    """Where a town's tiles lie, round the origin."""

    columns: int
    rows: int

    @property
    def half_size(self) -> Point:
        """Metres from the origin to the east edge and to the north edge."""
        return self.columns * TILE_SIZE / 2, self.rows * TILE_SIZE / 2

    def corner(self, column: float, row: float) -> Point:
        """The south-west corner of a tile."""
        return (column - self.columns / 2) * TILE_SIZE, (row - self.rows / 2) * TILE_SIZE

    def centre(self, cell: Cell) -> Point:
        return self.corner(cell[0] + 0.5, cell[1] + 0.5)

    def middle(self, cell: Cell, travel: Side) -> Pose:
        """The pose at the centre of a tile that faces along `travel`."""
        return Pose(*self.centre(cell), travel.heading)

    def cell_at(self, x: float, y: float) -> Cell:
        """The tile that a point lies on."""
        return (
            math.floor(x / TILE_SIZE + self.columns / 2),
            math.floor(y / TILE_SIZE + self.rows / 2),
        )


def towards(side: Side, samples: int = SAMPLES) -> Floats32:
    """How far each sample lies from the tile's centre towards a side. North is the top row."""
    centres = ((np.arange(samples, dtype=np.float32) + 0.5) / samples - 0.5) * TILE_SIZE
    east, north = side.step
    return (east * centres[None, :] if east else -north * centres[:, None]).astype(np.float32)


def distance_to_paving(tile: Tile, samples: int = SAMPLES) -> Floats32:
    """Each sample's distance from the paving, with mitred corners; negative on it."""
    reach = partial(towards, samples=samples)
    half = ROAD_WIDTH / 2
    cut = 2 * half - tile.cuts.outside
    inner_cut = tile.cuts.inside if tile.is_bend else tile.cuts.junction
    pieces = []
    for side in tile.exits:
        limits = [abs(reach(side.turned(1))) - half, -reach(side) - half]
        for flank in (side.turned(1), side.turned(-1)):
            if tile.exits == {side, flank}:  # the outside of a bend
                limits.append((-reach(side) - reach(flank) - cut) / math.sqrt(2))
        pieces.append(_intersection(limits))
        if (flank := side.turned(1)) in tile.exits:  # the inside of a bend or a junction
            diagonal = (reach(side) + reach(flank) - 2 * half - inner_cut) / math.sqrt(2)
            pieces.append(_intersection([diagonal, -reach(side), -reach(flank)]))
    for side in tile.bays:
        along = abs(reach(side.turned(1))) - BAY_LENGTH / 2
        pieces.append(_intersection([along, reach(side) - half - BAY_DEPTH, -reach(side)]))
    return reduce(np.minimum, pieces, np.full((samples, samples), TILE_SIZE, np.float32))


@cache
def paving(tile: Tile, margin: float = 0.0) -> Mask:
    """Which samples are inside the white lines, or no more than `margin` outside them."""
    upright, turns = Tile(tile.exits, tile.bays, cuts=tile.cuts).upright()
    if tile == upright:
        return distance_to_paving(tile) <= margin
    return np.rot90(paving(upright, margin), turns)


def _intersection(limits: Sequence[NDArray[np.floating]]) -> Floats32:
    return reduce(np.maximum, limits).astype(np.float32)
