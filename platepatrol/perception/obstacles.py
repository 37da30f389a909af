"""Finding the town's pedestrians, truck and cars by their colours, in clear weather."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from platepatrol.core.arrays import Array, Image
from platepatrol.core.optics import Intrinsics
from platepatrol.perception.boxes import Box, Detection
from platepatrol.perception.colours import CAR_BLUE, JEANS, PANEL_GREY, TRUCK_PAINT, TYRES, to_hsv
from platepatrol.perception.ground import GroundCamera
from platepatrol.perception.images import check_rgb

_NEAREST = 0.1  # metres from the camera; anything nearer still shows its top
_JEANS_HEM = 0.003  # metres above the ground
_TRUCK_SILL = 0.012
_MIN_JEANS_PIXELS = 6
_MIN_TRUCK_PIXELS = 24

_SHORTEST_JEANS = 0.1  # camera heights; a plate's pale lettering has their colour, but is lower

_COVER = 38  # the lightest grey of the cover over a pickup's bed
_FARTHEST_TYRE = 24  # camera heights
_WIDEST_TYRES = 1.5  # camera heights across the view, of all that show
_COVER_HEIGHT = 0.055  # metres; a little under the truth, which puts the truck at its back tyres
_TRUCK_SPAN = 4  # camera heights across the view, within which tyres are one truck's

_MIN_CAR_PIXELS = 24
_PANEL_FRACTION = 0.6  # of the gap between two blue pieces; the lettering takes the rest
_WIDEST_PANEL = 3.0  # times its height, at the edge of a wide lens
_WHEELS = 0.1  # of the paint's height, below it
# Of the jeans' height: the body above them, the shoes below, and an arm on either side.
_BODY, _SHOES, _ARM = 1.0, 0.1, 0.15
_HALF_SURE_HEIGHT = 0.03  # of the frame's


@dataclass(frozen=True)
class Sighting:
    """A pedestrian or a truck in a frame, and where it stands."""

    box: Box
    """Its left, top, right and bottom, in pixels."""
    ahead: float
    """Metres from the robot's centre forwards to its nearest point on the ground."""
    left: float
    """Metres from the robot's centre leftwards to that point."""
    mask: Image
    """A mask of the box, which is 255 where the thing's colours are."""


