"""Moving a disparity map's edges on to the image's, by a weighted median."""

import cv2
import numpy as np
from numpy.typing import NDArray

from platepatrol.core.arrays import Array, Image
from platepatrol.core.jit import jit_nogil

TAPS, STRIDE = 4, 2
"""Samples to each side of a pixel, and pixels between them. A wider window bends slopes."""
COLOUR_SCALE = 20.0
"""Summed over the channels: the difference at which a sample counts for 1/e."""
JUMP = 2.0
"""Pixels of disparity within the window, below which there is no edge to move."""


def snapped_to_colours(disparity: NDArray[np.float32], image: Image) -> NDArray[np.float32]:
    """Each pixel near a jump takes the median of like-coloured pixels around it."""
    window = np.ones((2 * TAPS * STRIDE + 1,) * 2, np.uint8)
    doubtful = cv2.morphologyEx(disparity, cv2.MORPH_GRADIENT, window) > JUMP
    likeness = np.exp(-np.arange(3 * 255 + 1) / COLOUR_SCALE)
    votes, snapped = np.zeros(int(disparity.max()) + 2), disparity.copy()
    levels = np.rint(disparity).astype(np.int32)
    _vote(levels, image.astype(np.int16), doubtful, likeness, votes, snapped)
    return snapped


@jit_nogil
def _vote(
    levels: Array, image: Array, doubtful: Array, likeness: Array, votes: Array, snapped: Array
) -> None:
    height, width = levels.shape
    for y in range(height):
        for x in range(width):
            if not doubtful[y, x]:
                continue
            votes[:] = total = 0.0
            # Even on both sides, or the median of a slope would shift at the image's border.
            down = min(TAPS, y // STRIDE, (height - 1 - y) // STRIDE) * STRIDE
            for v in range(y - down, y + down + 1, STRIDE):
                for u in range(x - TAPS * STRIDE, x + TAPS * STRIDE + 1, STRIDE):
                    if 0 <= u < width:
                        difference = 0
                        for c in range(3):
                            difference += abs(image[v, u, c] - image[y, x, c])
                        weight = likeness[difference]
                        votes[levels[v, u]] += weight
                        total += weight
            median, below = 0, votes[0]
            while below < total / 2:
                median += 1
                below += votes[median]
            if abs(median - levels[y, x]) > 1:  # otherwise its fraction of a pixel is worth keeping
                snapped[y, x] = median
