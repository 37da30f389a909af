"""Finding the space that can be driven on, and its edges, in any light.

Lines fade and greys shift, but grass stays greener than anything paved. So the road is where the
grass is not, up to the first car; and an edge is the outer side of a white line.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

import cv2
import numpy as np
from numpy.typing import NDArray

from platepatrol.core.arrays import Array, Image, Indices, Mask
from platepatrol.core.errors import InputError
from platepatrol.core.jit import jit, jit_inline
from platepatrol.perception.colours import to_hsv
from platepatrol.perception.ground import GroundCamera, Metres
from platepatrol.perception.images import averaged_to, check_rgb


class Surface(IntEnum):
    """What a sample of the ground shows."""

    HIDDEN = 0
    GRASS = 1
    PAVED = 2
    RED_BAR = 3
    CAR = 4
    """The near end of a car. What is behind it is `HIDDEN`."""
    WHITE_BAR = 5
    """A thin line across the way, such as a stop line."""


_SURFACE_OF_HUE = np.full(256, Surface.PAVED, np.uint8)
_SURFACE_OF_HUE[42:89], _SURFACE_OF_HUE[113:131] = Surface.GRASS, Surface.CAR
_SURFACE_OF_HUE[:6] = _SURFACE_OF_HUE[170:] = Surface.RED_BAR

_BAR_ROWS = 4  # rows from a white bar to the road that shows before and behind it
_EDGE_COLUMNS = 8  # edges are listed along every row, but only down columns so far apart

_HIDDEN, _GRASS, _PAVED, _, _CAR, _WHITE_BAR = map(int, Surface)
_PANEL_COLUMNS = 27  # between the blue sides of a near car's back


RANGE = 0.75
"""How far the finder sees, in metres. Farther off, a row of pixels is over 3 cm deep."""

_ROW_SPACING, _WIDEST_ROW_GAP = 0.008, 0.018  # metres on the ground; fraction of the height
_COLUMNS = 320
_NEAR = 0.22  # metres, within which the light is measured
_SIDEWAYS = 0.55  # metres, within which edges are listed
_ROAD_GREY, _GRASS_SATURATION = 84, 206  # in clear weather
_FAINTEST = 14  # the least saturation that tells a colour from grey
_LIGHT_MEMORY, _VIVIDNESS_MEMORY = 0.5, 0.95  # from one frame to the next
_TRUE_WITHIN, _MOST_OFF_FRAMES = 0.06, 3  # of the road's grey; frames in a row that may miss it
_MOST_GRAIN, _COARSE_GRAIN = 4.0, 20.0  # mean grey levels between one pixel and the next


@dataclass(frozen=True)
class RoadView:
    """The ground in one frame, as a grid of samples, and the road's edges."""

    surfaces: NDArray[np.uint8]
    """A `Surface` for each sample. Rows run away from the robot, and columns from left to right."""
    ahead: Metres
    """For each row of samples, the metres ahead of the robot's centre. Its shape is (rows, 1)."""
    left: Metres
    """For each sample, the metres to the left of the robot's centre."""
    edges: Metres
    """Points where paving meets grass, as (n, 2) metres ahead and left."""
    is_clear: bool
    """Whether every frame so far has had the true colours of clear weather."""
    image_rows: Indices
    """The row of the frame from which each row of samples was taken."""

    def drivable(self, width: int, height: int) -> Mask:
        """A mask of the paving in a frame of that size. It is false beyond `RANGE`."""
        paved = np.isin(self.surfaces, (Surface.PAVED, Surface.RED_BAR, Surface.WHITE_BAR))
        rows = np.arange(height)
        nearest = abs(rows[:, None] - self.image_rows).argmin(axis=1)
        columns = np.arange(width) * paved.shape[1] // width
        return np.asarray(paved[nearest][:, columns] & (rows >= self.image_rows[-1])[:, None])


