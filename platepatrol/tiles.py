"""The published shape of a tile, and where things stand on it.

The ground's texture, the referee's road test and the agents' knowledge all come from here.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, reduce

import numpy as np
from numpy.typing import NDArray

TILE_SIZE = 0.62
ROAD_WIDTH = 0.22
CORNER_CUT = 0.14
BAY_LENGTH = 0.28
BAY_DEPTH = 0.18
LINE_WIDTH = 0.02
START_OFFSET = 0.23
"""The robot starts this far past the centre of a tile, facing the next."""
KERBS = (-0.24, 0.20)
"""Where a pedestrian stops, in metres outward from the middle of the road."""
STOP_LINE = 0.275
"""From the centre of a junction that has lights or stop signs."""
CONE_OFFSET = 0.085
"""To one side of a tile's centre."""
# For traffic that enters a junction: how far past its centre, to the left, and above the ground.
SIGN_PLACE = (-0.25, -0.175, 0.125)
LIGHT_PLACE = (0.23, -0.185, 0.14)
LAMP_SPACING = 0.027
"""Red is above the middle of a light, and green below."""
SAMPLES = 512
"""Samples along a tile's side, 1.2 mm apart."""

Field = NDArray[np.float32]
Cell = tuple[int, int]
"""Column from the west, and row from the south."""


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
        return _SIDES[(self + quarters) % 4]

    @staticmethod
    def nearest(heading: float) -> "Side":
        return _SIDES[round(heading / (math.pi / 2)) % 4]


_SIDES = tuple(Side)

Arrival = tuple[Cell, Side]
"""A tile, and the way that one is travelling on entering it."""


def neighbour(cell: Cell, side: Side) -> Cell:
    east, north = side.step
    return cell[0] + east, cell[1] + north


def side_towards(cell: Cell, other: Cell) -> Side:
    return next(side for side in Side if neighbour(cell, side) == other)


@dataclass(frozen=True)
class Tile:
    """The sides that a road leaves by, the sides that have a bay, and what is painted on it."""

    exits: frozenset[Side] = frozenset()
    bays: frozenset[Side] = frozenset()
    crosswalk: bool = False
    stop_lines: bool = False

    @property
    def is_straight(self) -> bool:
        return len(self.exits) == 2 and min(self.exits).turned(2) in self.exits

    def turned(self, quarters: int) -> "Tile":
        return Tile(
            frozenset(side.turned(quarters) for side in self.exits),
            frozenset(side.turned(quarters) for side in self.bays),
            self.crosswalk,
            self.stop_lines,
        )

    @cache  # noqa: B019 - there are few different tiles
    def upright(self) -> tuple["Tile", int]:
        """One tile that stands for all four rotations, and the quarter turns from it to this."""
        turns = min(
            range(4), key=lambda n: (sorted(self.turned(-n).exits), sorted(self.turned(-n).bays))
        )
        return self.turned(-turns), turns


def towards(side: Side) -> Field:
    """How far each sample lies from the tile's centre towards a side. North is the top row."""
    centres = ((np.arange(SAMPLES, dtype=np.float32) + 0.5) / SAMPLES - 0.5) * TILE_SIZE
    east, north = side.step
    return (east * centres[None, :] if east else -north * centres[:, None]).astype(np.float32)


def distance_to_paving(tile: Tile) -> Field:
    """Each sample's distance from the paving, with mitred corners; negative on it."""
    half = ROAD_WIDTH / 2
    cut = 2 * half - CORNER_CUT
    pieces = []
    for side in tile.exits:
        limits = [abs(towards(side.turned(1))) - half, -towards(side) - half]
        for flank in (side.turned(1), side.turned(-1)):
            if tile.exits == {side, flank}:  # the outside of a bend
                limits.append((-towards(side) - towards(flank) - cut) / math.sqrt(2))
        pieces.append(_intersection(limits))
        if (flank := side.turned(1)) in tile.exits:  # the inside of a bend or a junction
            diagonal = (towards(side) + towards(flank) - 2 * half - CORNER_CUT) / math.sqrt(2)
            pieces.append(_intersection([diagonal, -towards(side), -towards(flank)]))
    for side in tile.bays:
        along = abs(towards(side.turned(1))) - BAY_LENGTH / 2
        pieces.append(_intersection([along, towards(side) - half - BAY_DEPTH, -towards(side)]))
    return reduce(np.minimum, pieces, np.full((SAMPLES, SAMPLES), TILE_SIZE, np.float32))


@cache
def paving(tile: Tile) -> NDArray[np.bool_]:
    """Which samples are inside the white lines."""
    upright, turns = Tile(tile.exits, tile.bays).upright()
    if tile == upright:
        return distance_to_paving(tile) <= 0
    return np.rot90(paving(upright), turns)


def _intersection(limits: Sequence[NDArray[np.floating]]) -> Field:
    return reduce(np.maximum, limits).astype(np.float32)
