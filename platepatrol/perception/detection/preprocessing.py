"""Cleaning a frame up before any detector sees it."""

from dataclasses import dataclass

import cv2
import numpy as np

from platepatrol.core.arrays import Image
from platepatrol.core.errors import InputError
from platepatrol.perception.images import check_rgb

MAX_MEDIAN = 31


@dataclass(frozen=True)
class Preprocessing:
    equalise: bool = False
    """Spread the brightness over its whole range."""
    median: int = 1
    """The median filter's side in pixels; 1 does nothing."""

    def __post_init__(self) -> None:
        if self.median not in range(1, MAX_MEDIAN + 1, 2):
            raise InputError(
                f"A median filter cannot be {self.median} pixels wide. "
                f"Give an odd number up to {MAX_MEDIAN}, such as 3."
            )

    def __call__(self, rgb: Image) -> Image:
        check_rgb(rgb)
        if self.median > 1:  # first, because equalising would strengthen the noise
            rgb = np.asarray(cv2.medianBlur(rgb, self.median), np.uint8)
        if self.equalise:
            # Of HSV's value alone, which leaves the hue and saturation that masks go by.
            hue, saturation, value = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV_FULL))
            hsv = cv2.merge([hue, saturation, cv2.equalizeHist(value)])
            rgb = np.asarray(cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB_FULL), np.uint8)
        return rgb
