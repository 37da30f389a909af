"""What an agent knows, or has found out, of a town. The centre of tile (0, 0) is the origin."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from platepatrol.agents.driving.edge_fit import nearest_edge
from platepatrol.core.geometry import Point, Pose
from platepatrol.core.tiles import LINE_WIDTH, TILE_SIZE, Cell, Side, Tile, distance_to_paving
from platepatrol.perception.ground import Metres

_SAMPLES = 124  # along a tile: 5 mm apart
_REACH = 32  # tiles each way from the origin, which is more than any town has
_UNKNOWN = np.zeros((_SAMPLES, _SAMPLES, 3), np.float32)


def centre_of(cell: Cell) -> Point:
    return cell[0] * TILE_SIZE, cell[1] * TILE_SIZE


def middle_of(cell: Cell, travel: Side) -> Pose:
    return Pose(*centre_of(cell), travel.heading)


def cell_at(x: float, y: float) -> Cell:
    return round(x / TILE_SIZE), round(y / TILE_SIZE)


class TownMap:
    def __init__(self) -> None:
        self.tiles: dict[Cell, Tile] = {}
        self.cones: dict[Cell, Point] = {}
        self._shapes: dict[Tile, int] = {}
        self._fields = _UNKNOWN[None]
        self._shape_at = np.zeros((2 * _REACH, 2 * _REACH), np.intp)

    def set_tile(self, cell: Cell, tile: Tile) -> None:
        self.tiles[cell] = tile
        shape = Tile(tile.exits, tile.bays)
        if shape not in self._shapes:
            self._shapes[shape] = len(self._fields)
            self._fields = np.concatenate([self._fields, _edge_field(shape)[None]])
        self._shape_at[cell[0] % (2 * _REACH), cell[1] % (2 * _REACH)] = self._shapes[shape]

    @property
    def edge_fields(self) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """For each tile, an index into a stack of `_edge_field`s. It is 0 for one not known."""
        return self._shape_at, self._fields

    def from_edges(self, points: Metres) -> Metres:
        """Each point's distance outside the white lines; 0 on a tile that is not known."""
        return np.array([nearest_edge(x, y, *self.edge_fields)[0] for x, y in points.tolist()])


@cache
def _edge_field(tile: Tile) -> NDArray[np.float32]:
    """By x and then y: the distance, and its gradient."""
    distances = distance_to_paving(tile, _SAMPLES)[::-1].T - LINE_WIDTH
    return np.dstack([distances, *np.gradient(distances, TILE_SIZE / _SAMPLES)])
