"""The fast renderer: a numba rasteriser that projects, then finds what is visible, then shades."""

import numpy as np

from platepatrol.compiled import Array
from platepatrol.envs.render.camera import Camera
from platepatrol.envs.render.crew import MOST_THREADS, do_together, pieces_for
from platepatrol.envs.render.fast.atlas import ATLAS
from platepatrol.envs.render.fast.projection import pack_geometry, project_scene
from platepatrol.envs.render.fast.records import POLYGON, RUN
from platepatrol.envs.render.fast.shading import paint_colour, paint_depth, paint_ids
from platepatrol.envs.render.fast.visibility import find_runs
from platepatrol.envs.render.scene import Renderer, Scene
from platepatrol.envs.render.sky import sky_colours


class FastRenderer(Renderer):
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._parts, self._faces = pack_geometry(scene)
        self._sheets = ATLAS.sheets(scene.textures)
        self._polygons = np.empty(len(self._faces), POLYGON)
        self._runs = [np.empty(0, RUN)] * MOST_THREADS

    def draw(
        self,
        camera: Camera,
        colour: Array | None = None,
        depth: Array | None = None,
        ids: Array | None = None,
    ) -> None:
        scene, lens, polygons = self._scene, camera.intrinsics, self._polygons
        width, height, (x, y, z) = lens.width, lens.height, camera.position
        count = project_scene(
            self._parts,
            self._faces,
            scene.poses,
            scene.part_textures,
            camera.projection(),
            (float(x), float(y), float(z)),
            (width, height),
            lens.focal_length,
            polygons,
        )
        pieces, sky = pieces_for(width * height), sky_colours(camera)

        def draw_piece(piece: int) -> None:
            if len(self._runs[piece]) < width * height:  # the worst case; unused pages are free
                self._runs[piece] = np.empty(width * height, RUN)
            runs = self._runs[piece]
            runs = runs[: find_runs(polygons, count, width, height, piece, pieces, runs)]
            if colour is not None:
                paint_colour(runs, polygons, self._sheets, ATLAS.texels, sky, colour)
            if depth is not None:
                paint_depth(runs, polygons, depth)
            if ids is not None:
                paint_ids(runs, polygons, ids)

        do_together(draw_piece, pieces)
