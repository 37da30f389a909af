"""Sorting points into cubic cells, so that a point's neighbours lie in a few runs of memory."""

from typing import NamedTuple

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.errors import InputError
from platepatrol.core.jit import jit_nogil
from platepatrol.perception.clouds.cloud import Indices, Mask, Points

MAX_PAIRS = 2e10
"""Of points to compare, which is about half a minute's work."""

_SIDE = 2**21  # cells along an axis, so that three numbers fit in one key


class Grid(NamedTuple):
    points: Points
    """Cell by cell. `cells` and `runs` index these."""
    order: Indices
    """Where each was before."""
    cells: Indices
    """(cells, 2): the start and stop of each cell's points."""
    runs: Indices
    """(cells, 9, 2): the same for the nine columns of three cells around it."""
    crowd: int
    """The most points in any cell's runs."""


def make_grid(points: Points, size: float, wanted: Mask | None = None) -> Grid:
    """All that is within `size` of a point is in its runs. Cells need a `wanted` point."""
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
    return Grid(points.take(order, axis=0), order, cells, runs, int(crowds.max()))


@jit_nogil
def _find_runs(keys: Array, bounds: Array, chosen: Array, runs: Array, crowds: Array) -> None:
    """The keys are in order, so each run's ends only ever move forwards."""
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
