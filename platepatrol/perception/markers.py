"""Finding the marker lines that cross the road at the seams between tiles."""

import numpy as np

from platepatrol.core.arrays import Image
from platepatrol.perception.colours import MARKER_LINE, ROAD
from platepatrol.perception.ground import GroundCamera, GroundPatch, Metres

_MARKER_RANGE = 0.22  # further off, a marker line is thinner than a row of pixels
_MARKER_REACH = 0.05
_MARKER_COLUMNS = 21
_MARKER_MARGIN = 0.008  # of plain road, before and behind it


class MarkerFinder:
    """Finds the faint line across the road at a seam between tiles, in clear weather."""

    def __init__(self, camera: GroundCamera) -> None:
        camera.check_level()
        lens = camera.intrinsics
        first_row = int(camera.to_image(camera.ahead + _MARKER_RANGE, 0)[1])
        # Every row of pixels, nearest first, since the line may be only one high.
        ahead, _ = camera.to_ground(0, np.arange(lens.height - 1, first_row, -1) + 0.5)
        left = np.linspace(-_MARKER_REACH, _MARKER_REACH, _MARKER_COLUMNS)
        self._patch = GroundPatch(camera, ahead, left)
        self._before = np.searchsorted(ahead, ahead - _MARKER_MARGIN)
        self._behind = np.searchsorted(ahead, ahead + _MARKER_MARGIN).clip(max=len(ahead) - 1)

    def find(self, image: Image) -> Metres | None:
        """Points along a line in the RGB frame, as (n, 2) metres ahead and left, or None."""
        hsv, patch = self._patch.hsv(image), self._patch
        road = ROAD.mask(hsv) > 0
        # The blurred rim of a white line has the marker's colour, but not road on both sides.
        marked = (MARKER_LINE.mask(hsv) > 0) & road[self._before] & road[self._behind]
        columns = np.flatnonzero(marked.any(axis=0))
        if len(columns) < 0.6 * _MARKER_COLUMNS:
            return None
        return np.column_stack([patch.ahead[marked.argmax(axis=0)[columns]], patch.left[columns]])
