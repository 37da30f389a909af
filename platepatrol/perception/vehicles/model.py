"""A trained vehicle classifier: where in a frame it searches, its weights, and its file."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from platepatrol.core.arrays import Array, Image
from platepatrol.core.atomic import write_atomically
from platepatrol.core.errors import InputError
from platepatrol.perception.vehicles.features import (
    CELL,
    WINDOW_CELLS,
    Features,
    length_of,
    resized,
)
from platepatrol.support.formats import read_versioned

DASH_CAMERA_HORIZON = 0.57  # as a fraction of the frame's height, from the top

_MAX_WINDOWS_DOWN = 8  # with the limits on a window's size, this bounds an area's memory

FORMAT_VERSION = 1
MAX_AREAS = 32
DASH_CAMERA_HEAT = 1.5  # a few windows that are fairly sure, or one that is very sure


@dataclass(frozen=True)
class SearchArea:
    """A part of the frame to search with windows of one size.

    `top` and `bottom` are fractions of the frame's height, and `left` and `right` of its width.
    """

    top: float
    bottom: float
    window: float
    """A window's height, as a fraction of the frame's."""
    aspect: float = 1.0
    """A window's width over its height."""
    stride: int = 1
    """The step from one window to the next, in eighths of a window."""
    left: float = 0.0
    right: float = 1.0

    def __post_init__(self) -> None:
        if not (
            0 <= self.top < self.bottom <= 1
            and 0 <= self.left < self.right <= 1
            and self.window >= 0.02
            and 0.999 <= (self.bottom - self.top) / self.window <= _MAX_WINDOWS_DOWN
            and 0.25 <= self.aspect <= 8
            and self.stride in range(1, WINDOW_CELLS + 1)
        ):
            raise InputError(
                f"{self} cannot be searched. Keep it within 0 to 1 and 1 to {_MAX_WINDOWS_DOWN} "
                "windows high, with a window from 0.02, an aspect of 0.25 to 8 and a stride to 8."
            )

    def cut(self, rgb: Image) -> tuple[Image, Array] | None:
        """The area, scaled so that a window is a patch, and each window's box in the frame.

        The boxes are (rows, columns, 4). None if the frame is too narrow for a window.
        """
        height, width = rgb.shape[:2]
        top, bottom = round(self.top * height), round(self.bottom * height)
        left, right = round(self.left * width), round(self.right * width)
        cell = self.window / WINDOW_CELLS
        rows = round((self.bottom - self.top) / cell)
        columns = round((right - left) / (cell * height * self.aspect))
        if columns < WINDOW_CELLS or top == bottom:
            return None
        xs, ys = np.linspace(left, right, columns + 1), np.linspace(top, bottom, rows + 1)
        starts = np.s_[: -WINDOW_CELLS : self.stride]
        ends = np.s_[WINDOW_CELLS :: self.stride]
        edges = np.broadcast_arrays(xs[starts], ys[starts, None], xs[ends], ys[ends, None])
        image = resized(rgb[top:bottom, left:right], columns * CELL, rows * CELL)
        return image, np.stack(edges, -1)


def dash_camera_areas(horizon: float = DASH_CAMERA_HORIZON) -> tuple[SearchArea, ...]:
    """The search areas for a dash camera, whose `horizon` is that fraction of the way down.

    The camera is about as high as a car's roof, so near or far, roofs lie near the horizon.
    """
    if not 0.2 <= horizon <= 0.7:
        raise InputError(f"The horizon cannot be at {horizon}. Give a fraction from 0.2 to 0.7.")
    # A bump or a hill moves a far car by more of its own height than a near one.
    room_above = {0.065: 0.375, 0.085: 0.375, 0.115: 0.375, 0.155: 0.25, 0.21: 0.25, 0.28: 0.25}
    return tuple(
        SearchArea(
            top=round(horizon - above * window, 4),
            bottom=round(min(horizon + 1.25 * window, 1), 4),
            window=window,
            aspect=1.4,  # between a car from behind and one in the next lane
        )
        for window, above in room_above.items()
    )


@dataclass(frozen=True, kw_only=True)
class VehicleModel:
    """A linear SVM over image features, with where to search. It is saved as JSON."""

    version: int = FORMAT_VERSION
    label: str = "vehicle"
    """The label that its detections get."""
    areas: tuple[SearchArea, ...] = dash_camera_areas()
    """The parts of a frame to search, each with its size of window."""
    threshold: float = DASH_CAMERA_HEAT
    """The least peak in the heat map that counts as a vehicle."""
    features: Features
    """The features that the SVM was trained on."""
    bias: float
    """The SVM's intercept."""
    weights: dict[str, list[float]] = field(repr=False)
    """The SVM's weights for each of `features`, with the scaling to 0-1 folded in."""

    def __post_init__(self) -> None:
        lengths = {name: length_of(feature) for name, feature in self.features.chosen.items()}
        if lengths != {name: len(weights) for name, weights in self.weights.items()}:
            raise InputError("The weights are for other features. Train the model again.")
        if not (0 < self.threshold < math.inf and 0 < len(self.areas) <= MAX_AREAS):
            raise InputError(f"Give a model a threshold above 0, and 1 to {MAX_AREAS} areas.")

    @classmethod
    def load(cls, path: Path | str) -> "VehicleModel":
        """Read a model from a file that `save` or `platepatrol train vehicles` wrote."""
        if_bad = "is not a vehicle model, or has a bad setting. Make one with `train vehicles`."
        return read_versioned(Path(path), cls, FORMAT_VERSION, if_bad)

    def save(self, path: Path | str) -> None:
        """Write the model as JSON, a line to a key, so that its settings are easy to edit."""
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