class RoadFinder:
    """Finds the road in the frames of one drive, which must begin on a road and come in order."""

    def __init__(self, camera: GroundCamera) -> None:
        camera.check_level()
        self._lens = lens = camera.intrinsics
        _, rows = camera.to_image(camera.ahead + np.arange(0.02, RANGE, _ROW_SPACING), 0)
        rows = rows[:-1][-np.diff(rows) < _WIDEST_ROW_GAP * lens.height]
        nearest = np.arange(lens.height - 1, rows[0], -_WIDEST_ROW_GAP * lens.height)
        rows = np.concatenate([nearest, rows[rows < lens.height]])
        self._rows = np.unique(rows.astype(np.intp))[::-1]
        self._columns = min(_COLUMNS, lens.width)
        across = (np.arange(self._columns) + 0.5) * lens.width / self._columns
        self._ahead, self._left = camera.to_ground(across, self._rows[:, None] + 0.5)
        if len(self._rows) <= 2 * _BAR_ROWS:
            raise InputError(f"A {lens.width} x {lens.height} camera shows too little of the road.")
        reach = self._ahead - camera.ahead
        self._near_rows = max(int((reach < _NEAR).sum()), 1)
        self._haze = (np.hypot(reach, self._left) / _NEAR - 1).clip(0).astype(np.float32)
        self._road_ahead = np.argwhere((reach < _NEAR) & (abs(self._left) < 0.08))[::7].copy()
        self._edges = np.empty((2 * self._left.size, 2))
        self._gains: NDArray[np.floating] | None = None
        self._is_clear, self._off_frames = True, 0
        self._vividness = 0.0  # until grass has been seen in bad weather
        self._set_vividness(1.0)

    def look(self, image: Image, obstacles: Iterable[tuple[float, ...]] = ()) -> RoadView:
        """Classify the ground in the next RGB frame, and find the road's edges.

        `obstacles` are boxes (x0, y0, x1, y1) round things other than cars that hide the ground.
        """
        check_rgb(image)
        if image.shape[:2] != (self._lens.height, self._lens.width):
            raise InputError(f"Expected a frame of {self._lens.width} x {self._lens.height}.")
        hsv = self._sample(image)
        horizons = np.full(self._columns, len(hsv))
        for x0, _, x1, y1 in obstacles:
            first, last = (max(int(x * self._columns / self._lens.width), 1) for x in (x0, x1))
            hidden = horizons[first - 1 : last + 2]
            np.minimum(hidden, np.count_nonzero(self._rows > y1), out=hidden)
        surfaces = np.empty(hsv.shape[:2], np.uint8)
        _classify(hsv, self._least_for_grass, self._least, horizons, surfaces)
        count = _list_edges(surfaces, self._ahead, self._left, _SIDEWAYS, self._edges)
        edges = self._edges[:count].copy()
        return RoadView(surfaces, self._ahead, self._left, edges, self._is_clear, self._rows)

    def _sample(self, image: Image) -> Image:
        """The samples in HSV. In bad weather they are smoothed, and white-balanced on the road."""
        strips, size = image.take(self._rows, axis=0), (self._columns, len(self._rows))
        if self._is_clear:
            grain = cv2.norm(strips[0, 1:], strips[0, :-1], cv2.NORM_L1) / strips[0].size
            samples = np.asarray(cv2.resize(strips, size, interpolation=cv2.INTER_LINEAR), np.uint8)
            self._is_clear = grain < _MOST_GRAIN
            self._smoothing = (3, 1) if grain < _COARSE_GRAIN else (7, 3)
            self._follow_the_light(samples)
            if self._is_clear:
                return to_hsv(samples)
        samples = np.asarray(cv2.blur(averaged_to(strips, size), self._smoothing), np.uint8)
        gains = self._follow_the_light(samples)
        # Only the balance, so that nothing is clipped; hue and saturation need no more.
        hsv = to_hsv(np.asarray(cv2.transform(samples, np.diag(gains / gains.max()))))
        hues, saturations, _ = hsv[: self._near_rows, ::4].T
        is_grass = (_SURFACE_OF_HUE[hues] == Surface.GRASS.value) & (saturations > 2 * _FAINTEST)
        if len(grass := np.sort(saturations[is_grass])) > hues.size // 12:
            seen = min(int(grass[int(0.7 * len(grass))]) / _GRASS_SATURATION, 1.0)
            # It falls only slowly: with little grass in view, noise can pass for faint grass.
            self._vividness = max(seen, _VIVIDNESS_MEMORY * self._vividness)
            self._set_vividness(self._vividness)
        return hsv

    def _follow_the_light(self, samples: Image) -> NDArray[np.floating]:
        """Update and return the gains that would give the road its true grey."""
        road = np.empty(3)
        if _road_colour(samples, self._road_ahead, road):
            gains, before = _ROAD_GREY / np.maximum(road, 4), self._gains
            is_true = all(abs(gain - 1) < _TRUE_WITHIN for gain in gains.tolist())
            self._off_frames = 0 if is_true else self._off_frames + 1
            is_passing = before is not None and self._off_frames <= _MOST_OFF_FRAMES
            self._is_clear &= is_true or is_passing
            self._gains = gains if before is None else gains + _LIGHT_MEMORY * (before - gains)
        return np.ones(3) if self._gains is None else self._gains

    def _set_vividness(self, vividness: float) -> None:
        """Set the saturation limits from the near grass's, which is 1 in clear weather."""
        least = max(0.35 * _GRASS_SATURATION * vividness, _FAINTEST)
        self._least = round(1.3 * least)
        self._least_for_grass = np.maximum(least * vividness**self._haze, np.float32(_FAINTEST))


