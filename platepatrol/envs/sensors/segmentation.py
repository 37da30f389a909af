"""The class of what each pixel shows. It is ground truth, and has no noise."""

import numpy as np
from gymnasium import spaces

from platepatrol.core.arrays import Array
from platepatrol.core.jit import jit_inline, jit_nogil
from platepatrol.core.optics import Camera
from platepatrol.core.tiles import SAMPLES
from platepatrol.envs.engine.graphics import Graphics
from platepatrol.envs.engine.model import Model
from platepatrol.envs.engine.render.threads import do_in_bands
from platepatrol.envs.sensors import Sensor
from platepatrol.envs.sensors.context import SensorContext

CLASSES = (
    *("sky", "ground", "road", "wall", "tree", "car", "panel", "pedestrian", "truck"),
    *("cone", "pole", "sign", "light", "hills", "cube", "steve", "sydney"),
)
"""The classes of the shipped worlds. `road` includes its white lines, and `ground` is the rest."""

_GROUND, _ROAD = CLASSES.index("ground"), CLASSES.index("road")


class Segmentation(Sensor):
    """Each pixel's class, as an index into the environment's `classes`."""

    name = "segmentation"

    def space(self, model: Model) -> spaces.Box:
        lens = model.intrinsics
        return spaces.Box(0, len(classes_in(model)) - 1, (lens.height, lens.width), np.uint8)

    def read(self, context: SensorContext) -> Array:
        return classes_seen(context.graphics, context.camera())


def classes_in(model: Model) -> tuple[str, ...]:
    """`CLASSES`, and then any other labels that a model's entities have, in alphabetical order."""
    return (*CLASSES, *sorted({entity.label for entity in model.entities} - set(CLASSES)))


def classes_seen(graphics: Graphics, camera: Camera) -> Array:
    """The class of each pixel of a camera's picture."""
    depth, ids = np.empty(camera.shape, np.float32), np.empty(camera.shape, np.int32)
    graphics.renderer.draw(camera, None, depth, ids)
    names, terrain = graphics.model.derived(classes_in), graphics.model.terrain
    table = np.array(
        [names.index(o.label) if o.label in names else 0 for o in graphics.scene.objects], np.uint8
    )
    classes, rays, road = np.empty(camera.shape, np.uint8), camera.rays()[:2], terrain.painted_road
    rays[:, 3] += terrain.half_size

    def classify(band: slice) -> None:
        _look_up(ids[band], table, classes[band])
        if road:
            to_samples = (rays * SAMPLES / road.side).astype(np.float32)
            _mark_road(classes[band], depth[band], band.start, to_samples, road.squares, road.masks)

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
