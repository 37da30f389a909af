"""Stage two: which polygon each pixel of a band shows, as runs along its rows.

The band's rows are the lanes, so a polygon is drawn into the depth buffer a column at a time.
"""

import math
from typing import Any

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.jit import jit_inline
from platepatrol.envs.engine.render.fast import simd
from platepatrol.envs.engine.render.fast.projection import BOTTOM, EDGES, TOP
from platepatrol.envs.engine.render.fast.simd import LANES, Simd

RUN = np.dtype([("row", np.int32), ("polygon", np.int32), ("start", np.int64), ("end", np.int64)])
"""Pixels of a row that show one polygon. A row's runs come from left to right."""
BACKDROP = -1  # the polygon of the sky

_ROW_CENTRES = np.arange(LANES) + 0.5


@jit_inline
def cover_band(polygons: Array, extents: Array, top: int, nearest: Array, owners: Array) -> None:
    """Fill two blank (width, LANES) buffers with each pixel's 1 / depth, and its polygon."""
    y = simd.load(_ROW_CENTRES, 0) + top
    for first in range(0, len(polygons), LANES):
        tops, bottoms = simd.load(extents[TOP], first), simd.load(extents[BOTTOM], first)
        in_band = simd.bitmask((tops < top + LANES) & (top < bottoms))
        in_band &= (1 << min(len(polygons) - first, LANES)) - 1
        while in_band:
            index, in_band = np.uint64(first + simd.lowest_bit(in_band)), in_band & (in_band - 1)
            rows = (y >= extents[TOP, index]) & (y < extents[BOTTOM, index])
            _cover(polygons[index], np.int32(index), y, rows, nearest, owners)


@jit_inline
def take_runs(
    nearest: Array, owners: Array, top: int, rows: int, starts: Array, runs: Array
) -> int:
    """Fill `runs`, in the order in which they end, and count them. Leaves the buffers blank."""
    count, width = 0, len(owners)
    simd.store(starts, 0, simd.broadcast(np.int64(0)))
    for end in range(1, width + 1):
        last, ending = LANES * (end - 1), (1 << rows) - 1
        if end < width:
            ending &= simd.bitmask(simd.load(owners, last) != simd.load(owners, last + LANES))
        while ending:
            lane, run = simd.lowest_bit(ending), runs[np.uint64(count)]
            run.row, run.polygon = top + lane, owners[np.uint64(end - 1), np.uint64(lane)]
            run.start, run.end, starts[lane] = starts[lane], end, end
            count, ending = count + 1, ending & (ending - 1)
        simd.store(nearest, last, simd.broadcast(np.float32(0)))
        simd.store(owners, last, simd.broadcast(np.int32(BACKDROP)))
    return count


@jit_inline
def _cover(polygon: Any, index: Any, y: Simd, rows: Simd, nearest: Array, owners: Array) -> None:
    left, right = _span(polygon, y, len(nearest))
    rows = rows & (left < right)
    left = simd.to_int32(simd.where(rows, left, len(nearest)))
    right = simd.to_int32(simd.where(rows, right, 0))
    first, plane = simd.reduce_min(left), polygon.nearness
    at_first = simd.to_float32(plane[1] * y + (plane[0] * (first + 0.5) + plane[2]))
    columns = simd.broadcast(first)
    steps = simd.broadcast(np.float32(0))
    slope = np.float32(plane[0])
    for place in range(LANES * first, LANES * simd.reduce_max(right), LANES):
        mine = simd.where((columns >= left) & (columns < right), at_first + slope * steps, 0)
        theirs, owner = simd.load(nearest, place), simd.load(owners, place)
        # Indices only grow. `where` alone would become a masked store, which AMD does slowly.
        simd.store(
            owners, place, max(simd.where(theirs < mine, simd.broadcast(index), BACKDROP), owner)
        )
        simd.store(nearest, place, max(mine, theirs))
        columns, steps = columns + 1, steps + 1


@jit_inline
def _span(polygon: Any, y: Simd, width: int) -> tuple[Simd, Simd]:
    """On each row, the first column whose centre is inside all edges, and one past the last."""
    left, right = simd.broadcast(0.0), simd.broadcast(float(width))
    for n in range(EDGES):
        x = polygon.edges[n, 0] * y
        left, right = max(x + polygon.edges[n, 1], left), min(x + polygon.edges[n, 2], right)
    return math.ceil(left - 0.5), math.ceil(right - 0.5)
