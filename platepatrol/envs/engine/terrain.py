"""The ground: its meshes, and its height and surface at any point."""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.geometry import Point
from platepatrol.core.jit import jit_in_place, jit_inline
from platepatrol.core.tiles import SAMPLES
from platepatrol.envs.engine.render.scene import Part
from platepatrol.envs.engine.theme import Theme


class RoadMap(NamedTuple):
    """Which points are road: a grid of squares round the origin, of which many may be alike."""

    squares: Array
    """For each column from the west and row from the south, an index into `masks`."""
    masks: Array
    """(kinds, SAMPLES, SAMPLES) booleans, with north at the top."""
    side: float
    """The side of a square, in metres."""


class Terrain(ABC):
    """The ground of a world, which is a rectangle round the origin."""

    half_size: Point
    """Metres from the origin to its east edge and to its north edge."""
    heights: Array = np.zeros((2, 2))
    """Metres, on an even grid from the south-west corner to the north-east, by row and column."""

    @cached_property
    def road(self) -> RoadMap | None:
        """Where a robot may drive. None if there are no roads."""
        return None

    @cached_property
    def painted_road(self) -> RoadMap | None:
        """The road, with any lines that are painted along its edges."""
        return self.road

    @abstractmethod
    def parts(self, theme: Theme) -> list[Part]:
        """What is drawn."""

    def height_at(self, x: float, y: float) -> float:
        """The height of the ground, in metres."""
        return ground_height(self.heights, self.half_size, float(x), float(y))

    def is_road(self, x: float, y: float) -> bool:
        """Whether a point is on a road, inside its lines."""
        return bool(self.road and _is_road(*self.road, float(x), float(y)))


@jit_in_place
def ground_height(heights: Array, half_size: Point, x: float, y: float) -> float:
    """Bilinear in a terrain's heights, and level beyond its edges."""
    rows, columns = heights.shape
    across = min(max(x / half_size[0] + 1, 0.0), 2.0) / 2 * (columns - 1)
    up = min(max(y / half_size[1] + 1, 0.0), 2.0) / 2 * (rows - 1)
    column, row = min(int(across), columns - 2), min(int(up), rows - 2)
    east, north = across - column, up - row
    south_edge = heights[row, column] * (1 - east) + heights[row, column + 1] * east
    north_edge = heights[row + 1, column] * (1 - east) + heights[row + 1, column + 1] * east
    return float(south_edge * (1 - north) + north_edge * north)


@jit_inline
def is_on_road(squares: Array, masks: Array, side: float, x: float, y: float) -> bool:
    """Whether a point is road, by the three fields of a `RoadMap`."""
    columns, rows = squares.shape
    east, north = x / side + columns / 2, y / side + rows / 2
    column, row = math.floor(east), math.floor(north)
    if not (0 <= column < columns and 0 <= row < rows):
        return False
    line = max(SAMPLES - 1 - int((north - row) * SAMPLES), 0)
    return bool(masks[squares[column, row], line, min(int((east - column) * SAMPLES), SAMPLES - 1)])


@jit_in_place
def _is_road(squares: Array, masks: Array, side: float, x: float, y: float) -> bool:
    return is_on_road(squares, masks, side, x, y)
