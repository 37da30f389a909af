"""The features of every window of an image at once. A training patch is an image of one window.

Each kind of feature makes a grid, (rows, columns, depth), that advances one cell at a time. A
window's features are a square of that grid, so overlapping windows share all the work.
"""

from dataclasses import dataclass
from functools import cache
from typing import Literal, Protocol

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from platepatrol.core.arrays import Array, Image
from platepatrol.core.errors import InputError
from platepatrol.core.jit import jit_nogil

CELL = 8  # pixels along a cell's side; images here are a whole number of cells each way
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

_BYTES = np.arange(256, dtype=np.uint8)
_IS_ONE_RUN = np.bitwise_count(_BYTES ^ (_BYTES << 1 | _BYTES >> 7)) <= 2

PATTERN_BINS = np.where(_IS_ONE_RUN, _IS_ONE_RUN.cumsum(), 0).astype(np.uint8)
"""A bin for each pattern whose bright neighbours are in one run, and one for all the rest."""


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


def gradient_histograms(image: Image, orientations: int) -> Array:
    """Sum each cell's gradients by direction, as (rows, columns, channels, orientations)."""
    sums = _zeros(image, orientations, CELL)
    # Mirrored about the outermost pixels, so that no gradient crosses the edge.
    padded = cv2.copyMakeBorder(image, 1, 1, 1, 1, cv2.BORDER_REFLECT_101)
    _add_gradients(padded, _orientation_table(orientations), sums)
    return sums


def binary_patterns(channel: Array, margin: int) -> Array:
    """A bit for each neighbour that is brighter than the pixel by more than the margin."""
    patterns = np.empty_like(channel)
    _compare(cv2.copyMakeBorder(channel, 1, 1, 1, 1, cv2.BORDER_REPLICATE), margin, patterns)
    return patterns


def level_histograms(image: Array, bin_of_level: Image, cell: int) -> Array:
    """The fraction of each cell's pixels in each bin, as (rows, columns, channels, bins)."""
    sums = _zeros(image, int(bin_of_level.max()) + 1, cell)
    _add_levels(np.ascontiguousarray(image), bin_of_level, cell, sums)
    return sums


def pooled(cells: Array, side: int) -> Array:
    """The square roots of the means over squares of cells, so that rare bins count too."""
    rows, columns = cells.shape[:2]
    roots = np.empty((rows - side + 1, columns - side + 1, cells[0, 0].size), np.float32)
    _pool(cells.reshape(rows, -1), side, roots)
    return roots


def _zeros(image: Image, bins: int, cell: int) -> Array:
    height, width, channels = image.shape
    return np.zeros((height // cell, width // cell, channels, bins), np.float32)


@cache
def _orientation_table(orientations: int) -> Image:
    """The bin of every gradient that 8 bits can have, which saves an arctangent a pixel."""
    down, across = np.mgrid[-255:256, -255:256]
    degrees = np.rad2deg(np.arctan2(down, across)) % 180
    return np.asarray(degrees // (180 / orientations), np.uint8).ravel()


@jit_nogil
def _add_gradients(padded: Array, table: Array, sums: Array) -> None:
    rows, columns, channels, _ = sums.shape
    length = columns * CELL * channels
    lines = padded.reshape(len(padded), -1)
    strengths, places = np.empty(length, np.float32), np.empty(length, np.uint32)
    for y in range(rows * CELL):
        above, below = lines[y, channels:], lines[y + 2, channels:]
        before, after = lines[y + 1], lines[y + 1, 2 * channels :]
        for i in range(length):  # apart from the loop below, so that this one is vectorised
            down = np.int32(below[i]) - np.int32(above[i])
            across = np.int32(after[i]) - np.int32(before[i])
            strengths[i] = np.sqrt(np.float32(np.int32(down * down + across * across)))
            places[i] = (down + 255) * 511 + across + 255
        for column in range(columns):
            for channel in range(channels):
                cell = sums[y // CELL, column, channel]
                for x in range(CELL):
                    at = np.uint64((column * CELL + x) * channels + channel)
                    cell[table[places[at]]] += strengths[at]


@jit_nogil
def _add_levels(image: Array, bin_of_level: Array, cell: int, sums: Array) -> None:
    rows, columns, channels, depth = sums.shape
    # Where each value of a line goes. Neighbours go to different sums, so none waits for another.
    starts = np.empty(columns * cell * channels, np.uint32)
    for i in range(len(starts)):
        starts[i] = (i // (cell * channels) * channels + i % channels) * depth
    lines, bands = image.reshape(len(image), -1), sums.reshape(rows, -1)
    fraction = np.float32(1 / cell**2)
    for y in range(rows * cell):
        line, band = lines[y], bands[y // cell]
        for i in range(len(starts)):
            band[np.uint64(starts[i] + bin_of_level[line[i]])] += fraction


@jit_nogil
def _compare(padded: Array, margin: int, patterns: Array) -> None:
    for y in range(len(patterns)):
        above, level, below, line = padded[y], padded[y + 1], padded[y + 2], patterns[y]
        for x in range(len(line)):
            bar = np.uint8(min(np.int16(level[x + 1] + margin), np.int16(255)))
            line[x] = (  # in a ring
                (above[x] > bar) << 7
                | (above[x + 1] > bar) << 6
                | (above[x + 2] > bar) << 5
                | (level[x + 2] > bar) << 4
                | (below[x + 2] > bar) << 3
                | (below[x + 1] > bar) << 2
                | (below[x] > bar) << 1
                | (level[x] > bar)
            )


@jit_nogil
def _pool(bands: Array, side: int, roots: Array) -> None:
    """Pool by running sums: exact, as each value is a small multiple of a power of two."""
    _, columns, depth = roots.shape
    down, across = np.empty(bands.shape[1], np.float32), np.empty(depth, np.float32)
    scale = np.float32(1 / side**2)
    down[:] = 0
    for band in range(len(bands)):
        entering = bands[band]
        for i in range(len(down)):
            down[i] += entering[i]
        row = band - side + 1
        if row < 0:
            continue
        across[:] = 0
        for cell in range(columns + side - 1):
            entering = down[cell * depth :]
            for i in range(depth):
                across[i] += entering[i]
            column = cell - side + 1
            if column >= 0:
                leaving, root = down[column * depth :], roots[row, column]
                for i in range(depth):
                    root[i] = np.sqrt(across[i] * scale)
                    across[i] -= leaving[i]
        leaving = bands[row]
        for i in range(len(down)):
            down[i] -= leaving[i]
