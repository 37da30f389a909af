"""A dense disparity map: semi-global matching both ways, filling gaps, and sharpening edges."""

import math
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral

import cv2
import numpy as np
from numpy.typing import NDArray

from platepatrol.core.arrays import Array, Floats32, Image, Mask
from platepatrol.core.errors import InputError
from platepatrol.core.jit import jit_nogil
from platepatrol.perception.colours import opening
from platepatrol.perception.images import check_rgb, shrunk
from platepatrol.perception.stereo.checks import check_pair
from platepatrol.support.parallel import usable_cores

MAX_MEGAPIXELS = 40
MAX_COMPARISONS = 250_000_000  # pixels times disparities, at 3 bytes each; a larger pair shrinks
AGREEMENT = 1.0  # pixels by which the two views may differ about a match
SPECKLE_FRACTION = 0.0002  # of the image; a smaller island of disparities is taken for a mismatch
FLAT_CONTRAST = 4  # grey levels, which a camera's noise stays within after a slight blur
FLAT_FRACTION = 0.1  # of the width; across a shorter stretch of one colour, the matcher is better

TAPS, STRIDE = 4, 2
"""Samples to each side of a pixel, and pixels between them. A wider window bends slopes."""
COLOUR_SCALE = 20.0  # the difference, summed over the channels, at which a sample counts for 1/e
JUMP = 2.0  # pixels of disparity within the window, below which there is no edge to move

CENSUS_RADIUS = 2
CENSUS_DEAD_ZONE = 1.0  # grey levels; without it, noise on a flat colour would look like texture
COLOUR_CAP = 24  # summed over the channels; a larger difference is a mismatch, however large
UNSEEN_COST = 20  # for a match outside the other image: between a true match and a false one
SLOPE_PENALTY = 14
JUMP_PENALTY = 150
EDGE_CONTRAST = 12  # a colour step that halves the jump penalty, as depth jumps where colour does

_NEVER = 10_000
_Range = tuple[int, int, int]  # start, stop and step


def find_disparity(left: Image, right: Image, max_disparity: int) -> Floats32:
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


def depth_from_disparity(disparity: Floats32, focal_length: float, baseline: float) -> Floats32:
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


def _trusted(ours: Floats32, theirs: Floats32) -> Mask:
    partners = np.arange(ours.shape[1]) - np.rint(ours).astype(int)
    answers = np.take_along_axis(theirs, partners.clip(0), 1)
    agreed = (partners >= 0) & (abs(ours - answers) <= AGREEMENT)
    islands = np.where(agreed, np.rint(ours), -1).astype(np.int16)
    cv2.filterSpeckles(islands, -1, int(SPECKLE_FRACTION * ours.size), 1)
    return islands >= 0


def _featureless(image: Image) -> Mask:
    """A mask of the long stretches of one colour, which match equally well at any disparity."""
    smooth = cv2.blur(image, (3, 3))
    steps = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((1, 5), np.uint8))
    flat = cv2.inRange(steps, np.full(3, 0), np.full(3, FLAT_CONTRAST))
    return opening(flat, 1, max(int(FLAT_FRACTION * image.shape[1]), 8) | 1) > 0


def _filled(disparity: Floats32, trusted: Mask) -> Floats32:
    """Fill each gap from its farther side, since what one view cannot see lies behind something."""
    rows = _filled_across(np.where(trusted, disparity, np.inf))
    whole = _filled_across(rows.T).T  # for rows with no match at all
    return np.ascontiguousarray(np.where(np.isfinite(whole), whole, 0))


def _filled_across(known: Floats32) -> Floats32:
    def carried(values: Floats32) -> Floats32:
        columns = np.where(np.isfinite(values), np.arange(values.shape[1]), 0)
        return np.take_along_axis(values, np.maximum.accumulate(columns, axis=1), 1)

    return np.asarray(np.minimum(carried(known), carried(known[:, ::-1])[:, ::-1]))


def draw_disparity(disparity: Floats32, largest: float | None = None) -> Image:
    """Colour a disparity map, from dark blue at 0 to red at `largest` or else at its maximum."""
    levels = (disparity * (255 / (largest or disparity.max() or 1))).clip(0, 255).astype(np.uint8)
    return np.ascontiguousarray(cv2.applyColorMap(levels, cv2.COLORMAP_TURBO)[..., ::-1], np.uint8)


def _snapped_to_colours(disparity: Floats32, image: Image) -> Floats32:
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


