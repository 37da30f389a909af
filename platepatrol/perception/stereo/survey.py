"""A sparse search of a pair, which is quick enough to look far beyond the range of disparities.

The most textured patch in each cell of a grid is sought along the whole of its row, both ways. It
tells against the range only if nothing within the range matches nearly as well. So stripes, which
match in many places, never do.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from platepatrol.core.arrays import Array, Image
from platepatrol.core.jit import jit_nogil

CELLS = 500
SMALLEST_CELL = 8
PATCH_HEIGHT, PATCH_WIDTH = 7, 15
"""Low, because the disparity of the ground changes from row to row."""
LEAST_TEXTURE = 1.5
"""Grey levels a pixel, as the root mean square over a patch."""
GOOD_MATCH, SURE_MATCH = 0.75, 0.92
"""Correlations. Streaks of rain may reach the first by chance."""
TIE, CLEAR_LEAD = 0.03, 0.2
"""Differences between two correlations."""
SLACK = 1
"""Pixels by which a match may lie outside the range, and count as within it."""

Slopes = NDArray[np.float32]
Flags = NDArray[np.bool_]


class Survey(NamedTuple):
    """Each array has a value for each cell."""

    is_textured: Flags
    is_in_range: Flags
    """Whether it has a good match, and none outside the range is clearly better than all within."""
    is_beyond: Flags
    """Whether it has a sure or confirmed match that takes a larger disparity."""
    is_confirmed: Flags
    """Whether it has a good match, and a cell beside it finds the same disparity."""
    disparities: NDArray[np.intp]
    """Of its best match, or the least of a tie. Negative is further right in the right view."""


def survey(left: Image, right: Image, max_disparity: float) -> Survey:
    """Of grey images that are at least a cell larger than a patch."""
    (ours, our_energy), (theirs, their_energy) = _slopes(left), _slopes(right)
    rows, columns = _most_textured(our_energy)
    scores = np.zeros((*rows.shape, our_energy.shape[1]), np.float32)
    _correlate(ours, theirs, rows.ravel(), columns.ravel(), scores.reshape(rows.size, -1))
    energy = our_energy[rows, columns]
    scores /= np.sqrt(energy[..., None] * their_energy[rows])

    shifts, best = columns[..., None] - np.arange(scores.shape[2]), scores.max(axis=2)
    is_textured = energy > PATCH_HEIGHT * PATCH_WIDTH * LEAST_TEXTURE**2
    is_good = is_textured & (best > GOOD_MATCH)
    shortfalls, is_forward = best[..., None] - scores, shifts >= -SLACK
    is_within = is_forward & (shifts <= max_disparity + SLACK)
    is_in_range = is_good & (is_within & (shortfalls < CLEAR_LEAD)).any(axis=2)
    # Shifts fall along the row, so the last of the ties is the least.
    ties = (is_forward & (shortfalls < TIE))[..., ::-1]
    last_tie = scores.shape[2] - 1 - ties.argmax(axis=2)
    disparities = columns - np.where(ties.any(axis=2), last_tie, scores.argmax(axis=2))
    agrees = is_good[:, 1:] & is_good[:, :-1] & (abs(np.diff(disparities)) <= 2)
    is_confirmed = np.pad(agrees, ((0, 0), (1, 0))) | np.pad(agrees, ((0, 0), (0, 1)))
    is_sure = is_confirmed | is_good & (best > SURE_MATCH)
    is_beyond = is_sure & ~is_in_range & (disparities > 0)
    return Survey(is_textured, is_in_range, is_beyond, is_confirmed, disparities)


def _slopes(grey: Image) -> tuple[Slopes, Slopes]:
    """The change in brightness along the rows, and its energy in each patch, by the top left."""
    slopes = np.asarray(cv2.Sobel(grey, cv2.CV_32F, 1, 0, ksize=5, scale=1 / 128), np.float32)
    patch = PATCH_WIDTH, PATCH_HEIGHT
    energy = cv2.boxFilter(slopes * slopes, -1, patch, anchor=(0, 0), normalize=False)
    return slopes, np.asarray(energy[: 1 - PATCH_HEIGHT, : 1 - PATCH_WIDTH] + 1, np.float32)


def _most_textured(energy: Slopes) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The row and column of a patch in the left half of each cell, so that they lie apart."""
    side = min(max(round(math.sqrt(energy.size / CELLS)), SMALLEST_CELL), *energy.shape)
    down, across, half = len(energy) // side, energy.shape[1] // side, side // 2
    cells = energy[: down * side, : across * side].reshape(down, side, across, side).swapaxes(1, 2)
    rows, columns = np.divmod(cells[..., :half].reshape(down, across, side * half).argmax(2), half)
    return rows + side * np.arange(down)[:, None], columns + side * np.arange(across)


@jit_nogil
def _correlate(ours: Array, theirs: Array, rows: Array, columns: Array, products: Array) -> None:
    for n in range(len(rows)):
        sums = products[n]
        for y in range(rows[n], rows[n] + PATCH_HEIGHT):
            for x in range(PATCH_WIDTH):
                weight, row = ours[y, columns[n] + x], theirs[y, x:]
                for place in range(len(sums)):
                    sums[place] += weight * row[place]
