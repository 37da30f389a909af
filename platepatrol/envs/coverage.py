"""Measuring how much road a robot covers, in a way that spinning and rocking cannot add to."""

import math

from platepatrol.envs.world.track import Track
from platepatrol.geometry import Point
from platepatrol.tiles import TILE_SIZE, Cell

PIECE = 0.01
"""The roads' centre lines are cut into pieces this long."""
MEMORY = 4.0
"""Metres of other road to cover before a piece counts again: less than the shortest loop."""

_Piece = tuple[Cell, int, int]
_NO_ROAD = 0.0, 0.0, ()


class RoadCoverage:
    def __init__(self, track: Track, start: Point) -> None:
        self._track = track
        self._place = start
        self._count = 0
        piece, self.off_centre = self._nearest_piece(*start)
        """Metres from the nearest centre line."""
        self._counted_at: dict[_Piece | None, float] = {piece: 0}

    @property
    def metres(self) -> float:
        return self._count * PIECE

    def move_to(self, place: Point) -> float:
        """The metres of fresh road beside the way to `place`."""
        (x0, y0), (x1, y1) = self._place, place
        before, self._place = self._count, place
        steps = math.ceil(math.dist((x0, y0), place) / PIECE)
        for step in range(1, steps + 1):
            piece, self.off_centre = self._nearest_piece(
                x0 + (x1 - x0) * step / steps, y0 + (y1 - y0) * step / steps
            )
            if piece and self._count - self._counted_at.get(piece, -math.inf) > MEMORY / PIECE:
                self._count += 1
                self._counted_at[piece] = self._count
        return (self._count - before) * PIECE

    def _nearest_piece(self, x: float, y: float) -> tuple[_Piece | None, float]:
        cell = self._track.grid.cell_at(x, y)
        centre_x, centre_y, exits = self._track.centres_and_exits.get(cell, _NO_ROAD)
        east, north = x - centre_x, y - centre_y
        if not exits:
            return None, TILE_SIZE / 2
        reaches, side = (east, north, -east, -north), exits[0]
        for other in exits:
            side = other if reaches[other] > reaches[side] else side
        along = reaches[side] if reaches[side] > 0 else 0.0
        return (cell, side, int(along / PIECE)), abs(
            east * east + north * north - along * along
        ) ** 0.5
