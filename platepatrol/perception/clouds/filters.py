"""Thinning a cloud: the pass-through crop, the voxel grid and statistical outlier removal."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np

from platepatrol.core.arrays import Array, Floats, Indices, Mask
from platepatrol.core.jit import jit_nogil
from platepatrol.perception.clouds.cloud import Points, neighbour_grid, subsample

AXES = ("x", "y", "z", "range")

_NONE = -1  # no cube, in the voxel grid's table
_PROBES, _THINNING = 9, 4
_GROWTH = 3
_SLACK = 1.25  # cells this much wider than a typical neighbourhood settle most points at once
_SMALLEST_CELL = 1e-6
_BATCH = 32  # candidates are padded to a multiple, so that loops have no slow remainder
_FIXED_POINT = 2**20  # sums of integers are vectorised, and sums of floats are not
_MOST_GUESSES = 28  # only equal distances need so many


class Crop(NamedTuple):
    """A pass-through filter, which keeps the points from `low` to `high` metres, inclusive."""

    axis: Literal["x", "y", "z", "range"]
    """The coordinate to test, or "range" for the distance from the viewpoint."""
    low: float
    high: float


def within(points: Points, crops: Iterable[Crop], viewpoint: tuple[float, ...] = (0, 0, 0)) -> Mask:
    """A mask of the points that every one of the crops keeps."""
    kept = np.ones(len(points), bool)
    for axis, low, high in crops:
        if axis == "range":
            rays = points - viewpoint if any(viewpoint) else points
            values = np.sqrt(np.einsum("ij,ij->i", rays, rays))
        else:
            values = points[:, AXES.index(axis)]
        kept &= (values >= low) & (values <= high)
    return kept


def voxel_grid(points: Points, size: float) -> tuple[Points, Indices]:
    """Thin points to the mean of each cube of `size` metres. Also return each point's cube."""
    # The table is small, so that it stays in the processor's cache. Cubes that share a slot chain.
    slots = np.full(1 << (len(points) // 4).bit_length(), _NONE, np.int32)
    cubes, sums = np.empty((len(points), 4), np.int64), np.empty((len(points), 4))
    owners = np.empty(len(points), np.intp)
    count = _gather(np.ascontiguousarray(points), 1 / size, slots, cubes, sums, owners)
    return sums[:count, :3] / sums[:count, 3:], owners


@jit_nogil
def _gather(
    points: Array, scale: float, slots: Array, cubes: Array, sums: Array, owners: Array
) -> int:
    """Sum points by cube in a hash table, where empty space is free. A cube is x, y, z, link."""
    count, last = 0, len(slots) - 1
    for n in range(len(points)):
        east, north, up = points[n, 0], points[n, 1], points[n, 2]
        x, y = int(np.floor(east * scale)), int(np.floor(north * scale))
        z = int(np.floor(up * scale))
        slot = (x + ((y * 0x1B873593CC9E2D51 + z * 0x5851F42D4C957F2D) >> 32)) & last
        cube = int(slots[slot])
        while cube != _NONE and (cubes[cube, 0] ^ x) | (cubes[cube, 1] ^ y) | (cubes[cube, 2] ^ z):
            cube = cubes[cube, 3]
        if cube == _NONE:
            cube, count = count, count + 1
            cubes[cube, 0], cubes[cube, 1], cubes[cube, 2], cubes[cube, 3] = x, y, z, slots[slot]
            sums[cube, 0] = sums[cube, 1] = sums[cube, 2] = sums[cube, 3] = 0
            slots[slot] = cube
        owners[n] = cube
        sums[cube, 0] += east
        sums[cube, 1] += north
        sums[cube, 2] += up
        sums[cube, 3] += 1
    return count


def inliers(points: Points, neighbours: int, sigmas: float) -> Mask:
    """A mask of the points that statistical outlier removal keeps.

    A point goes if its mean distance to so many `neighbours` is over `sigmas` standard deviations
    above the usual.
    """
    if len(points) <= neighbours:
        return np.ones(len(points), bool)
    distances = mean_distances(points, neighbours)
    return np.asarray(distances <= distances.mean() + sigmas * distances.std(ddof=1))


def mean_distances(points: Points, neighbours: int) -> Floats:
    """Each point's mean distance to its nearest `neighbours`, of which there must be so many."""
    means = np.full(len(points), -1.0)
    size = max(_SLACK * _typical_reach(points, neighbours), _SMALLEST_CELL)
    # Points in sparse places find too few neighbours, and try again with larger cells.
    while (wanted := means < 0).any():
        grid = neighbour_grid(points, size, wanted)
        scratch = np.empty((4, grid.crowd + _BATCH), np.float32)
        _measure(grid[:4], size, neighbours, scratch, means)
        size *= _GROWTH
    return means


def _typical_reach(points: Points, neighbours: int) -> float:
    """A rough guess at the radius that holds the neighbours. It bears on the speed alone."""
    columns, rank = points[::_THINNING].T.copy(), neighbours // _THINNING
    squares = (((columns - p[:, None]) ** 2).sum(axis=0) for p in subsample(points, _PROBES))
    return float(np.median([np.partition(s, rank)[rank] for s in squares]) ** 0.5)


@jit_nogil
def _measure(
    grid: tuple[Array, ...], size: float, neighbours: int, scratch: Array, means: Array
) -> None:
    points, order, cells, runs = grid
    xs, ys, zs, squares = scratch[0], scratch[1], scratch[2], scratch[3]
    scale = 1 / size
    for cell in range(len(cells)):
        first, count = cells[cell, 0], 0
        x0, y0, z0 = points[first, 0], points[first, 1], points[first, 2]
        for run in range(9):
            for other in range(runs[cell, run, 0], runs[cell, run, 1]):
                xs[count] = (points[other, 0] - x0) * scale
                ys[count] = (points[other, 1] - y0) * scale
                zs[count] = (points[other, 2] - z0) * scale
                count += 1
        while count % _BATCH:
            xs[count] = ys[count] = zs[count] = np.inf
            count += 1
        for n in range(first, cells[cell, 1]):
            if means[order[n]] < 0:
                x = np.float32((points[n, 0] - x0) * scale)
                y = np.float32((points[n, 1] - y0) * scale)
                z = np.float32((points[n, 2] - z0) * scale)
                for m in range(count):
                    dx, dy, dz = xs[m] - x, ys[m] - y, zs[m] - z
                    squares[m] = dx * dx + dy * dy + dz * dz
                total = _sum_of_nearest(squares, count, neighbours + 1)  # it is its own nearest
                means[order[n]] = total * size / neighbours


@jit_nogil
def _sum_of_nearest(squares: Array, count: int, wanted: int) -> float:
    """The sum of the `wanted` least distances, or -1 if too few are within 1."""
    low, high, guess = np.float32(0), np.float32(1), np.float32(1)
    below = inside = 0
    for attempt in range(_MOST_GUESSES):  # guessing a radius that holds that many beats sorting
        found = np.int32(0)
        for m in range(count):
            found = np.int32(found + (squares[m] <= guess))
        if found >= wanted:
            high, inside = guess, int(found)
        elif attempt == 0:
            return -1.0
        else:
            low, below = guess, int(found)
        if found == wanted:
            break
        # On a surface, the count grows in step with the squared radius.
        fraction = (wanted - below) / (inside - below) if attempt < 3 else 0.5
        guess = low + (high - low) * np.float32(fraction)
    total = 0
    for m in range(count):
        square = squares[m] if squares[m] <= high else np.float32(0)
        total += int(np.int32(np.sqrt(square) * np.float32(_FIXED_POINT)))
    return max(total / _FIXED_POINT - (inside - wanted) * float(np.sqrt(high)), 0.0)
