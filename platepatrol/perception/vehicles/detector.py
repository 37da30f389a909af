"""The sliding-window search, and the heat map that turns its windows into one box a vehicle."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from platepatrol import assets
from platepatrol.core.arrays import Array, Image
from platepatrol.core.errors import InputError
from platepatrol.perception.boxes import Box, Detection, box_iou
from platepatrol.perception.colours import to_grey
from platepatrol.perception.images import check_rgb
from platepatrol.perception.vehicles.features import PATCH, resized
from platepatrol.perception.vehicles.model import SearchArea, VehicleModel
from platepatrol.support.parallel import usable_cores

_BLUR = 1.0  # in the map's pixels; enough to melt the steps that windows' edges leave
_OUTLINE = 0.3  # windows spill over a vehicle, which ends at about this fraction of its peak
_RISE = 1.25  # from one level to the next, when looking for a dip between two vehicles
_OWN_PEAK = 1.5  # times the dip's heat, for each side of it to be a vehicle
_WELL_COVERED = 4.0  # times the threshold; under fewer windows than that, a dip is only chance

MEMORY = 8  # frames over which a video's heat is averaged
MAX_ASPECT = 8  # a frame's width over its height, on which alone the work depends

# A faint vehicle has many windows just under zero, and a false alarm has few, so those vote too.
_LEEWAY = 0.25
_HEAT_PIXELS_PER_WINDOW = 12  # down the smallest window: a little finer than its stride
_WARM = 1 / MEMORY  # of the threshold: the least that a vehicle's first frame leaves

_TEMPLATE_HEIGHT = 32  # pixels that a box is shrunk to, so that any size costs the same
_REACH = 0.75  # of the box's width and height: the most that it can move in a frame
_MIN_LIKENESS = 0.5  # a correlation below this is something else, as after a cut


@dataclass(frozen=True)
class HeatMap:
    """The summed weight of the windows over each place in a frame, at a low resolution."""

    heat: Array
    frame_size: tuple[int, int]

    @classmethod
    def of(cls, votes: Array, frame_size: tuple[int, int], rows: int) -> "HeatMap":
        """Make a map of so many rows, in which each vote (x0, y0, x1, y1, weight) warms its box."""
        width, height = frame_size
        columns = max(round(rows * width / height), 1)
        limits = np.array([columns, rows] * 2)
        boxes = np.rint(votes[:, :4] * limits / (frame_size * 2))
        x0, y0, x1, y1 = boxes.clip(0, limits).astype(int).T
        # Only the corners are marked, and summing down and across fills the boxes in.
        marks = np.zeros((rows + 1, columns + 1))
        for y, x, sign in ((y0, x0, 1), (y0, x1, -1), (y1, x0, -1), (y1, x1, 1)):
            np.add.at(marks, (y, x), sign * votes[:, 4])
        heat = cv2.integral(marks)[1:-1, 1:-1].astype(np.float32)
        return cls(cv2.GaussianBlur(heat, (5, 5), _BLUR), frame_size)

    def boxes(self, threshold: float) -> list[tuple[Box, float]]:
        """Each vehicle's box in the frame's pixels, with its peak heat. The hottest comes first."""
        scale = np.divide(self.frame_size, self.heat.shape[::-1])
        found = []
        for blob in _Blob(self.heat, 0, 0).above(_OUTLINE * threshold):
            for part in blob.parts(_OUTLINE * threshold, threshold):
                x, y, across, down = cv2.boundingRect(_mask(part.heat, _OUTLINE * part.peak))
                start = np.array([part.left + x, part.top + y])
                corners = np.array([start, start + np.array([across, down])]) * scale
                x0, y0, x1, y1 = np.rint(corners).astype(int).ravel().tolist()
                if x0 < x1 and y0 < y1:  # a tiny frame has fewer pixels than its map
                    found.append(((x0, y0, x1, y1), part.peak))
        return sorted(found, key=lambda pair: -pair[1])


@dataclass(frozen=True)
class _Blob:
    heat: Array  # of its bounding box, and zero outside its contour
    left: int
    top: int

    @property
    def peak(self) -> float:
        return float(self.heat.max())

    def contours(self, level: float) -> Sequence[Array]:
        mask = _mask(self.heat, level)
        return cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]

    def above(self, level: float) -> Iterator["_Blob"]:
        for contour in self.contours(level):
            x, y, across, down = cv2.boundingRect(contour)
            inside = np.zeros((down, across), np.uint8)
            cv2.drawContours(inside, [contour], 0, 1, cv2.FILLED, offset=(-x, -y))
            heat = self.heat[y : y + down, x : x + across] * inside
            yield _Blob(heat, self.left + x, self.top + y)

    def parts(self, level: float, threshold: float) -> list["_Blob"]:
        """The vehicles in this blob: itself, several, or none if it never reaches the threshold."""
        peak = self.peak
        may_split = peak >= _WELL_COVERED * threshold
        while may_split and peak >= (least := max(threshold, _OWN_PEAK * level * _RISE)):
            level *= _RISE
            if len(self.contours(level)) < 2:  # as is usual, and much quicker to see
                continue
            hills = [hill for hill in self.above(level) if hill.peak >= least]
            if len(hills) > 1:
                return [part for hill in hills for part in hill.parts(level, threshold)]
        return [self] if peak >= threshold else []


def _mask(heat: Array, level: float) -> Array:
    return (heat >= level).view(np.uint8)


class HogDetector:
    """Finds vehicles by sliding windows, HOG features and a linear SVM.

    By default it has the shipped model of the town's cars, and a thread for each core.
    """

    def __init__(self, model: VehicleModel | None = None, *, threads: int | None = None) -> None:
        self.model = model or VehicleModel.load(assets.VEHICLE_MODEL)
        self._threads = threads or usable_cores()

    def detect(self, rgb: Image) -> list[Detection]:
        """Find the vehicles in one RGB frame, surest first."""
        return self.detections(self.heat_map(self.votes(rgb), rgb))

    def for_video(self) -> "HogVideoDetector":
        """Make a detector for the frames of one video, which averages their heat maps."""
        return HogVideoDetector(self)

    def decision(self, rgb: Image) -> float:
        """The SVM's value for a whole image of any size. Above zero, it shows one vehicle."""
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
        """Add up the votes from a frame into its heat map."""
        rows = round(_HEAT_PIXELS_PER_WINDOW / min(area.window for area in self.model.areas))
        return HeatMap.of(votes, (rgb.shape[1], rgb.shape[0]), rows)

    def detections(self, heat_map: HeatMap) -> list[Detection]:
        """The vehicles in a heat map. One whose peak is at the threshold scores a half."""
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


