"""What the network is shown: the middle rows of a frame, at one scale after another.

The network knows only objects a few cells across, and meets larger ones at the coarser levels.
To a level camera, whatever is small is far and so near the horizon. A band of the same few rows
therefore serves at every level, and holds a fifth of the pixels.
"""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from platepatrol.core.arrays import Image

FINEST_SIDE = 640
"""The first level's longer side. Each level after it is half as large."""
ALIGNMENT = 16
"""The network's coarsest stride, of which its input's sides are multiples."""
TRAINED_ROWS = 96
"""The most that training shows at once. A lower band keeps its height even at a level that is lower
still, because the network finds the horizon by the band's edges."""
SMALLEST, HANDOVER, LARGEST = 3.5, 8.0, 24.0
"""Sizes in a level's pixels. Below `HANDOVER`, an object is the finer level's if that shows it."""

_LEAST_SHOWN = 0.85  # of a box's height, for its edges to be placed well
_LEAST_SPREAD = 4.0  # grey levels, so that a blank picture's noise is not magnified

Boxes = NDArray[np.float64]
"""Rows of left, top, right and bottom."""


@dataclass(frozen=True)
class Level:
    """Where a band lies in its frame."""

    width: int
    height: int
    rows: int
    scale: tuple[float, float]
    """The frame's pixels to one of this level's, across and down."""

    @property
    def top(self) -> int:
        """Negative if the band is taller than the level."""
        return (self.height - self.rows) // 2

    def from_frame(self, boxes: Boxes) -> Boxes:
        return boxes / (self.scale * 2) - (0, self.top, 0, self.top)

    def shows(self, frame_boxes: Boxes) -> NDArray[np.bool_]:
        return are_within(self.from_frame(frame_boxes), self.rows)


@dataclass(frozen=True)
class Band:
    level: Level
    pixels: Image
    """Filled out with its mean to the level's `rows`, and on the right to a whole `ALIGNMENT`."""
    mean: float
    spread: float

    def standardised(self) -> NDArray[np.float32]:
        """Much the same at dusk or in fog as in clear light."""
        gain, pixels = 1 / self.spread, self.pixels
        values = cv2.addWeighted(pixels, gain, pixels, 0, -gain * self.mean, dtype=cv2.CV_32F)
        return np.asarray(values, np.float32)


def sizes(boxes: Boxes) -> NDArray[np.float64]:
    """A box's height, unless it is over twice as wide: the network sees further across."""
    return np.maximum(boxes[..., 3] - boxes[..., 1], (boxes[..., 2] - boxes[..., 0]) / 2)


def are_within(boxes: Boxes, rows: int | NDArray[np.float64]) -> NDArray[np.bool_]:
    top, bottom = boxes[..., 1], boxes[..., 3]
    return np.minimum(bottom, rows) - np.maximum(top, 0) >= _LEAST_SHOWN * (bottom - top)


def aligned(length: int) -> int:
    return -(-length // ALIGNMENT) * ALIGNMENT


@lru_cache(64)
def levels_of(frame_width: int, frame_height: int, rows: int) -> tuple[Level, ...]:
    """Finest first, down to where an object that fills the frame is small enough."""
    levels: list[Level] = []
    shrink = max(frame_width, frame_height) / FINEST_SIDE
    while not levels or max(levels[-1].height, levels[-1].width / 2) > LARGEST:
        width, height = (max(round(side / shrink), 1) for side in (frame_width, frame_height))
        scale = frame_width / width, frame_height / height
        levels.append(Level(width, height, min(rows, max(aligned(height), TRAINED_ROWS)), scale))
        shrink *= 2
    return tuple(levels)


def bands_of(rgb: Image, rows: int) -> list[Band]:
    bands = []
    for level in levels_of(rgb.shape[1], rgb.shape[0], rows):
        # By halves at most, over which interpolating is as good as averaging, and far quicker.
        while rgb.shape[1] > 2 * level.width and len(rgb) > 2 * level.height:
            half = rgb.shape[1] // 2, len(rgb) // 2
            rgb = np.asarray(cv2.resize(rgb, half, interpolation=cv2.INTER_LINEAR))
        rgb = np.asarray(
            cv2.resize(rgb, (level.width, level.height), interpolation=cv2.INTER_LINEAR)
        )
        pixels = rgb[max(level.top, 0) :][: level.rows]
        mean, spread = (v.item() for v in cv2.meanStdDev(pixels.reshape(len(pixels), -1)))
        above, right = max(-level.top, 0), aligned(level.width) - level.width
        below = level.rows - len(pixels) - above
        filled = cv2.copyMakeBorder(
            pixels, above, below, 0, right, cv2.BORDER_CONSTANT, value=(mean,) * 3
        )
        bands.append(Band(level, np.asarray(filled), mean, max(spread, _LEAST_SPREAD)))
    return bands
