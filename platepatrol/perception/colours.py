"""Finding things by their colour: conversions, masks, and the town's ranges in clear weather."""

from dataclasses import dataclass

import cv2
import numpy as np
from cv2.typing import MatLike

from platepatrol.core.arrays import Image


def to_hsv(image: Image) -> Image:
    """Convert an RGB image to HSV, on OpenCV's scales."""
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2HSV), np.uint8)


def to_grey(image: Image) -> Image:
    """Convert an RGB image to its brightness."""
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)


def opening(mask: MatLike, height: int, width: int) -> Image:
    """The parts of a mask into which a rectangle of that many pixels fits."""
    return np.asarray(cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((height, width), np.uint8)))


@dataclass(frozen=True)
class HsvRange:
    """A range of colours in HSV. Both ends of each of its three parts are included."""

    hue: tuple[int, int] = (0, 179)
    """The lowest and highest hue, from 0 to 179."""
    saturation: tuple[int, int] = (0, 255)
    """The lowest and highest saturation, from 0 to 255."""
    value: tuple[int, int] = (0, 255)
    """The lowest and highest brightness, from 0 to 255."""

    def mask(self, hsv: Image) -> Image:
        """A mask that is 255 where an HSV image lies in this range, and 0 elsewhere."""
        lowest, highest = zip(self.hue, self.saturation, self.value, strict=True)
        return np.asarray(cv2.inRange(hsv, lowest, highest), np.uint8)


CAR_BLUE = HsvRange(hue=(117, 124), saturation=(95, 255), value=(60, 255))
PANEL_GREY = HsvRange(saturation=(0, 50), value=(70, 255))
ROAD = HsvRange(saturation=(0, 30), value=(70, 91))
MARKER_LINE = HsvRange(saturation=(0, 50), value=(92, 140))
JEANS = HsvRange(hue=(98, 112), saturation=(90, 255), value=(42, 255))
TRUCK_PAINT = HsvRange(hue=(17, 29), saturation=(38, 70), value=(160, 255))
TYRES = HsvRange(value=(0, 28))
