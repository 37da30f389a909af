"""The space that can be driven on, and its edges, in any light.

Lines fade and greys shift, but grass stays greener than anything paved. So the road is where the
grass is not, up to the first car; and an edge is the outer side of a white line.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from platepatrol.errors import InputError
from platepatrol.perception.colours import Image, to_hsv
from platepatrol.perception.ground import GroundCamera, Metres
from platepatrol.perception.images import check_rgb

RANGE = 0.75
"""Metres from the camera. Farther off, a row of pixels is over 3 cm deep."""

_ROW_SPACING, _WIDEST_ROW_GAP = 0.008, 0.018  # metres on the ground; share of the height
_COLUMNS = 320
_NEAR = 0.22  # metres, within which the light is measured
_SIDEWAYS = 0.55  # metres, within which edges are listed
_ROAD_GREY, _GRASS_SATURATION = 84, 206  # in clear weather
_FAINTEST = 14  # the least saturation that tells a colour from grey
_PANEL_COLUMNS = 27  # between the blue sides of a near car's back
_BAR_ROWS = 4  # before and behind a white bar, where the road shows
_LIGHT_MEMORY = 0.5  # from one frame to the next
_NEIGHBOURS = (np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1, ::8], np.s_[1:, ::8])
_MOST_GRAIN = 4.0  # mean grey levels between one pixel and the next


class Surface(IntEnum):
    HIDDEN = 0
    GRASS = 1
    PAVED = 2
    RED_BAR = 3
    CAR = 4
    """Where one begins; what is behind it is hidden."""
    WHITE_BAR = 5
    """A thin line across the way, such as a stop line."""


# As plain numbers, which numpy compares with bytes far sooner than it does the members themselves.
_, _GRASS, _PAVED, _RED_BAR, _CAR, _ = map(int, Surface)
_SURFACE_OF_HUE = np.full(256, _PAVED, np.uint8)
_SURFACE_OF_HUE[42:89], _SURFACE_OF_HUE[113:131] = _GRASS, _CAR
_SURFACE_OF_HUE[:6] = _SURFACE_OF_HUE[170:] = _RED_BAR


@dataclass(frozen=True)
class RoadView:
    surfaces: NDArray[np.uint8]
    """A `Surface` for each sample. Rows run away from the robot, and columns from left to right."""
    ahead: Metres
    left: Metres
    """Of each sample, from the robot's centre."""
    edges: Metres
    """(n, 2): ahead and left, where paving meets grass."""
    is_clear: bool
    """Whether every frame so far has had the true colours of clear weather."""
    image_rows: NDArray[np.intp]

    def drivable(self, width: int, height: int) -> NDArray[np.bool_]:
        """A mask of the camera's frame. It is false beyond `RANGE`."""
        paved = np.isin(self.surfaces, (Surface.PAVED, Surface.RED_BAR, Surface.WHITE_BAR))
        rows = np.arange(height)
        nearest = abs(rows[:, None] - self.image_rows).argmin(axis=1)
        columns = np.arange(width) * paved.shape[1] // width
        return np.asarray(paved[nearest][:, columns] & (rows >= self.image_rows[-1])[:, None])


