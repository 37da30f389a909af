"""Thinning a cloud: the pass-through crop and the voxel grid."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.jit import jit_nogil
from platepatrol.perception.clouds.cloud import Indices, Mask, Points

AXES = ("x", "y", "z", "range")

_NONE = -1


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
