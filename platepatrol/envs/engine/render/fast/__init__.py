"""The fast renderer: a numba rasteriser that projects, then finds what is visible, then shades."""

import time
from functools import partial

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.optics import Camera
from platepatrol.envs.engine.render.fast.atlas import ATLAS
from platepatrol.envs.engine.render.fast.frame import TALLIES, draw_frame
from platepatrol.envs.engine.render.fast.geometry import pack_geometry
from platepatrol.envs.engine.render.fast.records import POLYGON
from platepatrol.envs.engine.render.fast.simd import LANES
from platepatrol.envs.engine.render.scene import Renderer, Scene
from platepatrol.envs.engine.render.threads import call_helpers, pieces_for

_NO_COLOUR = np.empty((0, 0, 3), np.uint8)
_NO_DEPTH, _NO_IDS = np.empty((0, 0), np.float32), np.empty((0, 0), np.int32)


class FastRenderer(Renderer):
    def __init__(self, scene: Scene) -> None:
        parts, groups = pack_geometry(scene)
        self._scene = parts, groups, scene.poses, scene.part_textures
        self._sheets, self._sky = ATLAS.sheets(scene.textures), scene.sky
        self._polygons = np.empty(LANES * len(groups), POLYGON)
        self._extents = np.zeros((2, LANES * len(groups)), np.int32)

    def draw(
        self,
        camera: Camera,
        colour: Array | None = None,
        depth: Array | None = None,
        ids: Array | None = None,
    ) -> None:
        (x, y, z), lens = camera.position, camera.intrinsics
        size = lens.width, lens.height
        eye = (float(x), float(y), float(z)), camera.orientation, size, lens.focal_length
        tally = np.zeros(TALLIES, np.int64)
        job = (
            *(self._scene, eye, self._polygons, self._extents, self._sheets, ATLAS.texels),
            self._sky,
            _NO_COLOUR if colour is None else colour,
            _NO_DEPTH if depth is None else depth,
            _NO_IDS if ids is None else ids,
        )
        if helpers := pieces_for(lens.width * lens.height) - 1:
            call_helpers(partial(draw_frame, tally, True, *job), helpers)
        while not draw_frame(tally, False, *job):
            time.sleep(0)  # a helper has lost its core in the middle of its work