class RoadFinder:
    """For the frames of one drive, in order, as it follows the light. It must begin on a road."""

    def __init__(self, camera: GroundCamera) -> None:
        self._lens = lens = camera.intrinsics
        _, rows = camera.to_image(camera.ahead + np.arange(0.02, RANGE, _ROW_SPACING), 0)
        rows = rows[:-1][-np.diff(rows) < _WIDEST_ROW_GAP * lens.height]
        nearest = np.arange(lens.height - 1, rows[0], -_WIDEST_ROW_GAP * lens.height)
        self._rows = np.unique(np.concatenate([nearest, rows[rows < lens.height]]).astype(np.intp))[
            ::-1
        ]
        self._columns = min(_COLUMNS, lens.width)
        across = (np.arange(self._columns) + 0.5) * lens.width / self._columns
        ahead, self._left = camera.to_ground(across, self._rows[:, None] + 0.5)
        self._ahead = np.broadcast_to(ahead, self._left.shape)
        places = np.dstack([self._ahead, self._left])
        self._middles = [((places[a] + places[b]) / 2).reshape(-1, 2) for a, b in _NEIGHBOURS]
        self._near_rows = max(int((ahead < camera.ahead + _NEAR).sum()), 1)
        if len(self._rows) <= 2 * _BAR_ROWS:
            raise InputError(f"A {lens.width} x {lens.height} camera shows too little of the road.")
        self._gains: NDArray[np.floating] | None = None
        self._haze = (
            (np.hypot(ahead - camera.ahead, self._left) / _NEAR - 1).clip(0).astype(np.float32)
        )
        is_ahead = (ahead < camera.ahead + _NEAR) & (abs(self._left) < 0.08)
        self._road_ahead = tuple(indices[::11] for indices in np.nonzero(is_ahead))
        self._vividness, self._doubts = 1.0, 0
        self._is_clear = True

    def look(self, image: Image, obstacles: Iterable[tuple[float, ...]] = ()) -> RoadView:
        """`obstacles` are boxes (x0, y0, x1, y1) round things that hide the ground, cars apart."""
        check_rgb(image)
        if image.shape[:2] != (self._lens.height, self._lens.width):
            raise InputError(f"Expected a frame of {self._lens.width} x {self._lens.height}.")
        strips = image[self._rows]
        size = self._columns, len(strips)
        self._is_clear &= bool(cv2.absdiff(strips[0, 1:], strips[0, :-1]).mean() < _MOST_GRAIN)
        if self._is_clear:
            samples = cv2.resize(strips, size, interpolation=cv2.INTER_LINEAR)
        else:
            samples = cv2.blur(cv2.resize(strips, size, interpolation=cv2.INTER_AREA), (3, 1))
        hues, saturations, values = self._in_white_light(np.asarray(samples))
        kinds = cv2.LUT(hues, _SURFACE_OF_HUE)
        least: Any = max(round(0.35 * _GRASS_SATURATION * self._vividness), _FAINTEST)
        is_vivid = saturations > round(1.3 * least)
        if not self._is_clear:  # haze takes more of the colour from what is farther off
            least = np.maximum(least * self._vividness**self._haze, _FAINTEST)
        is_coloured = is_vivid | ((kinds == _GRASS) & (saturations > least))
        surfaces = np.where(is_coloured, kinds, np.uint8(_PAVED))
        blue = cv2.erode((surfaces == _CAR).view(np.uint8), np.ones((1, 3), np.uint8))
        surfaces[surfaces == _CAR] = _PAVED
        cars = cv2.morphologyEx(blue, cv2.MORPH_CLOSE, np.ones((1, _PANEL_COLUMNS), np.uint8))
        first_car = np.where(cars.any(axis=0), cars.argmax(axis=0), len(cars)).astype(np.int16)
        beyond = np.arange(len(cars), dtype=np.int16)[:, None] - first_car
        surfaces *= beyond < 0  # 0 is hidden
        surfaces[1:][beyond[1:] == 0] = _CAR
        for x0, _, x1, y1 in obstacles:
            first, last = (max(int(x * self._columns / self._lens.width), 1) for x in (x0, x1))
            surfaces[self._rows <= y1, first - 1 : last + 2] = Surface.HIDDEN
        edges = self._edges(surfaces)
        middle = surfaces[_BAR_ROWS:-_BAR_ROWS]
        around = np.maximum(values[: -2 * _BAR_ROWS], values[2 * _BAR_ROWS :])
        is_bar = values[_BAR_ROWS:-_BAR_ROWS] > cv2.add(around, around >> 2)
        middle[is_bar & (middle == _PAVED)] = Surface.WHITE_BAR
        return RoadView(surfaces, self._ahead, self._left, edges, self._is_clear, self._rows)

    def _in_white_light(self, samples: Image) -> tuple[Any, Any, Any]:
        """As H, S and V, balanced so that the road is grey. Notes how vivid the grass is then."""
        near = samples[self._road_ahead].astype(np.float32)
        grey = near[near[:, 0] + near[:, 2] > 1.76 * near[:, 1]]
        if len(grey) < len(near) / 4:  # it is facing the grass
            grey = near if self._gains is None else _ROAD_GREY / self._gains[None]
        # Paint of any colour is redder than the road.
        road = grey[np.argsort(grey[:, 0])[len(grey) // 8 : len(grey) // 3 + 1]].mean(axis=0)
        gains = _ROAD_GREY / np.maximum(road, 4)
        is_first, is_true = self._gains is None, abs(gains - 1).max() < 0.06
        self._doubts = 0 if is_true else self._doubts + 1
        self._is_clear &= bool(is_true or not (is_first or self._doubts > 3))
        if self._gains is not None:
            gains = _LIGHT_MEMORY * self._gains + (1 - _LIGHT_MEMORY) * gains
        self._gains = gains
        if not self._is_clear:
            # Only the balance, so that nothing is clipped; hue and saturation need no more.
            samples = np.asarray(cv2.transform(samples, np.diag(gains / gains.max())))
        hues, saturations, values = cv2.split(to_hsv(samples))
        if not self._is_clear:
            self._note_vividness(hues[: self._near_rows, ::4], saturations[: self._near_rows, ::4])
        return hues, saturations, values

    def _note_vividness(self, hues: Any, saturations: Any) -> None:
        grass = np.sort(
            saturations[(_SURFACE_OF_HUE[hues] == _GRASS) & (saturations > 2 * _FAINTEST)]
        )
        if len(grass) > hues.size // 12:
            self._vividness = min(int(grass[int(0.7 * len(grass))]) / _GRASS_SATURATION, 1.0)

    def _edges(self, surfaces: NDArray[np.uint8]) -> Metres:
        """Along every row, and down some of the columns."""
        points = []
        for (before, after), middles in zip(_NEIGHBOURS, self._middles, strict=True):
            meets = surfaces[before] * surfaces[after] == _GRASS * _PAVED
            points.append(middles.take(np.flatnonzero(meets), axis=0))
        edges = np.concatenate(points)
        return np.asarray(edges.compress(abs(edges[:, 1]) < _SIDEWAYS, axis=0))