class ObstacleFinder:
    """Finds pedestrians and the truck by their colours, below the horizon and in clear weather."""

    def __init__(self, camera: GroundCamera) -> None:
        camera.check_level()
        self._camera = camera
        self._top = camera.intrinsics.height // 2
        self._bottom = int(camera.to_image(camera.ahead + _NEAREST, 0)[1])

    def find_pedestrians(self, image: Image, region: Box | None = None) -> list[Sighting]:
        """Find each pedestrian's jeans in an RGB frame, or more quickly in a `region` of it."""
        left, _, right, bottom = region or (0, 0, image.shape[1], self._bottom)
        searched = image[self._top : min(bottom, self._bottom), left:right]
        if not searched.size:
            return []
        jeans = np.zeros((len(searched), image.shape[1]), np.uint8)
        jeans[:, left:right] = JEANS.mask(to_hsv(searched))
        boxes = [b for b in _blobs(jeans, _MIN_JEANS_PIXELS) if _height(b) > _SHORTEST_JEANS * b[3]]
        return [self._sighting(box, jeans, _JEANS_HEM) for box in boxes]

    def find_truck(self, image: Image) -> Sighting | None:
        """Find the truck, cream or grey, in an RGB frame, or return None if it is not in view."""
        return self._find_cream_truck(image) or next(iter(self.find_grey_trucks(image)), None)

    def find_grey_trucks(self, image: Image) -> list[Sighting]:
        """Find trucks that are as grey as the road, by their black tyres. The nearest is first."""
        from platepatrol.perception.tyres import feet_of_tyres  # only now, as numba is slow to load

        band, camera = image[self._top : self._bottom], self._camera
        feet = feet_of_tyres(band, max(int(camera.intrinsics.focal_length / _FARTHEST_TYRE), 1))
        trucks = []
        while np.count_nonzero(feet) > 1:
            nearest, bottom = int(feet.argmax()), int(feet.max())
            span = round(_TRUCK_SPAN * bottom)
            first = max(nearest - span, 0)
            columns = first + np.flatnonzero(feet[first : nearest + span])
            feet[columns] = 0
            if len(columns) > 1:
                bottom = self._row_of_ground(band, columns, bottom)
                left, right = int(columns[0]), int(columns[-1]) + 1
                tyres = TYRES.mask(to_hsv(image[self._top : self._top + bottom, left:right]))
                ahead, to_left = camera.to_ground((left + right) / 2, self._top + bottom)
                box = left, self._top, right, self._top + bottom
                trucks.append(Sighting(box, float(ahead), float(to_left), tyres))
        return trucks

    def _row_of_ground(self, band: Image, columns: Array, bottom: int) -> int:
        """The row below the horizon on which a truck stands, whose black parts end at `bottom`.

        From close behind its tyres are hidden, and the wider black cover of its bed shows instead.
        """
        lens, height = self._camera.intrinsics, self._camera.height
        stretch = math.hypot(1, (columns.mean() - lens.width / 2) / lens.focal_length)
        width = np.count_nonzero(band[int(0.8 * bottom), columns, 1] <= _COVER) / stretch
        is_cover = width > _WIDEST_TYRES * bottom and height > _COVER_HEIGHT
        return round(bottom * height / (height - _COVER_HEIGHT)) if is_cover else bottom

    def _find_cream_truck(self, image: Image) -> Sighting | None:
        band = image[self._top : self._bottom]
        # Its paint reaches almost to the horizon, so a look at the top rows rules out most frames.
        glance = TRUCK_PAINT.mask(to_hsv(band[: len(band) // 3 + 1]))
        first, _, width, _ = cv2.boundingRect(glance)
        if not width:
            return None
        columns = np.s_[:, max(first - width // 2, 0) : first + width + width // 2]
        hsv, paint = np.empty_like(band), np.zeros(band.shape[:2], np.uint8)
        hsv[columns] = to_hsv(band[columns])
        paint[columns] = TRUCK_PAINT.mask(hsv[columns])
        boxes = _blobs(paint, _MIN_TRUCK_PIXELS)
        if not boxes:
            return None
        # There is one truck, however many pieces the trees cut it into.
        left, top = np.min(boxes, axis=0)[:2].tolist()
        right, bottom = np.max(boxes, axis=0)[2:].tolist()
        with_wheels = np.s_[top : bottom + (bottom - top) // 2 + 1, left:right]
        tyres = TYRES.mask(hsv[with_wheels])
        paint[with_wheels] |= tyres
        height = cv2.boundingRect(paint[with_wheels])[3]
        lowest_height = 0.0 if tyres.any() else _TRUCK_SILL
        return self._sighting((left, top, right, top + height), paint, lowest_height)

    def _sighting(self, box: Box, mask: Image, lowest_height: float) -> Sighting:
        left, top, right, bottom = box
        mask = mask[top:bottom, left:right]
        foot = left + np.flatnonzero(mask[-1 - len(mask) // 4 :].any(axis=0)).mean() + 0.5
        ahead, to_left = self._camera.to_ground(foot, self._top + bottom, lowest_height)
        in_frame = left, self._top + top, right, self._top + bottom
        return Sighting(in_frame, float(ahead), float(to_left), mask)


def _blobs(mask: Image, fewest_pixels: int) -> list[Box]:
    """Boxes round the patches of a mask, with near neighbours such as two legs taken as one."""
    left, top, width, height = cv2.boundingRect(mask)
    if not width:
        return []
    region = mask[top : top + height, left : left + width]
    joined = cv2.dilate(region, np.ones((3, 5), np.uint8))
    outlines, _ = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    boxes = []
    for x, y, across, down in map(cv2.boundingRect, outlines):
        patch = region[y : y + down, x : x + across]
        if cv2.countNonZero(patch) >= fewest_pixels:
            inner_x, inner_y, across, down = cv2.boundingRect(patch)
            x0, y0 = left + x + inner_x, top + y + inner_y
            boxes.append((x0, y0, x0 + across, y0 + down))
    return boxes


class HsvDetector:
    """Finds things by colour, from a level camera above their roofs. Larger ones score higher."""

    def detect(self, rgb: Image) -> list[Detection]:
        """Find the cars, pedestrians and truck in an RGB frame."""
        check_rgb(rgb)
        height, width = rgb.shape[:2]
        if height < 2:
            return []
        # Only boxes are wanted, so any lens will do that has the finder look down to the last row.
        finder = ObstacleFinder(GroundCamera(Intrinsics(width, height, height), 1.0, 0.0))
        found = [("car", _grown(box, below=_WHEELS)) for box in _cars(rgb)]
        found += [
            ("pedestrian", _grown(jeans.box, above=_BODY, below=_SHOES, beside=_ARM))
            for jeans in finder.find_pedestrians(rgb)
        ]
        if truck := finder.find_truck(rgb):
            found.append(("truck", truck.box))
        return [
            Detection(
                (max(x0, 0), max(y0, 0), min(x1, width), min(y1, height)),
                label,
                (y1 - y0) / (y1 - y0 + _HALF_SURE_HEIGHT * height),
            )
            for label, (x0, y0, x1, y1) in found
        ]


def _cars(rgb: Image) -> list[Box]:
    """Box each car. Its panel cuts its blue into pieces, which are joined again, tallest first."""
    horizon = len(rgb) // 2  # the sky above it is blue too
    hsv = to_hsv(rgb[horizon:])
    cars: list[Box] = []
    for piece in sorted(_blobs(CAR_BLUE.mask(hsv), _MIN_CAR_PIXELS), key=_height, reverse=True):
        for index, car in enumerate(cars):
            if _belong_together(car, piece, hsv):
                x0, y0, x1, y1 = zip(car, piece, strict=True)
                cars[index] = min(x0), min(y0), max(x1), max(y1)
                break
        else:
            cars.append(piece)
    return [(x0, y0 + horizon, x1, y1 + horizon) for x0, y0, x1, y1 in cars]


def _belong_together(car: Box, piece: Box, hsv: Image) -> bool:
    left, right = min(car[2], piece[2]), max(car[0], piece[0])
    if right <= left:
        return car[0] <= piece[0] and piece[2] <= car[2]
    gap = hsv[car[1] : car[3], left:right]
    is_grey = cv2.countNonZero(PANEL_GREY.mask(gap)) >= _PANEL_FRACTION * gap[..., 0].size
    return is_grey and right - left <= _WIDEST_PANEL * _height(car)


def _height(box: Box) -> int:
    return box[3] - box[1]


def _grown(box: Box, *, above: float = 0, below: float = 0, beside: float = 0) -> Box:
    x0, y0, x1, y1 = box
    up, down, out = (round(fraction * _height(box)) for fraction in (above, below, beside))
    return x0 - out, y0 - up, x1 + out, y1 + down
