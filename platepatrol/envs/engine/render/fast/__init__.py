"""The fast renderer: a numba rasteriser that projects, then finds what is visible, then shades.

A frame's polygons are made first, and then it is drawn a band of rows at a time. Any number of
threads may take part. They divide the work by the frame's atomic counters.
"""

import time
from functools import partial

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.jit import jit_inline, jit_nogil
from platepatrol.core.optics import Camera
from platepatrol.envs.engine.render.fast import projection
from platepatrol.envs.engine.render.fast.atlas import ATLAS
from platepatrol.envs.engine.render.fast.shading import paint_colour, paint_depth, paint_ids
from platepatrol.envs.engine.render.fast.simd import LANES, SPILL, atomic_add
from platepatrol.envs.engine.render.fast.visibility import BACKDROP, RUN, cover_band, take_runs
from platepatrol.envs.engine.render.scene import Buffer, Renderer, Scene
from platepatrol.envs.engine.render.threads import call_helpers, threads_for

_NO_COLOUR = np.empty((0, 0, 3), np.uint8)
_NO_DEPTH, _NO_IDS = np.empty((0, 0), np.float32), np.empty((0, 0), np.int32)

_COUNTERS = 5
_ARRIVED, _PROJECTED, _POLYGONS, _ROWS_TAKEN, _ROWS_DONE = range(_COUNTERS)
_SPINS = 40_000
"""How often a thread polls a counter before it gives up: about a tenth of a millisecond."""


class FastRenderer(Renderer):
    """The default renderer, which draws with numba on as many threads as a frame is worth."""

    def __init__(self, scene: Scene) -> None:
        parts, groups = projection.pack_geometry(scene)
        self._scene = parts, groups, scene.poses, scene.part_textures
        self._mipmaps, self._sky = ATLAS.mipmaps(scene.textures), scene.sky
        self._polygons = np.empty(LANES * len(groups), projection.POLYGON)
        self._extents = np.zeros((2, LANES * len(groups)), np.int32)

    def draw(
        self, camera: Camera, colour: Buffer = None, depth: Buffer = None, ids: Buffer = None
    ) -> None:
        (x, y, z), lens = camera.position, camera.intrinsics
        size = lens.width, lens.height
        eye = (float(x), float(y), float(z)), camera.orientation, size, lens.focal_length
        counters = np.zeros(_COUNTERS, np.int64)
        job = (
            *(self._scene, eye, self._polygons, self._extents, self._mipmaps, ATLAS.texels),
            self._sky,
            _NO_COLOUR if colour is None else colour,
            _NO_DEPTH if depth is None else depth,
            _NO_IDS if ids is None else ids,
        )
        if helpers := threads_for(lens.width * lens.height) - 1:
            call_helpers(partial(draw_frame, counters, True, *job), helpers)
        while not draw_frame(counters, False, *job):
            time.sleep(0)  # a helper has lost its core in the middle of its work


@jit_nogil
def draw_frame(
    counters: Array,
    is_helper: bool,
    scene: tuple[Array, Array, Array, Array],
    eye: projection.Eye,
    polygons: Array,
    extents: Array,
    mipmaps: Array,
    texels: Array,
    sky: Array,
    colour: Array,
    depth: Array,
    ids: Array,
) -> bool:
    """Fill those of `colour`, `depth` and `ids` that are not empty. True once all is drawn."""
    if not atomic_add(counters, _ARRIVED, 1):
        counters[_POLYGONS] = projection.project_scene(scene, eye, polygons, extents)
        atomic_add(counters, _PROJECTED, 1)
    if not _reaches(counters, _PROJECTED, 1):
        return False
    _, orientation, (width, height), focal_length = eye
    nearest = np.zeros((width, LANES), np.float32)
    owners = np.full((width, LANES), BACKDROP, np.int32)
    starts, runs = np.empty(LANES, np.int64), np.empty(LANES * width, RUN)
    band = np.empty((LANES, 3 * width + SPILL), np.uint8)
    top = atomic_add(counters, _ROWS_TAKEN, LANES)
    while top < height:
        cover_band(polygons[: counters[_POLYGONS]], extents, top, nearest, owners)
        seen = runs[: take_runs(nearest, owners, top, min(LANES, height - top), starts, runs)]
        if len(colour):
            view = sky, orientation, focal_length
            paint_colour(seen, polygons, mipmaps, texels, view, band, colour)
        if len(depth):
            paint_depth(seen, polygons, depth)
        if len(ids):
            paint_ids(seen, polygons, ids)
        atomic_add(counters, _ROWS_DONE, LANES)
        top = atomic_add(counters, _ROWS_TAKEN, LANES)
    return not is_helper and _reaches(counters, _ROWS_DONE, height)


@jit_inline
def _reaches(counters: Array, place: int, count: int) -> bool:
    for _ in range(_SPINS):  # noqa: SIM110 - numba has no generators
        if atomic_add(counters, place, 0) >= count:
            return True
    return False
