"""What an agent knows, or has found out, of a town. The centre of tile (0, 0) is the origin."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from platepatrol.geometry import Point
from platepatrol.perception.ground import Metres
from platepatrol.tiles import LINE_WIDTH, TILE_SIZE, Cell, Tile, distance_to_paving

_SAMPLES = 124  # along a tile: 5 mm apart
_REACH = 32  # tiles each way from the origin, which is more than any town has
_UNKNOWN = np.zeros((_SAMPLES, _SAMPLES, 3), np.float32)


def centre_of(cell: Cell) -> Point:
    return cell[0] * TILE_SIZE, cell[1] * TILE_SIZE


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

    def from_edges(self, points: Metres) -> tuple[Metres, Metres]:
        """Each point's distance outside the white lines, and the way that this grows.

        Both are zero on a tile that is not known.
        """
        places = (points / TILE_SIZE + 0.5) * _SAMPLES
        samples = np.floor(places)
        cells, within = np.divmod(samples.astype(np.intp), _SAMPLES)
        shapes = self._shape_at[tuple(cells.T % (2 * _REACH))]
        field = self._fields[shapes, within[:, 0], within[:, 1]]
        beyond_sample = (places - samples - 0.5) * (TILE_SIZE / _SAMPLES)
        return field[:, 0] + (field[:, 1:] * beyond_sample).sum(axis=1), field[:, 1:]


@cache
def _edge_field(tile: Tile) -> NDArray[np.float32]:
    """By x and then y: the distance, and its gradient."""
    distances = distance_to_paving(tile, _SAMPLES)[::-1].T - LINE_WIDTH
    return np.dstack([distances, *np.gradient(distances, TILE_SIZE / _SAMPLES)])
