"""Which points of a whole town are paved."""

import math
from collections.abc import Mapping

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.geometry import Pose
from platepatrol.core.jit import jit
from platepatrol.core.tiles import SAMPLES, TILE_SIZE, Cell, Tile, paving


class Paving:
    """What is inside the white lines, or no more than `margin` outside them."""

    def __init__(self, tiles: Mapping[Cell, Tile], margin: float = 0.0) -> None:
        shapes = {shape: index for index, shape in enumerate(dict.fromkeys(tiles.values()))}
        self.samples = np.array([paving(shape, margin) for shape in shapes])
        self.shapes = np.empty(np.add(max(tiles), 1), np.int64)
        """For each column and row, an index into `samples`."""
        for cell, tile in tiles.items():
            self.shapes[cell] = shapes[tile]

    def count(self, pose: Pose, points: Array) -> int:
        """How many are paved of some points, each so far ahead of a pose and to its left."""
        return _count(self.shapes, self.samples, *pose, points)


@jit
def _count(shapes: Array, samples: Array, x: float, y: float, heading: float, points: Array) -> int:
    (columns, rows), cos, sin, count = shapes.shape, math.cos(heading), math.sin(heading), 0
    for ahead, left in points:
        column, across = divmod((x + ahead * cos - left * sin) / TILE_SIZE + columns / 2, 1)
        row, up = divmod((y + ahead * sin + left * cos) / TILE_SIZE + rows / 2, 1)
        if 0 <= column < columns and 0 <= row < rows:
            line = max(SAMPLES - 1 - int(up * SAMPLES), 0)
            place = min(int(across * SAMPLES), SAMPLES - 1)
            count += samples[shapes[int(column), int(row)], line, place]
    return count
