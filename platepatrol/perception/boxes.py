"""Bounding boxes: what a detector finds, how much two overlap, and drawing them on a frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from platepatrol.core.arrays import Floats, Image
from platepatrol.core.drawing import BACKGROUND, text_width, write

Box = tuple[int, int, int, int]
"""A box in whole pixels: left, top, right and bottom, with the far edges left out."""

COLOURS = {
    "car": (255, 214, 10),
    "pedestrian": (255, 90, 200),
    "truck": (255, 120, 90),
    "cone": (0, 210, 255),
    "stop_sign": (255, 255, 255),
    "red_light": (255, 60, 60),
    "amber_light": (255, 170, 0),
    "green_light": (60, 255, 140),
}
"""The colour in which each class's boxes are drawn."""


@dataclass(frozen=True)
class Detection:
    """One object that a detector found in a frame, or one that is truly there."""

    box: tuple[float, float, float, float]
    """The box's left, top, right and bottom, in pixels from the frame's top left corner."""
    label: str
    """The object's class, such as "car"."""
    score: float = 1.0
    """A score from 0 to 1, which ranks one detector's findings and is not a probability."""

    @property
    def pixels(self) -> Box:
        """The box, rounded to whole pixels."""
        left, top, right, bottom = map(round, self.box)
        return left, top, right, bottom


def box_iou(first: ArrayLike, second: ArrayLike) -> Floats:
    """The intersection over union of each pair of boxes, with a row for each of `first`."""
    left, top, right, bottom = np.asarray(first, np.float64).reshape(-1, 4).T[..., None]
    x0, y0, x1, y1 = np.asarray(second, np.float64).reshape(-1, 4).T
    shared = np.maximum(np.minimum(right, x1) - np.maximum(left, x0), 0)
    shared *= np.maximum(np.minimum(bottom, y1) - np.maximum(top, y0), 0)
    union = (right - left) * (bottom - top) + (x1 - x0) * (y1 - y0) - shared
    return np.asarray(shared / np.maximum(union, 1e-12))


def draw_detections(rgb: Image, found: Sequence[Detection] | dict[int, Detection]) -> Image:
    """A copy of the frame with each box, its label, and its identity or else its score."""
    if isinstance(found, dict):
        captions = [(d, f"{d.label} #{identity}") for identity, d in found.items()]
    else:
        captions = [(d, f"{d.label} {d.score:.2f}") for d in found]
    picture = rgb.copy()
    size = max(len(rgb) // 40, 11)
    taken: list[tuple[int, int, int, int]] = []
    for detection, caption in captions:
        left, top, right, bottom = detection.pixels
        colour = COLOURS.get(detection.label, COLOURS["car"])
        cv2.rectangle(picture, (left, top), (right - 1, bottom - 1), colour, max(size // 8, 1))
        width, height = text_width(caption, size) + 6, size + 4
        x, y = max(min(left, rgb.shape[1] - width), 0), max(top - height - 1, 0)
        # Distant things crowd along the horizon, so a caption climbs clear of the others.
        while y >= height and box_iou((x, y, x + width, y + height), taken).any():
            y -= height
        taken.append((x, y, x + width, y + height))
        cv2.rectangle(picture, (x, y, width, height), BACKGROUND, cv2.FILLED)
        write(picture, caption, (x + 3, y + 1), size, colour)
    return picture
