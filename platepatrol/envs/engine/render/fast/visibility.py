"""Stage two: which polygon each pixel of a band shows, as runs along its rows.

The band's rows are the lanes, so a polygon is drawn into the depth buffer a column at a time.
"""

import math
from typing import Any

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.jit import jit_inline
from platepatrol.envs.engine.render.fast.machine import lowest_bit
from platepatrol.envs.engine.render.fast.records import BACKDROP, BOTTOM, EDGES, TOP
from platepatrol.envs.engine.render.fast.simd import (
    LANES,
    Lanes,
    bits,
    greatest,
    least,
    load,
    spread,
    store,
    to_single,
    to_whole,
    where,
)

_ROW_CENTRES = np.arange(LANES) + 0.5


@jit_inline
def cover_band(polygons: Array, extents: Array, top: int, nearest: Array, owners: Array) -> None:
    """Fill two blank (width, LANES) buffers with each pixel's 1 / depth, and its polygon."""
    y = load(_ROW_CENTRES, 0) + top
    for first in range(0, len(polygons), LANES):
        tops, bottoms = load(extents[TOP], first), load(extents[BOTTOM], first)
        in_band = bits((tops < top + LANES) & (top < bottoms))
        in_band &= (1 << min(len(polygons) - first, LANES)) - 1
        while in_band:
            index, in_band = np.uint64(first + lowest_bit(in_band)), in_band & (in_band - 1)
            rows = (y >= extents[TOP, index]) & (y < extents[BOTTOM, index])
            _cover(polygons[index], np.int32(index), y, rows, nearest, owners)


@jit_inline
def take_runs(
    nearest: Array, owners: Array, top: int, rows: int, starts: Array, runs: Array
) -> int:
    """Fill `runs`, in the order in which they end, and count them. Leaves the buffers blank."""
    count, width = 0, len(owners)
    store(starts, 0, spread(np.int64(0)))
    for end in range(1, width + 1):
        last, ending = LANES * (end - 1), (1 << rows) - 1
        if end < width:
            ending &= bits(load(owners, last) != load(owners, last + LANES))
        while ending:
            lane, run = lowest_bit(ending), runs[np.uint64(count)]
            run.row, run.polygon = top + lane, owners[np.uint64(end - 1), np.uint64(lane)]
            run.start, run.end, starts[lane] = starts[lane], end, end
            count, ending = count + 1, ending & (ending - 1)
        store(nearest, last, spread(np.float32(0)))
        store(owners, last, spread(np.int32(BACKDROP)))
    return count


@jit_inline
def _cover(polygon: Any, index: Any, y: Lanes, rows: Lanes, nearest: Array, owners: Array) -> None:
    left, right = _span(polygon, y, len(nearest))
    rows = rows & (left < right)
    left, right = to_whole(where(rows, left, len(nearest))), to_whole(where(rows, right, 0))
    first, plane = least(left), polygon.nearness
    at_first = to_single(plane[1] * y + (plane[0] * (first + 0.5) + plane[2]))
    columns, steps, slope = spread(first), spread(np.float32(0)), np.float32(plane[0])
    for place in range(LANES * first, LANES * greatest(right), LANES):
        mine = where((columns >= left) & (columns < right), at_first + slope * steps, 0)
        theirs, owner = load(nearest, place), load(owners, place)
        # Indices only grow. `where` alone would become a masked store, which AMD does slowly.
        store(owners, place, max(where(theirs < mine, spread(index), BACKDROP), owner))
        store(nearest, place, max(mine, theirs))
        columns, steps = columns + 1, steps + 1


@jit_inline
def _span(polygon: Any, y: Lanes, width: int) -> tuple[Lanes, Lanes]:
    """On each row, the first column whose centre is inside all edges, and one past the last."""
    left, right = spread(0.0), spread(float(width))
    for n in range(EDGES):
        x = polygon.edges[n, 0] * y
        left, right = max(x + polygon.edges[n, 1], left), min(x + polygon.edges[n, 2], right)
    return math.ceil(left - 0.5), math.ceil(right - 0.5)
