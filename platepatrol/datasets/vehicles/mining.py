"""Hard negatives: the windows that a model takes for vehicles where there are none."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from platepatrol.core.arrays import Image
from platepatrol.perception.detection.interface import overlaps
from platepatrol.perception.obstacles import Box
from platepatrol.perception.vehicles import SearchArea, VehicleModel
from platepatrol.perception.vehicles.cells import CELL
from platepatrol.perception.vehicles.features import PATCH

_MAX_OVERLAP = 0.3  # with a vehicle; more is a near miss, which should not be taught as wrong
_PER_AREA = 2  # from one frame, as the rest are mostly their neighbours
_MOSAIC_ROWS, _MOSAIC_COLUMNS = 3, 6
_MOSAIC_AREAS = tuple(SearchArea(0, 1, size / _MOSAIC_ROWS) for size in (0.75, 1.0, 1.5))


@dataclass(frozen=True)
class Backdrop:
    image: Image
    areas: Sequence[SearchArea]
    vehicles: Sequence[Box] = ()


def mosaics(non_vehicles: Image) -> Iterator[Backdrop]:
    """Patches side by side, where windows meet them at new places and sizes."""
    tiles = _MOSAIC_ROWS * _MOSAIC_COLUMNS
    # Far apart in the files, so that neighbours differ as the parts of a frame do.
    sheets = -(-len(non_vehicles) // tiles)
    for sheet in range(sheets):
        chosen = np.resize(
            non_vehicles[sheet::sheets], (_MOSAIC_ROWS, _MOSAIC_COLUMNS, PATCH, PATCH, 3)
        )
        yield Backdrop(chosen.swapaxes(1, 2).reshape(_MOSAIC_ROWS * PATCH, -1, 3), _MOSAIC_AREAS)


def mine(model: VehicleModel, backdrops: Iterable[Backdrop], most: int) -> tuple[Image, int]:
    """The worst false alarms as patches, and the number of all of them."""
    worst: list[tuple[float, int, Image]] = []
    alarms, order = 0, count()
    for backdrop in backdrops:
        for area in backdrop.areas:
            if (cut := area.cut(backdrop.image)) is None:
                continue
            image, boxes = cut
            decisions = model.decisions(image, area.stride).ravel()
            decisions[(overlaps(boxes, backdrop.vehicles) > _MAX_OVERLAP).any(axis=1)] = 0
            false = np.flatnonzero(decisions > 0)
            alarms += len(false)
            for index in false[decisions[false].argsort()[-_PER_AREA:]]:
                top, left = np.multiply(divmod(index, boxes.shape[1]), area.stride * CELL)
                patch = image[top : top + PATCH, left : left + PATCH].copy()
                heapq.heappush(worst, (decisions[index], next(order), patch))
                if len(worst) > most:
                    heapq.heappop(worst)
    return np.array([patch for *_, patch in worst], np.uint8).reshape(-1, PATCH, PATCH, 3), alarms
