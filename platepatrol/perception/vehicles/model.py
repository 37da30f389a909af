"""A trained vehicle classifier, with where to search, and its file."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from platepatrol.core.arrays import Array, Image
from platepatrol.core.atomic import write_atomically
from platepatrol.core.errors import InputError
from platepatrol.perception.vehicles.features import Features, length_of
from platepatrol.perception.vehicles.search import SearchArea, dash_camera_areas
from platepatrol.support.formats import read_versioned

FORMAT_VERSION = 1
MAX_AREAS = 32
DASH_CAMERA_HEAT = 1.5
"""A few windows that are fairly sure, or one that is very sure."""


@dataclass(frozen=True, kw_only=True)
class VehicleModel:
    version: int = FORMAT_VERSION
    label: str = "vehicle"
    areas: tuple[SearchArea, ...] = dash_camera_areas()
    threshold: float = DASH_CAMERA_HEAT
    """The least heat that is a vehicle."""
    features: Features
    bias: float
    weights: dict[str, list[float]] = field(repr=False)
    """For each feature, with its scaling to 0-1 folded in."""

    def __post_init__(self) -> None:
        lengths = {name: length_of(feature) for name, feature in self.features.chosen.items()}
        if lengths != {name: len(weights) for name, weights in self.weights.items()}:
            raise InputError("The weights are for other features. Train the model again.")
        if not (0 < self.threshold < math.inf and 0 < len(self.areas) <= MAX_AREAS):
            raise InputError(f"Give a model a threshold above 0, and 1 to {MAX_AREAS} areas.")

    @classmethod
    def load(cls, path: Path | str) -> "VehicleModel":
        if_bad = "is not a vehicle model, or has a bad setting. Make one with `train vehicles`."
        return read_versioned(Path(path), cls, FORMAT_VERSION, if_bad)

    def save(self, path: Path | str) -> None:
        """A line for each key, so that the settings can be edited above the weights."""
        fields = msgspec.to_builtins(self).items()
        lines = (b'"%s": %s' % (key.encode(), msgspec.json.encode(value)) for key, value in fields)
        write_atomically(Path(path), b"{\n" + b",\n".join(lines) + b"\n}\n")

    def decisions(self, rgb: Image, stride: int = 1) -> Array:
        """The SVM's value for every window, (rows, columns), of an image of whole cells."""
        parts = [
            np.vecdot(windows, self._templates[name]).sum(axis=-1)
            for name, windows in self.features.windows(rgb, stride).items()
        ]
        return np.asarray(np.sum(parts, axis=0) + self.bias)

    @cached_property
    def _templates(self) -> dict[str, Array]:
        return {
            name: np.array(self.weights[name], np.float32).reshape(feature.shape[0], -1)
            for name, feature in self.features.chosen.items()
        }
