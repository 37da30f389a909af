"""Detecting the town's cars, pedestrians and truck by their colour masks."""

import cv2

from platepatrol.core.arrays import Image
from platepatrol.core.optics import Intrinsics
from platepatrol.perception.boxes import Box, Detection
from platepatrol.perception.colours import CAR_BLUE, PANEL_GREY, to_hsv
from platepatrol.perception.ground import GroundCamera
from platepatrol.perception.images import check_rgb
from platepatrol.perception.obstacles import ObstacleFinder, blobs

_MIN_CAR_PIXELS = 24
_PANEL_SHARE = 0.6  # of the gap between two blue pieces; the lettering takes the rest
_WIDEST_PANEL = 3.0  # times its height, at the edge of a wide lens
_WHEELS = 0.1  # of the paint's height, below it
# Of the jeans' height: the body above them, the shoes below, and an arm on either side.
_BODY, _SHOES, _ARM = 1.0, 0.1, 0.15
_HALF_SURE_HEIGHT = 0.03  # of the frame's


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
    for piece in sorted(blobs(CAR_BLUE.mask(hsv), _MIN_CAR_PIXELS), key=_height, reverse=True):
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
    is_grey = cv2.countNonZero(PANEL_GREY.mask(gap)) >= _PANEL_SHARE * gap[..., 0].size
    return is_grey and right - left <= _WIDEST_PANEL * _height(car)


def _height(box: Box) -> int:
    return box[3] - box[1]


def _grown(box: Box, *, above: float = 0, below: float = 0, beside: float = 0) -> Box:
    x0, y0, x1, y1 = box
    up, down, out = (round(share * _height(box)) for share in (above, below, beside))
    return x0 - out, y0 - up, x1 + out, y1 + down
