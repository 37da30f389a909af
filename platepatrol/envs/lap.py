"""Counting the marker lines of the outer loop towards a lap."""

from platepatrol.envs.world.track import Track
from platepatrol.geometry import Pose


class LapCounter:
    """A marker line is the seam between two tiles of the loop; the robot's centre crosses it."""

    def __init__(self, track: Track, start: Pose) -> None:
        self._grid = track.grid
        self._order = {cell: index for index, cell in enumerate(track.outer_loop)}
        self._tile = self._tile_at(start)
        self._end_of_chain = self._tile
        self._crossed = 0

    @property
    def crossed(self) -> int:
        """Marker lines crossed one after another, less those crossed back."""
        return abs(self._crossed)

    @property
    def complete(self) -> bool:
        return self.crossed >= len(self._order)

    def update(self, pose: Pose) -> None:
        before, self._tile = self._tile, self._tile_at(pose)
        if before is None or self._tile is None:
            return
        direction = (self._tile - before + 1) % len(self._order) - 1
        if direction in (-1, 1):
            if before != self._end_of_chain:  # it left the loop and joined it somewhere else
                self._crossed = 0
            self._crossed += direction
            self._end_of_chain = self._tile

    def _tile_at(self, pose: Pose) -> int | None:
        return self._order.get(self._grid.cell_at(pose.x, pose.y))
