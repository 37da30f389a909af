"""What a detector is, and what it finds."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from platepatrol.core.arrays import Image
from platepatrol.perception.obstacles import Box


@dataclass(frozen=True)
class Detection:
    box: tuple[float, float, float, float]
    """Left, top, right and bottom, from the frame's top left corner."""
    label: str
    score: float = 1.0
    """From 0 to 1. It ranks one method's findings, and is not a probability."""

    @property
    def pixels(self) -> Box:
        """The box in whole pixels."""
        left, top, right, bottom = map(round, self.box)
        return left, top, right, bottom


class Detector(Protocol):
    def detect(self, rgb: Image) -> list[Detection]:
        """In one frame, with no memory of any other."""


@runtime_checkable
class VideoDetector(Protocol):
    def for_video(self) -> Detector:
        """A new detector for the frames of one video, in order, which remembers earlier ones."""


@runtime_checkable
class PatchClassifier(Protocol):
    def decision(self, rgb: Image) -> float:
        """Above zero if the whole image shows one vehicle."""


def overlaps(first: ArrayLike, second: ArrayLike) -> NDArray[np.float64]:
    """Intersection over union, with a row for each box of `first`."""
    left, top, right, bottom = np.asarray(first, np.float64).reshape(-1, 4).T[..., None]
    x0, y0, x1, y1 = np.asarray(second, np.float64).reshape(-1, 4).T
    shared = np.maximum(np.minimum(right, x1) - np.maximum(left, x0), 0)
    shared *= np.maximum(np.minimum(bottom, y1) - np.maximum(top, y0), 0)
    union = (right - left) * (bottom - top) + (x1 - x0) * (y1 - y0) - shared
    return np.asarray(shared / np.maximum(union, 1e-12))
