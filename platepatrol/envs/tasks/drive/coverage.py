"""Measuring how much road a robot covers, in a way that spinning and rocking cannot add to."""

import math
from typing import Any

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.jit import jit_in_place, jit_inline
from platepatrol.core.tiles import TILE_SIZE, Side
from platepatrol.envs.engine.model import Model

PIECE = 0.01
"""The roads' centre lines are cut into pieces this long."""
MEMORY = 4.0
"""Metres of other road to cover before a piece counts again: less than the shortest loop."""

_PIECES_OF_A_ROAD = int(TILE_SIZE / 2 / PIECE) + 1

COVERAGE = np.dtype(
    [("place", np.float64, 2), ("clock", np.int64), ("pieces", np.float64), ("metres", np.float64)]
)
"""Where a robot was; the fresh pieces that it has met; and what it was paid for."""


def exits_of(model: Model) -> Array:
    """For each column, row and side of a track, whether a road leaves that way."""
    track: Any = model.world
    exits = np.zeros((track.grid.columns, track.grid.rows, len(Side)), np.bool_)
    for cell, tile in track.tiles.items():
        exits[cell][list(tile.exits)] = True
    return exits


def fresh_pieces(exits: Array) -> Array:
    """For each piece of road, the coverage's clock from which it is fresh again; 0 at first."""
    return np.zeros((*exits.shape, _PIECES_OF_A_ROAD), np.int32)


@jit_in_place
def cover(exits: Array, fresh_from: Array, coverage: Any, robot: Array) -> tuple[float, float]:
    """The metres of fresh road on the way to the robot, and its distance from a centre line.

    A field has no centre lines, so there it is the metres driven forwards.
    """
    x, y, before, off_centre = coverage.place[0], coverage.place[1], coverage.clock, 0.0
    east, north = robot[0] - x, robot[1] - y
    if exits.size:
        steps = max(math.ceil(math.hypot(east, north) / PIECE), 1)
        for step in range(1, steps + 1):
            piece, off_centre = _nearest_piece(
                exits, x + east * step / steps, y + north * step / steps
            )
            if piece[2] >= 0 and fresh_from[piece] <= coverage.clock:
                coverage.clock += 1
                fresh_from[piece] = coverage.clock + round(MEMORY / PIECE) + 1
        pieces = float(coverage.clock - before)
    else:
        pieces = (east * math.cos(robot[2]) + north * math.sin(robot[2])) / PIECE
    coverage.place[0], coverage.place[1] = robot[0], robot[1]
    coverage.pieces += pieces
    coverage.metres = coverage.pieces * PIECE
    return pieces * PIECE, off_centre


@jit_inline
def _nearest_piece(exits: Array, x: float, y: float) -> tuple[Any, float]:
    """The nearest piece's column, row, side and number, and its distance. No road is side -1."""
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
