"""The whole course from the air, with marks and numbers on it."""

import math
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from platepatrol.core.arrays import Colour, Image
from platepatrol.core.drawing import BACKGROUND, text_width, write
from platepatrol.core.geometry import Point, Pose
from platepatrol.core.optics import Camera, Intrinsics

_FAR_PIXELS = 10_000


class AerialView:
    """A square picture of a course that reaches `half_size` metres east and north."""

    def __init__(self, half_size: Point, side: int) -> None:
        reach = max(half_size)
        lens = Intrinsics.from_field_of_view(side, side, math.radians(31))
        self.camera = Camera.looking_at(
            lens, (0.0, -2.0 * reach, 3.75 * reach), (0.0, -0.02 * reach, 0.0)
        )

    def pixels(self, points: Iterable[Point], height: float = 0.0) -> list[list[int]]:
        """Where in the picture some points at one height are."""
        places = np.array([(x, y, height) for x, y in points]).reshape(-1, 3)
        # A point far off the course would overflow OpenCV's coordinates.
        pixels = np.nan_to_num(self.camera.project(places)).clip(-_FAR_PIXELS, _FAR_PIXELS)
        return list(np.rint(pixels).astype(int).tolist())

    def add_badges(
        self, image: Image, badges: Sequence[tuple[Point, str, Colour]], size: int
    ) -> None:
        """Write short labels on dark discs, in letters so many pixels high."""
        places = self.pixels([place for place, _, _ in badges], 0.05)
        for (_, label, colour), (x, y) in zip(badges, places, strict=True):
            cv2.circle(image, (x, y), round(0.68 * size), BACKGROUND, -1, cv2.LINE_AA)
            corner = x - text_width(label, size) / 2, y - size / 2
            write(image, label, corner, size, colour)

    def arrow(self, image: Image, tail: Pose, length: float, colour: Colour) -> None:
        ends = self.pixels([tail[:2], tail.point_at(length)])
        cv2.arrowedLine(image, ends[0], ends[1], colour, 5, cv2.LINE_AA, tipLength=0.35)
