"""Stage two: which polygon each pixel shows, as runs along the rows.

A row is kept as a linked list of runs, into which each polygon's span is cut by depth. Depth is
compared only at the ends of runs, so the work hardly grows with the image's width.
"""

import math
from typing import Any

import numpy as np

from platepatrol.compiled import Array, inner
from platepatrol.envs.render.fast.records import BACKDROP, EDGES


@inner
def find_runs(
    polygons: Array,
    top: int,
    bottom: int,
    shortlist: Array,
    ends: Array,
    owners: Array,
    runs: Array,
) -> int:
    """Fill `runs` for a band of rows, and return how many there are.

    `ends` and `owners` are for one row at a time, and indexed by the column at which a run begins.
    """
    count = listed = 0
    width = len(ends) - 1
    for index in range(len(polygons)):
        shortlist[listed] = index
        listed += (polygons[index].top < bottom) & (polygons[index].bottom > top)
    for row in range(top, bottom):
        ends[0], owners[0] = width, BACKDROP
        cursor = 0
        for n in range(listed):
            polygon = polygons[np.uint32(shortlist[n])]
            if polygon.top <= row < polygon.bottom:
                left, right = _span(polygon, row + 0.5, width)
                if left < right:
                    cursor = _insert(
                        polygons, shortlist[n], row + 0.5, left, right, ends, owners, cursor
                    )
        count = _list_runs(ends, owners, row, runs, count)
    return count


@inner
def _list_runs(ends: Array, owners: Array, row: int, runs: Array, count: int) -> int:
    start, last_owner = 0, BACKDROP - 1
    while start < len(ends) - 1:
        if owners[start] != last_owner:
            run, last_owner, count = runs[count], owners[start], count + 1
            run.row, run.start, run.polygon = row, start, last_owner
        start = runs[count - 1].end = int(ends[start])
    return count


@inner
def _span(polygon: Any, y: float, width: int) -> tuple[int, int]:
    """The columns whose centres a polygon covers on one row."""
    left, right = 0.0, float(width)
    for n in range(polygon.left_edges):
        left = max(left, polygon.edges[n, 0] * y + polygon.edges[n, 1])
    for n in range(EDGES - polygon.right_edges, EDGES):
        right = min(right, polygon.edges[n, 0] * y + polygon.edges[n, 1])
    return math.ceil(min(left, width) - 0.5), math.ceil(max(right, 0) - 0.5)


@inner
def _insert(
    polygons: Array,
    index: int,
    y: float,
    left: int,
    right: int,
    ends: Array,
    owners: Array,
    cursor: int,
) -> int:
    """Cut a span into the row wherever it is nearer. Returns the start of a run near it."""
    start = cursor if cursor <= left else 0
    while ends[start] <= left:
        start = int(ends[start])
    cursor = start
    mine = polygons[index].nearness
    while start < right:
        end, owner = int(ends[start]), owners[start]
        first, last = max(start, left), min(end, right)
        if owner != BACKDROP:
            theirs = polygons[owner].nearness
            slope = mine[0] - theirs[0]
            lead = 0.5 * slope + (mine[1] - theirs[1]) * y + mine[2] - theirs[2]
            first, last = _where_positive(slope, lead, first, last)
        if first < last:
            if last < end:
                ends[last], owners[last] = end, owner
            ends[start] = first
            ends[first], owners[first] = last, index
        start = end
    return cursor


@inner
def _where_positive(slope: float, lead: float, first: int, last: int) -> tuple[int, int]:
    """Narrow a range of columns to those where slope * column + lead is above zero."""
    at_first, at_last = slope * first + lead > 0, slope * (last - 1) + lead > 0
    if at_first == at_last:
        return first, last if at_first else first
    crossing = min(max(math.ceil(-lead / slope), first), last)
    return (first, crossing) if at_first else (crossing, last)
