"""The sliding-window search, for single frames and for video."""

from collections import deque
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import cv2
import numpy as np

from platepatrol import assets
from platepatrol.core.arrays import Array, Image
from platepatrol.core.errors import InputError
from platepatrol.perception.detection.interface import Detection, overlaps
from platepatrol.perception.images import check_rgb
from platepatrol.perception.obstacles import Box
from platepatrol.perception.vehicles.features import PATCH, resized
from platepatrol.perception.vehicles.heat import HeatMap
from platepatrol.perception.vehicles.model import VehicleModel
from platepatrol.perception.vehicles.motion import movement
from platepatrol.perception.vehicles.search import SearchArea
from platepatrol.support.parallel import usable_cores

MEMORY = 8
"""Frames over which a video's heat is averaged."""
MAX_ASPECT = 8
"""A frame's width over its height, on which alone the work depends."""

# A faint vehicle has many windows just under zero, and a false alarm has few, so those vote too.
_LEEWAY = 0.25
_HEAT_PIXELS_PER_WINDOW = 12  # down the smallest window: a little finer than its stride
_WARM = 1 / MEMORY  # of the threshold: the least that a vehicle's first frame leaves


class HogDetector:
    """With the town's model unless given another, and a thread for each core unless told."""

    def __init__(self, model: VehicleModel | None = None, *, threads: int | None = None) -> None:
        self.model = model or VehicleModel.load(assets.VEHICLE_MODEL)
        self._threads = threads or usable_cores()

    def detect(self, rgb: Image) -> list[Detection]:
        return self.detections(self.heat_map(self.votes(rgb), rgb))

    def for_video(self) -> "HogWatcher":
        return HogWatcher(self)

    def decision(self, rgb: Image) -> float:
        """Above zero if the whole image, of any size, shows one vehicle."""
        check_rgb(rgb)
        return float(self.model.decisions(resized(rgb, PATCH, PATCH))[0, 0])

    def votes(self, rgb: Image) -> Array:
        """The windows that the SVM favours, as rows of x0, y0, x1, y1 and weight."""
        check_rgb(rgb)
        if rgb.shape[1] > MAX_ASPECT * rgb.shape[0]:
            raise InputError(f"The frame is over {MAX_ASPECT} times as wide as high. Crop it.")
        # A pool that ends with the call leaves no threads behind to hang a fork.
        with ThreadPoolExecutor(self._threads) as pool:
            return np.vstack(list(pool.map(partial(self._search, rgb), self.model.areas)))

    def heat_map(self, votes: Array, rgb: Image) -> HeatMap:
        rows = round(_HEAT_PIXELS_PER_WINDOW / min(area.window for area in self.model.areas))
        return HeatMap.of(votes, (rgb.shape[1], rgb.shape[0]), rows)

    def detections(self, heat_map: HeatMap) -> list[Detection]:
        """A score of a half is at the threshold."""
        threshold = self.model.threshold
        return [
            Detection(box, self.model.label, peak / (peak + threshold))
            for box, peak in heat_map.boxes(threshold)
        ]

    def _search(self, rgb: Image, area: SearchArea) -> Array:
        if (cut := area.cut(rgb)) is None:
            return np.empty((0, 5))
        image, boxes = cut
        weights = self.model.decisions(image, area.stride) + _LEEWAY
        # A window stands in for those that the stride skips, so one threshold suits any stride.
        return np.column_stack([boxes[weights > 0], weights[weights > 0] * area.stride**2])


class HogWatcher:
    """Averages the heat of a video's last frames, which a passing false alarm cannot survive.

    A plain average would trail a moving vehicle, so old votes move with what they covered.
    """

    def __init__(self, detector: HogDetector) -> None:
        self._detector = detector
        self._history: deque[Array] = deque(maxlen=MEMORY)
        self._grey: Image = np.empty((0, 0), np.uint8)
        self._warm: list[Box] = []

    def detect(self, rgb: Image) -> list[Detection]:
        fresh = self._detector.votes(rgb)
        grey = np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.uint8)
        if grey.shape != self._grey.shape:
            self._history.clear()
        elif self._warm:
            self._carry_votes(grey)
        self._history.append(fresh)
        votes = np.vstack(self._history) / (1, 1, 1, 1, len(self._history))
        heat_map = self._detector.heat_map(votes, rgb)
        self._grey = grey
        self._warm = [box for box, _ in heat_map.boxes(_WARM * self._detector.model.threshold)]
        return self._detector.detections(heat_map)

    def _carry_votes(self, grey: Image) -> None:
        moves = np.tile([movement(box, self._grey, grey) for box in self._warm], 2)
        for votes in self._history:
            shares = overlaps(votes[:, :4], self._warm)
            votes[:, :4] += moves[shares.argmax(axis=1)] * shares.any(axis=1, keepdims=True)