@jit
def _classify(
    hsv: Array, least_for_grass: Array, least: int, horizons: Array, surfaces: Array
) -> None:
    """Fill `surfaces` by hue, if saturated. `horizons` is each column's first hidden row."""
    rows, columns = surfaces.shape
    for row in range(rows):
        last_blue, blues = -_PANEL_COLUMNS - 1, 0
        for column in range(columns):
            surface = _SURFACE_OF_HUE[hsv[row, column, 0]]
            needed = least_for_grass[row, column] if surface == _GRASS else least
            if hsv[row, column, 1] <= needed:
                surface = _PAVED
            blues = blues + 1 if surface == _CAR else 0
            if surface == _CAR:
                surface = _PAVED
            if row >= horizons[column]:
                surface = _HIDDEN
            elif surface == _PAVED and _is_white_bar(hsv, row, column):
                surface = _WHITE_BAR
            surfaces[row, column] = surface
            if blues >= 3:  # fewer may be noise
                first = last_blue + 1 if column - last_blue <= _PANEL_COLUMNS else column - 2
                for behind in range(first, column + 1):
                    if row < horizons[behind]:
                        surfaces[row, behind], horizons[behind] = _CAR if row else _HIDDEN, row
                last_blue = column


@jit
def _list_edges(surfaces: Array, ahead: Array, left: Array, reach: float, edges: Array) -> int:
    """Fill `edges` with the points midway between grass and paving, and return how many."""
    rows, columns = surfaces.shape
    count = 0
    for down, across, step in ((0, 1, 1), (1, 0, _EDGE_COLUMNS)):
        for row in range(rows - down):
            for column in range(0, columns - across, step):
                one, other = surfaces[row, column], surfaces[row + down, column + across]
                is_edge = one != other and min(one, other) == _GRASS and max(one, other) != _CAR
                if is_edge and abs(left[row, column]) < reach:
                    edges[count, 0] = (ahead[row, 0] + ahead[row + down, 0]) / 2
                    edges[count, 1] = (left[row, column] + left[row + down, column + across]) / 2
                    count += 1
    return count


@jit
def _road_colour(samples: Array, places: Array, colour: Array) -> bool:
    """Put the mean of the darker greys at `places` in `colour`. False if they are mostly grass."""
    reds = np.zeros((256, 4))  # for each level of red: a count, and the sums of the channels
    for row, column in places:
        red, green, blue = samples[row, column, 0], samples[row, column, 1], samples[row, column, 2]
        if red + blue > 1.76 * green:
            reds[red, 0] += 1
            for channel in range(3):
                reds[red, 1 + channel] += samples[row, column, channel]
    greys = passed = kept = 0.0
    for red in range(256):
        greys += reds[red, 0]
    colour[0] = colour[1] = colour[2] = 0
    for red in range(256):  # paint of any colour is redder than the road
        if passed + reds[red, 0] > greys / 8 and passed <= greys / 3:
            kept += reds[red, 0]
            for channel in range(3):
                colour[channel] += reds[red, 1 + channel]
        passed += reds[red, 0]
    for channel in range(3):
        colour[channel] /= kept
    return bool(greys > len(places) / 4)


@jit_inline
def _is_white_bar(hsv: Array, row: int, column: int) -> bool:
    if not _BAR_ROWS <= row < len(hsv) - _BAR_ROWS:
        return False
    around = max(hsv[row - _BAR_ROWS, column, 2], hsv[row + _BAR_ROWS, column, 2])
    return bool(4 * hsv[row, column, 2] > 5 * around)
