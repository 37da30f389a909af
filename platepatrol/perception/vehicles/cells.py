"""The work on every pixel: gradients and binary patterns, and their histograms in each cell."""

from functools import cache

import cv2
import numpy as np

from platepatrol.core.arrays import Array, Image
from platepatrol.core.jit import jit_nogil

CELL = 8  # pixels along a cell's side; images here are a whole number of cells each way

_BYTES = np.arange(256, dtype=np.uint8)
_IS_ONE_RUN = np.bitwise_count(_BYTES ^ (_BYTES << 1 | _BYTES >> 7)) <= 2

PATTERN_BINS = np.where(_IS_ONE_RUN, _IS_ONE_RUN.cumsum(), 0).astype(np.uint8)
"""A bin for each pattern whose bright neighbours are in one run, and one for all the rest."""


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
