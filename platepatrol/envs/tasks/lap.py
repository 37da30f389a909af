"""Counting the marker lines of the outer loop towards a lap.

A marker line is the seam between two tiles of the loop, and the robot's centre crosses it.
"""

from collections.abc import Sequence

from platepatrol.core.tiles import Cell

OFF_THE_LOOP = -1


def count_line(
    before: int, now: int, end_of_chain: int, crossed: int, length: int
) -> tuple[int, int]:
    """The new end of the chain of lines and their count, after a move between tiles of a loop."""
    direction = (now - before + 1) % length - 1
    if min(before, now) == OFF_THE_LOOP or abs(direction) != 1:
        return end_of_chain, crossed
    # If it left the loop and joined it somewhere else, the count starts again.
    return now, direction + (crossed if before == end_of_chain else 0)


class LapCounter:
    """The referee's count of lines, for an agent that plans its lap."""

    def __init__(self, outer_loop: Sequence[Cell], start: Cell) -> None:
        self._order = {cell: index for index, cell in enumerate(outer_loop)}
        self._tile = self.end_of_chain = self._order.get(start, OFF_THE_LOOP)
        self.crossed = 0
        """Marker lines crossed one after another anticlockwise, less those crossed clockwise."""
        self.complete = False

    def update(self, cell: Cell) -> None:
        """Move on to a tile."""
        before, self._tile, length = (
            self._tile,
            self._order.get(cell, OFF_THE_LOOP),
            len(self._order),
        )
        if length:
            chain = self.end_of_chain, self.crossed
            self.end_of_chain, self.crossed = count_line(before, self._tile, *chain, length)
            self.complete |= abs(self.crossed) >= length
