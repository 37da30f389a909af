"""Drawing one frame: its polygons first, and then a band of rows at a time.

Any number of threads may take part. They share out the work by counting in the frame's tally.
"""

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.jit import jit_inline, jit_nogil
from platepatrol.envs.engine.render.fast.machine import SPILL, add_atomically
from platepatrol.envs.engine.render.fast.projection import project_scene
from platepatrol.envs.engine.render.fast.records import BACKDROP, RUN, Eye
from platepatrol.envs.engine.render.fast.shading import paint_colour, paint_depth, paint_ids
from platepatrol.envs.engine.render.fast.simd import LANES
from platepatrol.envs.engine.render.fast.visibility import cover_band, take_runs

TALLIES = 5
_ARRIVED, _PROJECTED, _POLYGONS, _ROWS_TAKEN, _ROWS_DONE = range(TALLIES)
_PATIENCE = 40_000
"""Looks at the tally, in about a tenth of a millisecond, while another thread ends its work."""


@jit_nogil
def draw_frame(
    tally: Array,
    is_helper: bool,
    scene: tuple[Array, Array, Array, Array],
    eye: Eye,
    polygons: Array,
    extents: Array,
    sheets: Array,
    texels: Array,
    sky: Array,
    colour: Array,
    depth: Array,
    ids: Array,
) -> bool:
    """Fill those of the last three that are not empty. Returns whether the frame is whole."""
    if not add_atomically(tally, _ARRIVED, 1):
        tally[_POLYGONS] = project_scene(scene, eye, polygons, extents)
        add_atomically(tally, _PROJECTED, 1)
    if not _reaches(tally, _PROJECTED, 1):
        return False
    _, orientation, (width, height), focal_length = eye
    nearest = np.zeros((width, LANES), np.float32)
    owners = np.full((width, LANES), BACKDROP, np.int32)
    starts, runs = np.empty(LANES, np.int64), np.empty(LANES * width, RUN)
    band = np.empty((LANES, 3 * width + SPILL), np.uint8)
    top = add_atomically(tally, _ROWS_TAKEN, LANES)
    while top < height:
        cover_band(polygons[: tally[_POLYGONS]], extents, top, nearest, owners)
        seen = runs[: take_runs(nearest, owners, top, min(LANES, height - top), starts, runs)]
        if len(colour):
            view = sky, orientation, focal_length
            paint_colour(seen, polygons, sheets, texels, view, band, colour)
        if len(depth):
            paint_depth(seen, polygons, depth)
        if len(ids):
            paint_ids(seen, polygons, ids)
        add_atomically(tally, _ROWS_DONE, LANES)
        top = add_atomically(tally, _ROWS_TAKEN, LANES)
    return not is_helper and _reaches(tally, _ROWS_DONE, height)


@jit_inline
def _reaches(tally: Array, place: int, count: int) -> bool:
    for _ in range(_PATIENCE):  # noqa: SIM110 - numba has no generators
        if add_atomically(tally, place, 0) >= count:
            return True
    return False
