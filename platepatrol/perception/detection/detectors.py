"""What a detector is, loading one by name or from a file, and cleaning a frame up for it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

import cv2
import numpy as np

from platepatrol.core.arrays import Image
from platepatrol.core.errors import InputError
from platepatrol.perception.boxes import Detection
from platepatrol.perception.images import check_rgb
from platepatrol.perception.obstacles import HsvDetector
from platepatrol.support.formats import check_model_exists

MAX_MEDIAN = 31


class Detector(Protocol):
    """Anything that finds objects in a frame."""

    def detect(self, rgb: Image) -> list[Detection]:
        """Find the objects in one RGB frame, with no memory of any other."""


@runtime_checkable
class VideoDetector(Protocol):
    """A detector that does better on a video if it may remember earlier frames."""

    def for_video(self) -> Detector:
        """Make a new detector for the frames of one video, in order."""


@runtime_checkable
class PatchClassifier(Protocol):
    """A detector that can also judge a whole image, as one patch."""

    def decision(self, rgb: Image) -> float:
        """A value that is above zero if the whole image shows one vehicle."""


def _cnn(model: Path | None) -> Detector:
    from platepatrol.perception.detection.cnn import CnnDetector

    return CnnDetector(model)


def _hog(model: Path | None) -> Detector:
    from platepatrol.perception.vehicles import HogDetector, VehicleModel

    return HogDetector(VehicleModel.load(model) if model else None)


METHODS: dict[str, Callable[[Path | None], Detector]]
METHODS = {"cnn": _cnn, "hog": _hog, "hsv": lambda _: HsvDetector()}
"""By name, what loads each method's model file, or its shipped model for None."""
DEFAULT_METHOD = "cnn"

_SIGNATURES = {"cnn": rb"(?s)....TFL3", "hog": rb"[\xef\xbb\xbf \t\r\n]*\{"}  # of their models
_HEAD_BYTES = 64


def load_detector(method: str | None = None, model: Path | str | None = None) -> Detector:
    """Load a detector: "cnn", which is the default, "hog" or "hsv".

    `model` is a file of your own. Its contents imply its method, whatever its name.
    """
    if method is not None and method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
    if model is None:
        return METHODS[method or DEFAULT_METHOD](None)
    implied = _method_of(Path(model))
    if method not in (None, implied):
        raise InputError(f"{model} is a model for {implied}, not {method}. Leave out --method.")
    return METHODS[implied](Path(model))


def _method_of(model: Path) -> str:
    check_model_exists(model)
    with model.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    for name, signature in _SIGNATURES.items():
        if re.match(signature, head):
            return name
    raise InputError(
        f"{model} is not a detector's model. Make one with `train detector` or `train vehicles`."
    )


@dataclass(frozen=True)
class Preprocessing:
    """Filters that clean a frame up before a detector sees it. Call it with an RGB frame."""

    equalise: bool = False
    """Whether to spread the brightness over its whole range, by histogram equalisation."""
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
