"""The class of what each pixel shows. It is ground truth, and has no noise."""

import numpy as np

from platepatrol.compiled import Array, kernel
from platepatrol.envs.vantage import Vantage
from platepatrol.tiles import SAMPLES, TILE_SIZE

CLASSES = (
    *("sky", "ground", "road", "wall", "tree", "car", "panel", "pedestrian", "truck"),
    *("cone", "pole", "sign", "light", "hills", "cube", "steve", "sydney"),
)
"""`road` includes its white lines, and `ground` is the rest."""

_GROUND, _ROAD = CLASSES.index("ground"), CLASSES.index("road")


def classes_seen(vantage: Vantage) -> Array:
    camera, track = vantage.camera, vantage.track
    depth, ids = np.empty(camera.shape, np.float32), np.empty(camera.shape, np.int32)
    vantage.renderer.draw(camera, None, depth, ids)
    kinds = [name.split()[0].lower() for name in vantage.scene.names]
    table = np.array([CLASSES.index(kind) if kind in CLASSES else 0 for kind in kinds], np.uint8)
    classes = np.empty(camera.shape, np.uint8)
    _look_up(ids, table, classes)
    if track:
        to_samples = camera.rays()[:2]
        to_samples[:, 3] += track.grid.half_size
        road = track.paving_with_lines
        _mark_road(classes, depth, to_samples * SAMPLES / TILE_SIZE, road.shapes, road.samples)
    return classes


@kernel
def _look_up(ids: Array, table: Array, classes: Array) -> None:
    for row in range(len(ids)):
        for column in range(ids.shape[1]):
            classes[row, column] = table[np.uint32(ids[row, column])]


@kernel
def _mark_road(classes: Array, depth: Array, rays: Array, shapes: Array, paving: Array) -> None:
    last_east, last_north = len(shapes) * SAMPLES - 1, shapes.shape[1] * SAMPLES - 1
    for y in range(len(classes)):
        for x in range(classes.shape[1]):
            if classes[y, x] == _GROUND:
                east = (rays[0, 0] * x + rays[0, 1] * y + rays[0, 2]) * depth[y, x] + rays[0, 3]
                north = (rays[1, 0] * x + rays[1, 1] * y + rays[1, 2]) * depth[y, x] + rays[1, 3]
                across, up = min(max(int(east), 0), last_east), min(max(int(north), 0), last_north)
                shape = shapes[across // SAMPLES, up // SAMPLES]
                if paving[shape, SAMPLES - 1 - up % SAMPLES, across % SAMPLES]:
                    classes[y, x] = _ROAD
