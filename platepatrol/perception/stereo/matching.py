"""Semi-global matching: each pixel's best disparity, given that neighbours mostly agree."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
from numpy.typing import NDArray

from platepatrol.core.arrays import Array, Image
from platepatrol.core.jit import jit_nogil
from platepatrol.support.parallel import usable_cores

CENSUS_RADIUS = 2
CENSUS_DEAD_ZONE = 1.0  # grey levels; without it, noise on a flat colour would look like texture
COLOUR_CAP = 24  # summed over the channels; a larger difference is a mismatch, however large
UNSEEN_COST = 20  # for a match outside the other image: between a true match and a false one
SLOPE_PENALTY = 14
JUMP_PENALTY = 150
EDGE_CONTRAST = 12  # a colour step that halves the jump penalty, as depth jumps where colour does

_NEVER = 10_000


def match(left: Image, right: Image, max_disparity: int) -> NDArray[np.float32]:
    """The disparity of every pixel of `left`, whether or not `right` shows it."""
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
        _sweep(costs, left, *ends, paths[is_upward], lowest[is_upward], totals)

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
    costs: Array,
    image: Array,
    first: int,
    end: int,
    direction: int,
    paths: Array,
    lowest: Array,
    totals: Array,
) -> None:
    """Add the cheapest ways to each pixel along four paths: from one side, and the row before."""
    height, width, count = costs.shape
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


def _lowest(totals: NDArray[np.int16]) -> NDArray[np.float32]:
    """The cheapest disparity, to a fraction of a pixel by a parabola through its neighbours."""
    best, last = totals.argmin(axis=2), totals.shape[2] - 1
    before, at, after = (
        np.take_along_axis(totals, (best + step).clip(0, last)[..., None], 2)[..., 0]
        for step in (-1, 0, 1)
    )
    shift = (before - after) / np.maximum(2 * (before + after - 2 * at), 1)
    return np.asarray(best + shift * ((best > 0) & (best < last)), np.float32)
