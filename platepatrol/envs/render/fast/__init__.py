"""The fast renderer: a numba rasteriser that projects, then finds what is visible, then shades."""

import numpy as np

from platepatrol.compiled import Array
from platepatrol.envs.render.camera import Camera
from platepatrol.envs.render.fast.atlas import pack_textures
from platepatrol.envs.render.fast.projection import pack_geometry, project_scene
from platepatrol.envs.render.fast.records import POLYGON, RUN
from platepatrol.envs.render.fast.shading import paint_colour, paint_depth_and_ids
from platepatrol.envs.render.fast.visibility import find_runs
from platepatrol.envs.render.scene import Image, Scene, View, sky_colours


class FastRenderer:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._geometry = pack_geometry(scene)
        self._atlas = pack_textures(scene.textures)
        colours = np.concatenate([part.mesh.colours for part in scene.parts])
        self._colours = (colours @ np.array([1, 1 << 8, 1 << 16])).astype(np.uint32)
        self._object_ids = np.array([part.object_id for part in scene.parts], np.int32)
        self._polygons = np.empty(len(colours), POLYGON)
        self._runs = np.empty(0, RUN)

    def colour(self, camera: Camera, out: Image | None = None) -> Image:
        return self._paint(camera, self._visible_runs(camera), out)

    def view(self, camera: Camera) -> View:
        runs = self._visible_runs(camera)
        shape = camera.intrinsics.height, camera.intrinsics.width
        depth, ids = np.empty(shape, np.float32), np.empty(shape, np.int32)
        paint_depth_and_ids(runs, self._polygons, self._object_ids, depth, ids)
        return View(self._paint(camera, runs), depth, ids)

    def close(self) -> None:
        """It holds nothing but arrays."""

    def _visible_runs(self, camera: Camera) -> Array:
        scene, width, height = self._scene, camera.intrinsics.width, camera.intrinsics.height
        if len(self._runs) < width * height:
            self._runs = np.empty(width * height, RUN)  # the worst case; unused pages cost nothing
        count = project_scene(
            self._geometry,
            scene.poses,
            scene.part_textures,
            camera.projection(),
            width,
            height,
            self._polygons,
        )
        return self._runs[: find_runs(self._polygons[:count], width, height, self._runs)]

    def _paint(self, camera: Camera, runs: Array, out: Image | None = None) -> Image:
        width, height = camera.intrinsics.width, camera.intrinsics.height
        image = np.empty((height, width, 3), np.uint8) if out is None else out
        textures = self._scene.part_textures
        paint_colour(
            runs,
            self._polygons,
            self._colours,
            textures,
            self._atlas,
            sky_colours(camera),
            image.reshape(height, -1),
        )
        return image
