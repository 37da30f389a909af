"""A point cloud: making one from a depth image, and sorting its points for neighbour searches."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from platepatrol.core.arrays import Array, Floats, Floats32, Image, Indices, Mask
from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Vector
from platepatrol.core.jit import jit_nogil
from platepatrol.core.optics import Intrinsics
from platepatrol.perception.images import check_rgb

Points = Floats
"""Points as rows of x, y and z, in metres."""

MAX_PAIRS = 2e10  # pairs of points to compare, which is about half a minute's work

_SIDE = 2**21  # cells along an axis, so that three numbers fit in one key


@dataclass(frozen=True, eq=False)
class Cloud:
    """A point cloud. Index it with an array of indices, or with a mask, to get a part of it."""

    points: Points
    """The points, as (count, 3) finite numbers in metres."""
    colours: NDArray[np.uint8] | None = None
    """The RGB colour of each point, as (count, 3) bytes, or None."""
    viewpoint: Vector = (0.0, 0.0, 0.0)
    """Where the sensor was, in the points' frame."""

    def __post_init__(self) -> None:
        points, colours = np.ascontiguousarray(self.points, np.float64), self.colours
        if points.shape[1:] != (3,) or not np.isfinite(points).all():
            raise InputError("Points are an array of shape (N, 3). Leave out any NaN or infinity.")
        if colours is not None and (colours.shape != points.shape or colours.dtype != np.uint8):
            raise InputError(f"Give the colours as uint8 of the points' shape, {points.shape}.")
        object.__setattr__(self, "points", points)

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, which: Indices | Mask) -> "Cloud":
        rows = np.flatnonzero(which) if which.dtype == bool else which
        colours = None if self.colours is None else self.colours.take(rows, axis=0)
        return Cloud(self.points.take(rows, axis=0), colours, self.viewpoint)


def has_return(depth: Floats32) -> Mask:
    """A mask of the pixels that have a depth, of which `cloud_from_depth` makes its points."""
    return np.isfinite(depth) & (depth > 0)


def cloud_from_depth(depth: Floats32, intrinsics: Intrinsics, colour: Image | None = None) -> Cloud:
    """Make a cloud from a depth image, and an RGB image of the same size if there is one.

    The depth is in metres along z, and 0 for none. In the cloud x is right, y down and z ahead.
    """
    shape = intrinsics.height, intrinsics.width
    if colour is not None:
        check_rgb(colour)
    if depth.shape != shape or (colour is not None and colour.shape[:2] != shape):
        raise InputError(f"Give a depth and a colour image of the camera's shape, {shape}.")
    if depth.dtype.kind != "f":
        raise InputError("Give the depth in metres, as floats. Divide millimetres by 1000.")
    pixels = np.flatnonzero(has_return(depth))
    rows = pixels // intrinsics.width
    ahead = depth.take(pixels)
    scale = ahead / intrinsics.focal_length
    right = (pixels - rows * intrinsics.width + (1 - intrinsics.width) / 2) * scale
    down = (rows + (1 - intrinsics.height) / 2) * scale
    colours = None if colour is None else colour.reshape(-1, 3).take(pixels, axis=0)
    return Cloud(np.column_stack([right, down, ahead]), colours)


def subsample(points: Points, most: int) -> Points:
    """A random but repeatable sample of the points. A stride would keep step with image rows."""
    if len(points) <= most:
        return points
    return points.take(np.random.default_rng(0).integers(len(points), size=most), axis=0)


class NeighbourGrid(NamedTuple):
    """Points sorted into cubic cells, so that their neighbours lie in a few runs of memory."""

    points: Points  # cell by cell; `cells` and `runs` index these
    order: Indices  # where each was before
    cells: Indices  # (cells, 2): the start and stop of each cell's points
    runs: Indices  # (cells, 9, 2): the same for the nine columns of three cells around it
    crowd: int  # the most points in any cell's runs


def neighbour_grid(points: Points, size: float, wanted: Mask | None = None) -> NeighbourGrid:
    """Sort points so that all within `size` of one are in its runs, if its cell is `wanted`."""
    probes = points[:: len(points) // 31 + 1]
    middle = np.sort(probes, axis=0)[len(probes) // 2]
    places = np.subtract(points.T, middle[:, None], order="C")
    places *= 1 / size
    places += _SIDE // 2
    # Whatever is too far for a key shares the outermost cells, which loses no neighbour.
    x, y, z = places.clip(1, _SIDE - 3, out=places).astype(np.int64)
    keys = (x * _SIDE + y) * _SIDE + z
    order = keys.argsort()
    keys = keys[order]
    bounds = np.concatenate([[0], np.flatnonzero(keys[1:] != keys[:-1]) + 1, [len(keys)]])
    asking = np.diff(bounds) if wanted is None else np.add.reduceat(wanted[order], bounds[:-1])
    chosen = np.flatnonzero(asking)
    cells = np.column_stack([bounds[chosen], bounds[chosen + 1]])
    runs, crowds = np.empty((len(chosen), 9, 2), int), np.zeros(len(chosen), int)
    _find_runs(keys[bounds[:-1]], bounds, chosen, runs, crowds)
    if crowds @ asking[chosen] > MAX_PAIRS:
        raise InputError("The points are too crowded to search. Use a voxel grid, or a larger one.")
    return NeighbourGrid(points.take(order, axis=0), order, cells, runs, int(crowds.max()))


@jit_nogil
def _find_runs(keys: Array, bounds: Array, chosen: Array, runs: Array, crowds: Array) -> None:
    """Fill in each chosen cell's runs. The keys are in order, so the ends only move forwards."""
    for run in range(9):
        offset, start, stop = ((run // 3 - 1) * _SIDE + run % 3 - 1) * _SIDE, 0, 0
        for n in range(len(chosen)):
            middle = keys[chosen[n]] + offset
            while start < len(keys) and keys[start] < middle - 1:
                start += 1
            while stop < len(keys) and keys[stop] <= middle + 1:
                stop += 1
            runs[n, run, 0], runs[n, run, 1] = bounds[start], bounds[stop]
            crowds[n] += bounds[stop] - bounds[start]
