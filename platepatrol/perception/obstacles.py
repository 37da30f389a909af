"""Finding pedestrians and the truck by their colours."""

from dataclasses import dataclass

import cv2
import numpy as np

from platepatrol.core.arrays import Image
from platepatrol.perception.boxes import Box
from platepatrol.perception.colours import JEANS, TRUCK_PAINT, TYRES, to_hsv
from platepatrol.perception.ground import GroundCamera

_NEAREST = 0.1  # metres from the camera; anything nearer still shows its top
_JEANS_HEM = 0.003  # metres above the ground
_TRUCK_SILL = 0.012
_MIN_JEANS_PIXELS = 6
_MIN_TRUCK_PIXELS = 24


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
        return [self._sighting(box, jeans, _JEANS_HEM) for box in blobs(jeans, _MIN_JEANS_PIXELS)]

    def find_truck(self, image: Image) -> Sighting | None:
        """Find the truck in an RGB frame, or return None if it is not in view."""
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
        boxes = blobs(paint, _MIN_TRUCK_PIXELS)
        if not boxes:
            return None
        # There is one truck, however many pieces the trees cut it into.
        left, top = np.min(boxes, axis=0)[:2].tolist()
        right, bottom = np.max(boxes, axis=0)[2:].tolist()
        with_wheels = np.s_[top : bottom + (bottom - top) // 2 + 1, left:right]
        tyres = TYRES.mask(hsv[with_wheels])
        paint[with_wheels] |= tyres
        height = cv2.boundingRect(paint[with_wheels])[3]
        return self._sighting(
            (left, top, right, top + height), paint, 0.0 if tyres.any() else _TRUCK_SILL
        )

    def _sighting(self, box: Box, mask: Image, lowest_height: float) -> Sighting:
        left, top, right, bottom = box
        mask = mask[top:bottom, left:right]
        foot = left + np.flatnonzero(mask[-1 - len(mask) // 4 :].any(axis=0)).mean() + 0.5
        ahead, to_left = self._camera.to_ground(foot, self._top + bottom, lowest_height)
        return Sighting(
            (left, self._top + top, right, self._top + bottom), float(ahead), float(to_left), mask
        )


def blobs(mask: Image, fewest_pixels: int) -> list[Box]:
    """Boxes round the patches of a mask, with near neighbours such as two legs taken as one."""
    left, top, width, height = cv2.boundingRect(mask)
    if not width:
        return []
    region = mask[top : top + height, left : left + width]
    outlines, _ = cv2.findContours(
        cv2.dilate(region, np.ones((3, 5), np.uint8)), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    boxes = []
    for x, y, across, down in map(cv2.boundingRect, outlines):
        patch = region[y : y + down, x : x + across]
        if cv2.countNonZero(patch) >= fewest_pixels:
            inner_x, inner_y, across, down = cv2.boundingRect(patch)
            x0, y0 = left + x + inner_x, top + y + inner_y
            boxes.append((x0, y0, x0 + across, y0 + down))
    return boxes
