"""The fast renderer: a numba rasteriser that projects, then finds what is visible, then shades.

A frame's polygons are made first, and then it is drawn a band of rows at a time. Any number of
threads may take part. They divide the work by the frame's atomic counters.
"""

import time
from functools import partial

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.jit import bound, jit_inline, jit_nogil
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
        arrays = parts, groups, scene.poses, scene.part_textures
        polygons = np.empty(LANES * len(groups), projection.POLYGON)
        extents, mipmaps = np.zeros((2, len(polygons)), np.int32), ATLAS.mipmaps(scene.textures)
        eye = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 1.0), (1, 1), 1.0
        job = (
            ATLAS.texels,
            np.zeros(_COUNTERS, np.int64),
            eye,
            _NO_COLOUR,
            _NO_DEPTH,
            _NO_IDS,
            False,
        )
        self._draw = bound(
            draw_frame, arrays, polygons, extents, mipmaps, tuple(scene.sky), then=job
        )

    def draw(
        self, camera: Camera, colour: Buffer = None, depth: Buffer = None, ids: Buffer = None
    ) -> None:
        lens = camera.intrinsics
        job = (
            ATLAS.texels,
            np.zeros(_COUNTERS, np.int64),
            (
                tuple(camera.position),
                camera.orientation,
                (lens.width, lens.height),
                lens.focal_length,
            ),
            _NO_COLOUR if colour is None else _checked(colour, _NO_COLOUR),
            _NO_DEPTH if depth is None else _checked(depth, _NO_DEPTH),
            _NO_IDS if ids is None else _checked(ids, _NO_IDS),
        )
        if helpers := threads_for(lens.width * lens.height) - 1:
            call_helpers(partial(self._draw, *job, True), helpers)
        while not self._draw(*job, False):
            time.sleep(0)  # a helper has lost its core in the middle of its work


def _checked(buffer: Array, like: Array) -> Array:
    if buffer.dtype != like.dtype or buffer.ndim != like.ndim or not buffer.flags.carray:
        raise ValueError(f"Draw into a contiguous {like.dtype} array of {like.ndim} dimensions.")
    return buffer


@jit_nogil
def draw_frame(
    scene: tuple[Array, Array, Array, Array],
    polygons: Array,
    extents: Array,
    mipmaps: Array,
    sky: tuple[Array, bool, float],
    texels: Array,
    counters: Array,
    eye: projection.Eye,
    colour: Array,
    depth: Array,
    ids: Array,
    is_helper: bool,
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