def match(left: Image, right: Image, max_disparity: int) -> Floats32:
    """Each pixel's best disparity, given that neighbours mostly agree, seen by `right` or not."""
    height, width, count = *left.shape[:2], max_disparity + 1
    costs = np.empty((height, width, count), np.uint8)
    totals = np.zeros(costs.shape, np.int16)
    top, bottom = slice(0, height // 2), slice(height // 2, height)
    # Two rows in turn. A margin of pixels starts the paths, and one of disparities fences them.
    paths = np.zeros((2, 2, width + 2, 4, count + 2), np.int16)
    paths[..., 0] = paths[..., -1] = _NEVER
    lowest = np.zeros(paths.shape[:-1], np.int16)

    def compare(rows: slice) -> None:
        # Mirrored, so that a growing disparity walks forwards through memory.
        mirrored = np.ascontiguousarray(right[rows, ::-1].transpose(0, 2, 1))
        _compare(left[rows], mirrored, left_bits[rows], right_bits[rows, ::-1].copy(), costs[rows])

    def sweep(rows: slice, is_upward: int) -> None:
        ends = (rows.stop - 1, rows.start - 1, -1) if is_upward else (rows.start, rows.stop, 1)
        _sweep(costs, left, ends, paths[is_upward], lowest[is_upward], totals)

    # One sweep goes down while the other comes up, so they are never in the same half.
    with ThreadPoolExecutor(min(usable_cores(), 2)) as pool:
        left_bits, right_bits = pool.map(_census, (left, right))
        list(pool.map(compare, (top, bottom)))
        list(pool.map(sweep, (top, bottom), (0, 1)))
        list(pool.map(sweep, (bottom, top), (0, 1)))
        return np.concatenate(list(pool.map(_lowest, (totals[top], totals[bottom]))))


def _census(image: Image) -> NDArray[np.uint64]:
    """The census transform: which neighbours are brighter and which darker, at any exposure."""
    grey = cv2.cvtColor(image.astype(np.float32), cv2.COLOR_RGB2GRAY)
    padded = np.pad(grey, CENSUS_RADIUS, mode="edge")
    above, below = grey + CENSUS_DEAD_ZONE, grey - CENSUS_DEAD_ZONE
    bits = np.zeros(grey.shape, np.uint64)
    for row, column in np.ndindex(2 * CENSUS_RADIUS + 1, 2 * CENSUS_RADIUS + 1):
        neighbour = padded[row:, column:][: grey.shape[0], : grey.shape[1]]
        bits <<= 2
        bits |= (neighbour > above).view(np.uint8) * 2 + (neighbour < below)
    return bits


@jit_nogil
def _count_bits(bits: np.uint64) -> np.uint64:
    bits -= (bits >> np.uint64(1)) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    bits = (bits & pairs) + ((bits >> np.uint64(2)) & pairs)
    bits = (bits + (bits >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (bits * np.uint64(0x0101010101010101)) >> np.uint64(56)


@jit_nogil
def _compare(left: Array, right: Array, left_bits: Array, right_bits: Array, costs: Array) -> None:
    height, width, count = costs.shape
    for y in range(height):
        for x in range(width):
            start, seen, cost = width - 1 - x, min(count, x + 1), costs[y, x]
            reds, greens, blues = right[y, 0, start:], right[y, 1, start:], right[y, 2, start:]
            red, green = np.int16(left[y, x, 0]), np.int16(left[y, x, 1])
            blue, own, bits = np.int16(left[y, x, 2]), left_bits[y, x], right_bits[y, start:]
            for d in range(seen):
                colour = abs(red - reds[d]) + abs(green - greens[d]) + abs(blue - blues[d])
                cost[d] = np.int16(_count_bits(own ^ bits[d])) + (min(colour, COLOUR_CAP) >> 1)
            for d in range(seen, count):
                cost[d] = UNSEEN_COST


@jit_nogil
def _sweep(
    costs: Array, image: Array, rows: _Range, paths: Array, lowest: Array, totals: Array
) -> None:
    """Add the cheapest ways to each pixel along four paths: from one side, and the row before."""
    (height, width, count), (first, end, direction) = costs.shape, rows
    for y in range(first, end, direction):
        now = y % 2
        for column in range(width):
            x = column if direction > 0 else width - 1 - column
            cost, total = costs[y, x], totals[y, x]
            for path in range(4):
                then, from_x = (now, x - direction) if path == 3 else (1 - now, x + path - 1)
                near_y = y if path == 3 else min(max(y - direction, 0), height - 1)
                near_x, step = min(max(from_x, 0), width - 1), 0
                for c in range(3):
                    here, there = np.int16(image[y, x, c]), np.int16(image[near_y, near_x, c])
                    step = max(step, abs(int(here - there)))
                penalty = max(JUMP_PENALTY * EDGE_CONTRAST // (EDGE_CONTRAST + step), SLOPE_PENALTY)
                before, after = paths[then, from_x + 1, path], paths[now, x + 1, path]
                floor, best = lowest[then, from_x + 1, path], np.int16(_NEVER)
                jump = np.int16(floor + penalty)
                for d in range(count):
                    slope = np.int16(min(before[d], before[d + 2]) + SLOPE_PENALTY)
                    value = np.int16(min(before[d + 1], slope, jump) - floor + cost[d])
                    after[d + 1] = value
                    total[d] += value
                    best = min(best, value)
                lowest[now, x + 1, path] = best


def _lowest(totals: NDArray[np.int16]) -> Floats32:
    """The cheapest disparity, to a fraction of a pixel by a parabola through its neighbours."""
    best, last = totals.argmin(axis=2), totals.shape[2] - 1
    before, at, after = (
        np.take_along_axis(totals, (best + step).clip(0, last)[..., None], 2)[..., 0]
        for step in (-1, 0, 1)
    )
    shift = (before - after) / np.maximum(2 * (before + after - 2 * at), 1)
    return np.asarray(best + shift * ((best > 0) & (best < last)), np.float32)
