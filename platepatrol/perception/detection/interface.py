"""What a detector is, and what it finds."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from platepatrol.perception.colours import Image
from platepatrol.perception.obstacles import Box


@dataclass(frozen=True)
class Detection:
    box: Box
    label: str
    score: float = 1.0
    """From 0 to 1. It ranks one method's findings, and is not a probability."""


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
    a = np.asarray(first, np.float64).reshape(-1, 1, 4)
    b = np.asarray(second, np.float64).reshape(1, -1, 4)
    sides = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    shared = sides.clip(0).prod(-1)
    union = (a[..., 2:] - a[..., :2]).prod(-1) + (b[..., 2:] - b[..., :2]).prod(-1) - shared
    return np.asarray(shared / np.maximum(union, 1e-12))
