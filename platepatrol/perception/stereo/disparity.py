"""A dense disparity map: matching both ways, filling the gaps, and sharpening the edges."""

import math
from numbers import Integral

import cv2
import numpy as np
from numpy.typing import NDArray

from platepatrol.core.arrays import Array, Image
from platepatrol.core.errors import InputError
from platepatrol.core.jit import jit_nogil
from platepatrol.perception.colours import opening
from platepatrol.perception.images import check_rgb, shrunk
from platepatrol.perception.stereo.checks import check_pair
from platepatrol.perception.stereo.matching import match

MAX_MEGAPIXELS = 40
MAX_COMPARISONS = 250_000_000  # pixels times disparities, at 3 bytes each; a larger pair shrinks
AGREEMENT = 1.0  # pixels by which the two views may differ about a match
SPECKLE_FRACTION = 0.0002  # of the image; a smaller island of disparities is taken for a mismatch
FLAT_CONTRAST = 4  # grey levels, which a camera's noise stays within after a slight blur
FLAT_FRACTION = 0.1  # of the width; across a shorter stretch of one colour, the matcher is better

Disparity = NDArray[np.float32]

TAPS, STRIDE = 4, 2
"""Samples to each side of a pixel, and pixels between them. A wider window bends slopes."""
COLOUR_SCALE = 20.0  # the difference, summed over the channels, at which a sample counts for 1/e
JUMP = 2.0  # pixels of disparity within the window, below which there is no edge to move


def find_disparity(left: Image, right: Image, max_disparity: int) -> Disparity:
    """Find the disparity map of a rectified pair of RGB images.

    For each pixel of `left`, it says how many pixels further left `right` shows the same point,
    from 0 to `max_disparity`. A pair that is swapped, unrectified or unrelated raises InputError,
    and so does a limit that much of the scene exceeds.
    """
    _check_arguments(left, right, max_disparity)
    check_pair(left, right, max_disparity)
    height, width = left.shape[:2]
    max_disparity = min(int(max_disparity), width - 1)
    excess = max(height * width * (max_disparity + 1) / MAX_COMPARISONS, 1)
    side = int(max(height, width) / excess ** (1 / 3))
    (left, factor), (right, _) = shrunk(left, side), shrunk(right, side)
    left, right = np.ascontiguousarray(left), _exposed_like(right, left)
    reach = math.ceil(max_disparity / factor)

    ours = match(left, right, reach)
    theirs = match(right[:, ::-1].copy(), left[:, ::-1].copy(), reach)[:, ::-1]
    dense = _filled(ours, _trusted(ours, theirs) & ~_featureless(left))
    smooth = cv2.medianBlur(_snapped_to_colours(dense, left), 3)
    full = cv2.resize(smooth, (width, height)) * (width / dense.shape[1])
    return np.asarray(full.clip(0, max_disparity), np.float32)


def depth_from_disparity(
    disparity: Disparity, focal_length: float, baseline: float
) -> NDArray[np.float32]:
    """Convert disparity to depth, which is 0 where the disparity is 0.

    `focal_length` is in pixels, and the depth is in the unit of `baseline`.
    """
    if not (0 < focal_length < math.inf and 0 < baseline < math.inf):
        raise InputError("The focal length and the baseline must be numbers above 0.")
    depth = np.zeros(disparity.shape, np.float32)
    np.divide(focal_length * baseline, disparity, out=depth, where=disparity > 0)
    return depth


def _check_arguments(left: Image, right: Image, max_disparity: int) -> None:
    check_rgb(left)
    check_rgb(right)
    if left.shape != right.shape:
        raise InputError(
            f"The left image is {left.shape[1]} x {left.shape[0]} and the right one "
            f"{right.shape[1]} x {right.shape[0]}. Give a rectified pair of one size."
        )
    if left.size / 3 > MAX_MEGAPIXELS * 1e6:
        raise InputError(f"The pair is over {MAX_MEGAPIXELS} megapixels. Scale it down.")
    if not isinstance(max_disparity, Integral) or max_disparity < 1:
        raise InputError(f"The largest disparity is a whole number from 1, not {max_disparity!r}.")


def _exposed_like(image: Image, other: Image) -> Image:
    """The image with the other's mean in each channel, as two cameras seldom agree on exposure."""
    gains = (np.array(cv2.mean(other)[:3]) + 1) / (np.array(cv2.mean(image)[:3]) + 1)
    return np.asarray(cv2.transform(image, np.diag(gains)), np.uint8)


def _trusted(ours: Disparity, theirs: Disparity) -> NDArray[np.bool_]:
    partners = np.arange(ours.shape[1]) - np.rint(ours).astype(int)
    answers = np.take_along_axis(theirs, partners.clip(0), 1)
    agreed = (partners >= 0) & (abs(ours - answers) <= AGREEMENT)
    islands = np.where(agreed, np.rint(ours), -1).astype(np.int16)
    cv2.filterSpeckles(islands, -1, int(SPECKLE_FRACTION * ours.size), 1)
    return islands >= 0


def _featureless(image: Image) -> NDArray[np.bool_]:
    """A mask of the long stretches of one colour, which match equally well at any disparity."""
    smooth = cv2.blur(image, (3, 3))
    steps = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((1, 5), np.uint8))
    flat = cv2.inRange(steps, np.full(3, 0), np.full(3, FLAT_CONTRAST))
    return opening(flat, 1, max(int(FLAT_FRACTION * image.shape[1]), 8) | 1) > 0


def _filled(disparity: Disparity, trusted: NDArray[np.bool_]) -> Disparity:
    """Fill each gap from its farther side, since what one view cannot see lies behind something."""
    rows = _filled_across(np.where(trusted, disparity, np.inf))
    whole = _filled_across(rows.T).T  # for rows with no match at all
    return np.ascontiguousarray(np.where(np.isfinite(whole), whole, 0))


def _filled_across(known: Disparity) -> Disparity:
    def carried(values: Disparity) -> Disparity:
        columns = np.where(np.isfinite(values), np.arange(values.shape[1]), 0)
        return np.take_along_axis(values, np.maximum.accumulate(columns, axis=1), 1)

    return np.asarray(np.minimum(carried(known), carried(known[:, ::-1])[:, ::-1]))


def draw_disparity(disparity: NDArray[np.float32], largest: float | None = None) -> Image:
    """Colour a disparity map, from dark blue at 0 to red at `largest` or else at its maximum."""
    levels = (disparity * (255 / (largest or disparity.max() or 1))).clip(0, 255).astype(np.uint8)
    return np.ascontiguousarray(cv2.applyColorMap(levels, cv2.COLORMAP_TURBO)[..., ::-1], np.uint8)


def _snapped_to_colours(disparity: NDArray[np.float32], image: Image) -> NDArray[np.float32]:
    """Move the map's edges on to the image's, by a median of like-coloured pixels near a jump."""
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
