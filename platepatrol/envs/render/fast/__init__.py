"""The fast renderer: a numba rasteriser that projects, then finds what is visible, then shades."""

import time
from functools import partial

import numpy as np

from platepatrol.compiled import Array
from platepatrol.envs.render.camera import Camera
from platepatrol.envs.render.crew import call_helpers, pieces_for
from platepatrol.envs.render.fast.atlas import ATLAS
from platepatrol.envs.render.fast.bands import PATIENCE, draw_bands
from platepatrol.envs.render.fast.projection import pack_geometry, project_scene
from platepatrol.envs.render.fast.records import POLYGON
from platepatrol.envs.render.scene import Renderer, Scene
from platepatrol.envs.render.sky import horizon_of

_NO_COLOUR = np.empty((0, 0, 3), np.uint8)
_NO_DEPTH, _NO_IDS = np.empty((0, 0), np.float32), np.empty((0, 0), np.int32)


class FastRenderer(Renderer):
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._geometry = pack_geometry(scene)
        self._sheets = ATLAS.sheets(scene.textures)
        self._polygons = np.empty(len(self._geometry[1]), POLYGON)

    def draw(
        self,
        camera: Camera,
        colour: Array | None = None,
        depth: Array | None = None,
        ids: Array | None = None,
    ) -> None:
        scene, lens, (x, y, z) = self._scene, camera.intrinsics, camera.position
        size, eye, horizon = (
            (lens.width, lens.height),
            (float(x), float(y), float(z)),
            horizon_of(camera),
        )
        things = *self._geometry, scene.poses, scene.part_textures
        count = project_scene(*things, eye, camera.orientation, size, horizon[2], self._polygons)
        tally = np.zeros(2, np.int64)
        job = (
            *(size, self._polygons[:count], self._sheets, ATLAS.texels, horizon),
            _NO_COLOUR if colour is None else colour,
            _NO_DEPTH if depth is None else depth,
            _NO_IDS if ids is None else ids,
        )
        if helpers := pieces_for(lens.width * lens.height) - 1:
            call_helpers(partial(draw_bands, tally, 0, *job), helpers)
        while not draw_bands(tally, PATIENCE, *job):
            time.sleep(0)  # a helper has lost its core in the middle of a band
