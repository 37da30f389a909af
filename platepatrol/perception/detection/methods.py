"""The detection methods by name. To add one, give it a line in `METHODS`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from platepatrol.core.errors import InputError
from platepatrol.perception.detection.interface import Detector
from platepatrol.support.formats import check_model_exists


@dataclass(frozen=True)
class Method:
    load: Callable[[Path | None], Detector]
    """From a model's file, or else as shipped. It imports what it needs only when called."""
    owns: Callable[[bytes], bool] | None = None
    """Whether a file that starts so is its kind of model. None if it takes no model."""


def _cnn(model: Path | None) -> Detector:
    from platepatrol.perception.detection.cnn import CnnDetector

    return CnnDetector(model)


def _hog(model: Path | None) -> Detector:
    from platepatrol.perception.vehicles import HogDetector, VehicleModel

    return HogDetector(VehicleModel.load(model) if model else None)


def _hsv(model: Path | None) -> Detector:
    from platepatrol.perception.detection.hsv import HsvDetector

    return HsvDetector()


METHODS = {
    "cnn": Method(_cnn, owns=lambda head: head[4:8] == b"TFL3"),
    "hog": Method(_hog, owns=lambda head: head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")),
    "hsv": Method(_hsv),
}
DEFAULT_METHOD = "cnn"

_HEAD_BYTES = 64


def load_detector(method: str | None = None, model: Path | str | None = None) -> Detector:
    """A model implies its method, by its contents and whatever its name."""
    if method is not None and method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
    if model is None:
        return METHODS[method or DEFAULT_METHOD].load(None)
    implied = _method_of(Path(model))
    if method not in (None, implied):
        raise InputError(f"{model} is a model for {implied}, not {method}. Leave out --method.")
    return METHODS[implied].load(Path(model))


def _method_of(model: Path) -> str:
    check_model_exists(model)
    with model.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    for name, method in METHODS.items():
        if method.owns and method.owns(head):
            return name
    raise InputError(
        f"{model} is not a detector's model. Make one with `train detector` or `train vehicles`."
    )
