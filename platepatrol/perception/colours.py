"""Colour masks."""

from dataclasses import dataclass

import cv2
import numpy as np

from platepatrol.core.arrays import Image

"""RGB, (height, width, 3), unless it is said to be HSV or a mask of 0 and 255."""


def to_hsv(image: Image) -> Image:
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2HSV), np.uint8)


@dataclass(frozen=True)
class HsvRange:
    """On OpenCV's scales: hue to 179, saturation and value to 255. Both ends are included."""

    hue: tuple[int, int] = (0, 179)
    saturation: tuple[int, int] = (0, 255)
    value: tuple[int, int] = (0, 255)

    def mask(self, hsv: Image) -> Image:
        lowest, highest = zip(self.hue, self.saturation, self.value, strict=True)
        return np.asarray(cv2.inRange(hsv, lowest, highest), np.uint8)


CAR_BLUE = HsvRange(hue=(117, 124), saturation=(95, 255), value=(60, 255))
PANEL_GREY = HsvRange(saturation=(0, 50), value=(70, 255))
ROAD = HsvRange(saturation=(0, 30), value=(70, 91))
MARKER_LINE = HsvRange(saturation=(0, 50), value=(92, 140))
JEANS = HsvRange(hue=(100, 112), saturation=(140, 255), value=(80, 255))
TRUCK_PAINT = HsvRange(hue=(17, 29), saturation=(38, 70), value=(160, 255))
TYRES = HsvRange(value=(0, 28))