class HogVideoDetector:
    """Averages the heat of a video's last frames, which a passing false alarm cannot survive.

    A plain average would trail a moving vehicle, so old votes move with what they covered.
    """

    def __init__(self, detector: HogDetector) -> None:
        self._detector = detector
        self._history: deque[Array] = deque(maxlen=MEMORY)
        self._grey: Image = np.empty((0, 0), np.uint8)
        self._warm: list[Box] = []

    def detect(self, rgb: Image) -> list[Detection]:
        """Find the vehicles in the video's next RGB frame."""
        fresh = self._detector.votes(rgb)
        grey = to_grey(rgb)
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
        moves = np.tile([_box_motion(box, self._grey, grey) for box in self._warm], 2)
        for votes in self._history:
            ious = box_iou(votes[:, :4], self._warm)
            votes[:, :4] += moves[ious.argmax(axis=1)] * ious.any(axis=1, keepdims=True)


def _box_motion(box: Box, before: Image, after: Image) -> tuple[float, float]:
    """How many pixels across and down a box's contents moved between two grey frames, or 0."""
    x0, y0, x1, y1 = box
    across, down = round(_REACH * (x1 - x0)), round(_REACH * (y1 - y0))
    left, top = max(x0 - across, 0), max(y0 - down, 0)
    surroundings = np.s_[top : y1 + down, left : x1 + across]
    size = np.array(before[surroundings].shape[::-1])
    small = np.maximum(size * min(_TEMPLATE_HEIGHT / (y1 - y0), 1), 1).astype(int)
    old, new = (resized(frame[surroundings], *small.tolist()) for frame in (before, after))
    # The middle alone, since the rim shows ground that moves another way.
    middle = (np.array([[7, 1], [1, 7]]) @ [[x0, y0], [x1, y1]] / 8 - (left, top)) * small / size
    (u0, v0), (u1, v1) = middle.round().astype(int)
    template = old[v0:v1, u0:u1]
    if template.size == 0 or template.min() == template.max():
        return 0.0, 0.0
    _, likeness, _, (u, v) = cv2.minMaxLoc(cv2.matchTemplate(new, template, cv2.TM_CCOEFF_NORMED))
    if likeness < _MIN_LIKENESS:
        return 0.0, 0.0
    return float((u - u0) * size[0] / small[0]), float((v - v0) * size[1] / small[1])
