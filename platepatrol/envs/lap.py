"""Counting the marker lines of the outer loop towards a lap."""

from collections.abc import Sequence

from platepatrol.core.tiles import Cell


class LapCounter:
    """A marker line is the seam between two tiles of the loop; the robot's centre crosses it."""

    def __init__(self, outer_loop: Sequence[Cell], start: Cell) -> None:
        self._order = {cell: index for index, cell in enumerate(outer_loop)}
        self._tile = self.end_of_chain = self._order.get(start)
        self.crossed = 0
        """Marker lines crossed one after another anticlockwise, less those crossed clockwise."""
        self.complete = False

    def update(self, cell: Cell) -> None:
        before, self._tile = self._tile, self._order.get(cell)
        if before is None or self._tile is None:
            return
        direction = (self._tile - before + 1) % len(self._order) - 1
        if direction in (-1, 1):
            if before != self.end_of_chain:  # it left the loop and joined it somewhere else
                self.crossed = 0
            self.crossed += direction
            self.end_of_chain = self._tile
            self.complete |= abs(self.crossed) >= len(self._order)
