"""The shape of the road on one tile. The ground's texture and the road test both come from it."""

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
SAMPLES = 512
"""Samples along a tile's side, 1.2 mm apart."""

Field = NDArray[np.float32]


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
        return Side((self + quarters) % 4)


@dataclass(frozen=True)
class Tile:
    """The sides that a road leaves by, the sides that have a bay, and any crosswalk."""

    exits: frozenset[Side] = frozenset()
    bays: frozenset[Side] = frozenset()
    crosswalk: bool = False

    def turned(self, quarters: int) -> "Tile":
        return Tile(
            frozenset(side.turned(quarters) for side in self.exits),
            frozenset(side.turned(quarters) for side in self.bays),
            self.crosswalk,
        )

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


def is_paved(tile: Tile, east: float, north: float) -> bool:
    """Whether a point, given from the tile's centre, is inside the white lines."""
    column = min(int((0.5 + east / TILE_SIZE) * SAMPLES), SAMPLES - 1)
    row = min(int((0.5 - north / TILE_SIZE) * SAMPLES), SAMPLES - 1)
    return bool(_paving(tile)[row, column])


@cache
def _paving(tile: Tile) -> NDArray[np.bool_]:
    upright, turns = tile.upright()
    return np.rot90(_paving(upright), turns) if turns else distance_to_paving(tile) <= 0


def _intersection(limits: Sequence[NDArray[np.floating]]) -> Field:
    return reduce(np.maximum, limits).astype(np.float32)
