"""The features of every window of an image at once. A training patch is an image of one window.

Each kind of feature makes a grid, (rows, columns, depth), that advances one cell at a time. A
window's features are a square of that grid, so overlapping windows share all the work.
"""

from dataclasses import dataclass
from typing import Literal, Protocol

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from platepatrol.core.arrays import Array, Image
from platepatrol.core.errors import InputError
from platepatrol.perception.vehicles.cells import (
    CELL,
    PATTERN_BINS,
    binary_patterns,
    gradient_histograms,
    level_histograms,
    pooled,
)

WINDOW_CELLS = 8
PATCH = WINDOW_CELLS * CELL

Space = Literal["rgb", "hsv", "hls", "lab", "luv", "yuv", "ycrcb"]
_CONVERSIONS = {
    "rgb": None,
    "hsv": cv2.COLOR_RGB2HSV,
    "hls": cv2.COLOR_RGB2HLS,
    "lab": cv2.COLOR_RGB2LAB,
    "luv": cv2.COLOR_RGB2LUV,
    "yuv": cv2.COLOR_RGB2YUV,
    "ycrcb": cv2.COLOR_RGB2YCrCb,
}

_BLOCK_CLIP = 0.2  # Dalal and Triggs' L2-Hys: no one edge may take over a block
_PATTERNS = {1: ((0, 2), (0, 8), (1, 0), (2, 0)), 2: ((0, 2), (0, 8))}
"""At full and half size, each channel and margin. Colour varies little, so it takes no margin."""


def _check(space: str, **settings: tuple[int, range | tuple[int, ...]]) -> None:
    if space not in _CONVERSIONS:
        raise InputError(f"There is no colour space {space!r}. Use {', '.join(_CONVERSIONS)}.")
    for name, (value, allowed) in settings.items():
        if value not in allowed:
            choice = f"{allowed[0]} to {allowed[-1]}" if isinstance(allowed, range) else allowed
            raise InputError(f"{name} cannot be {value}. Use {choice}.")


class Feature(Protocol):
    """One kind of feature, in a colour space of its own."""

    @property
    def space(self) -> Space: ...

    @property
    def shape(self) -> tuple[int, int]:
        """A window's side in the grid, and the grid's depth."""

    def grid(self, image: Image) -> Array:
        """Compute the grid of an image that is in this feature's colour space."""


@dataclass(frozen=True)
class Hog:
    """Histograms of oriented gradients in each channel of `space`, as scikit-image defines them."""

    space: Space = "ycrcb"
    orientations: int = 18
    """The number of bins over 180 degrees, from 2 to 36."""
    block: int = 2
    """The cells along each side of a block, which is normalised as one, from 1 to 4."""

    def __post_init__(self) -> None:
        orientations, block = (self.orientations, range(2, 37)), (self.block, range(1, 5))
        _check(self.space, orientations=orientations, block=block)

    @property
    def shape(self) -> tuple[int, int]:
        return WINDOW_CELLS - self.block + 1, 3 * self.block**2 * self.orientations

    def grid(self, image: Image) -> Array:
        cells = gradient_histograms(image, self.orientations)
        squares = sliding_window_view(cells, (self.block, self.block), axis=(0, 1))
        blocks = np.moveaxis(squares, 3, -1).copy().reshape(*squares.shape[:3], -1)
        _normalise(blocks)
        _normalise(blocks.clip(0, _BLOCK_CLIP, out=blocks))
        return blocks.reshape(*blocks.shape[:2], -1)


