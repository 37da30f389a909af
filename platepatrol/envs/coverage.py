"""Measuring how much road a robot covers, in a way that spinning and rocking cannot add to."""

import math
from typing import Any

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.geometry import Point
from platepatrol.core.jit import jit, jit_inline
from platepatrol.core.tiles import TILE_SIZE
from platepatrol.envs.world.track import Track

PIECE = 0.01
"""The roads' centre lines are cut into pieces this long."""
MEMORY = 4.0
"""Metres of other road to cover before a piece counts again: less than the shortest loop."""

_PIECES_OF_A_ROAD = int(TILE_SIZE / 2 / PIECE) + 1


class RoadCoverage:
    def __init__(self, track: Track, start: Point) -> None:
        self._exits, self._place = track.exits, start
        self._due = np.zeros((*self._exits.shape, _PIECES_OF_A_ROAD), np.int32)
        """For each piece, the count from which it is fresh again."""
        self._first, self.off_centre = _cover(self._exits, self._due, start, start, 0)
        """Metres from the nearest centre line."""
        self._count = self._first

    @property
    def metres(self) -> float:
        return (self._count - self._first) * PIECE

    def move_to(self, place: Point) -> float:
        """The metres of fresh road beside the way to `place`."""
        before = self._count
        self._count, self.off_centre = _cover(self._exits, self._due, self._place, place, before)
        self._place = place
        return (self._count - before) * PIECE


@jit
def _cover(exits: Array, due: Array, start: Point, end: Point, count: int) -> tuple[int, float]:
    """Returns the new count of pieces, and how far from a centre line the way ends."""
    east, north = end[0] - start[0], end[1] - start[1]
    steps = max(math.ceil(math.hypot(east, north) / PIECE), 1)
    for step in range(1, steps + 1):
        x, y = start[0] + east * step / steps, start[1] + north * step / steps
        piece, off_centre = _nearest_piece(exits, x, y)
        if piece[2] >= 0 and due[piece] <= count:
            count += 1
            due[piece] = count + round(MEMORY / PIECE) + 1
    return count, off_centre


@jit_inline
def _nearest_piece(exits: Array, x: float, y: float) -> tuple[Any, float]:
    """Its column, row, side and number, and its distance. The side is -1 on a tile with no road."""
    columns, rows, _ = exits.shape
    column, row = int(x / TILE_SIZE + columns / 2), int(y / TILE_SIZE + rows / 2)
    east = x - (column + 0.5 - columns / 2) * TILE_SIZE
    north = y - (row + 0.5 - rows / 2) * TILE_SIZE
    side, along = -1, -math.inf
    for other, reach in enumerate((east, north, -east, -north)):
        if exits[column, row, other] and reach > along:
            side, along = other, reach
    along = max(along, 0.0)
    off_centre = math.sqrt(abs(east * east + north * north - along * along))
    return (column, row, side, int(along / PIECE)), TILE_SIZE / 2 if side < 0 else off_centre
