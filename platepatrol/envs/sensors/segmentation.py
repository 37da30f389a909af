"""The class of what each pixel shows. It is ground truth, and has no noise."""

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.jit import jit_inline, jit_nogil
from platepatrol.core.tiles import SAMPLES, TILE_SIZE
from platepatrol.envs.engine.render.threads import do_in_bands
from platepatrol.envs.vantage import Vantage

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
    classes, rays = np.empty(camera.shape, np.uint8), camera.rays()[:2]
    rays[:, 3] += track.grid.half_size if track else 0
    to_samples = (rays * SAMPLES / TILE_SIZE).astype(np.float32)

    def classify(band: slice) -> None:
        _look_up(ids[band], table, classes[band])
        if track:
            road = track.paving_with_lines
            _mark_road(
                classes[band], depth[band], band.start, to_samples, road.shapes, road.samples
            )

    do_in_bands(classify, camera.shape)
    return classes


@jit_nogil
def _look_up(ids: Array, table: Array, classes: Array) -> None:
    for row in range(len(ids)):
        for column in range(ids.shape[1]):
            classes[row, column] = table[np.uint32(ids[row, column])]


@jit_nogil
def _mark_road(
    classes: Array, depth: Array, top: int, rays: Array, shapes: Array, paving: Array
) -> None:
    easts, norths = np.empty(classes.shape[1], np.uint32), np.empty(classes.shape[1], np.uint32)
    side = np.uint32(SAMPLES)
    for y in range(len(classes)):
        _place_along(rays[0], top + y, depth[y], len(shapes) * SAMPLES, easts)
        _place_along(rays[1], top + y, depth[y], shapes.shape[1] * SAMPLES, norths)
        row = classes[y]
        for x in range(len(row)):
            if row[x] == _GROUND:
                shape = np.uint32(shapes[easts[x] // side, norths[x] // side])
                if paving[shape, ~norths[x] % side, easts[x] % side]:  # north is the top row
                    row[x] = _ROAD


@jit_inline
def _place_along(ray: Array, y: int, depths: Array, count: int, places: Array) -> None:
    """For each pixel of a row, which of so many samples it shows along one of the world's axes."""
    first, last = ray[1] * np.float32(y) + ray[2], np.float32(count - 1)
    for x in range(len(places)):
        place = (ray[0] * np.float32(np.int32(x)) + first) * depths[x] + ray[3]
        place = place if place < last else last
        places[x] = np.int32(place if place > 0 else np.float32(0))