@dataclass(frozen=True)
class Texture:
    """Histograms of local binary patterns in `space`: the spots and corners that HOG blurs."""

    space: Space = "ycrcb"

    def __post_init__(self) -> None:
        _check(self.space)

    @property
    def shape(self) -> tuple[int, int]:
        return 1, sum(map(len, _PATTERNS.values())) * (int(PATTERN_BINS.max()) + 1)

    def grid(self, image: Image) -> Array:
        height, width = image.shape[:2]
        fractions = []
        for shrink, layers in _PATTERNS.items():
            channels = cv2.split(resized(image, width // shrink, height // shrink))
            patterns = [binary_patterns(channels[c], margin) for c, margin in layers]
            cells = level_histograms(cv2.merge(patterns), PATTERN_BINS, CELL // shrink)
            fractions.append(pooled(cells, WINDOW_CELLS))
        return np.concatenate(fractions, axis=-1)


@dataclass(frozen=True)
class Histogram:
    """A histogram of each channel of `space` over the whole window, with 2 to 128 `bins`."""

    space: Space = "hls"
    bins: int = 32

    def __post_init__(self) -> None:
        _check(self.space, bins=(self.bins, range(2, 129)))

    @property
    def shape(self) -> tuple[int, int]:
        return 1, 3 * self.bins

    def grid(self, image: Image) -> Array:
        bin_of_level = (np.arange(256) * self.bins // 256).astype(np.uint8)
        return pooled(level_histograms(image, bin_of_level, CELL), WINDOW_CELLS)


@dataclass(frozen=True)
class Bins:
    """Spatial binning: the window itself in `space`, shrunk to a `size` of 8, 16 or 32 pixels."""

    space: Space = "ycrcb"
    size: int = 16

    def __post_init__(self) -> None:
        _check(self.space, size=(self.size, (8, 16, 32)))

    @property
    def shape(self) -> tuple[int, int]:
        return WINDOW_CELLS, 3 * (self.size // WINDOW_CELLS) ** 2

    def grid(self, image: Image) -> Array:
        rows, columns = image.shape[0] // CELL, image.shape[1] // CELL
        side = self.size // WINDOW_CELLS
        small = resized(image, columns * side, rows * side).reshape(rows, side, columns, -1)
        return small.swapaxes(1, 2).reshape(rows, columns, -1) / np.float32(255)


@dataclass(frozen=True)
class Features:
    """The features that a vehicle classifier uses. Give None to switch one off.

    The defaults did best on held-out photographs of cars.
    """

    hog: Hog | None = Hog()
    """Histograms of oriented gradients, for a vehicle's shape."""
    texture: Texture | None = Texture()
    """Local binary patterns, for its fine detail."""
    histogram: Histogram | None = Histogram()
    """Colour histograms, for its paint."""
    bins: Bins | None = Bins()
    """The shrunken window, for where it is light and dark."""

    def __post_init__(self) -> None:
        if not self.chosen:
            raise InputError("Every feature is switched off. Keep at least one.")

    @property
    def chosen(self) -> dict[str, Feature]:
        """The features that are switched on, by name."""
        return {name: feature for name, feature in vars(self).items() if feature}

    def windows(self, rgb: Image, stride: int = 1) -> dict[str, Array]:
        """Each feature's values for every window of an RGB image, `stride` cells apart."""
        spaces = {feature.space for feature in self.chosen.values()}
        images = {space: converted(rgb, space) for space in spaces}
        return {name: windows_of(f, images[f.space], stride) for name, f in self.chosen.items()}


def windows_of(feature: Feature, image: Image, stride: int = 1) -> Array:
    """A view, (rows, columns, side, side * depth), of windows `stride` cells apart."""
    side, depth = feature.shape
    grid = feature.grid(image)
    squares = sliding_window_view(grid.reshape(len(grid), -1), (side, side * depth))
    return squares[::stride, :: stride * depth]


def length_of(feature: Feature) -> int:
    side, depth = feature.shape
    return side * side * depth


def converted(rgb: Image, space: Space) -> Image:
    code = _CONVERSIONS[space]
    return rgb if code is None else np.asarray(cv2.cvtColor(rgb, code), np.uint8)


def resized(image: Image, width: int, height: int) -> Image:
    """Resize by halves, which is as free of aliasing as averaging areas, and much quicker."""
    while (size := image.shape[1::-1]) != (width, height):
        step = max(width, -(-size[0] // 2)), max(height, -(-size[1] // 2))
        image = np.asarray(cv2.resize(image, step, interpolation=cv2.INTER_LINEAR), np.uint8)
    return image


def _normalise(blocks: Array) -> None:
    blocks *= (1 / np.sqrt(np.vecdot(blocks, blocks) + 1e-10))[..., None]
