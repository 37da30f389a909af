"""A point cloud, and making one from a depth image."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from platepatrol.core.arrays import Image
from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Vector
from platepatrol.core.optics import Intrinsics
from platepatrol.perception.images import check_rgb

Points = NDArray[np.float64]
"""(count, 3), in metres."""
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Cloud:
    points: Points
    """All finite."""
    colours: NDArray[np.uint8] | None = None
    """(count, 3), RGB."""
    viewpoint: Vector = (0.0, 0.0, 0.0)
    """Where the sensor was."""

    def __post_init__(self) -> None:
        points, colours = np.ascontiguousarray(self.points, np.float64), self.colours
        if points.shape[1:] != (3,) or not np.isfinite(points).all():
            raise InputError("Points are an array of shape (N, 3). Leave out any NaN or infinity.")
        if colours is not None and (colours.shape != points.shape or colours.dtype != np.uint8):
            raise InputError(f"Give the colours as uint8 of the points' shape, {points.shape}.")
        object.__setattr__(self, "points", points)

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, which: Indices | Mask) -> "Cloud":
        rows = np.flatnonzero(which) if which.dtype == bool else which
        colours = None if self.colours is None else self.colours.take(rows, axis=0)
        return Cloud(self.points.take(rows, axis=0), colours, self.viewpoint)


def has_return(depth: NDArray[np.float32]) -> Mask:
    """The pixels that `cloud_from_depth` makes points of, row by row."""
    return np.isfinite(depth) & (depth > 0)


def cloud_from_depth(
    depth: NDArray[np.float32], intrinsics: Intrinsics, colour: Image | None = None
) -> Cloud:
    """In the optical frame: x right, y down, z ahead. Depth is metres along z, or 0 for none."""
    shape = intrinsics.height, intrinsics.width
    if colour is not None:
        check_rgb(colour)
    if depth.shape != shape or (colour is not None and colour.shape[:2] != shape):
        raise InputError(f"Give a depth and a colour image of the camera's shape, {shape}.")
    if depth.dtype.kind != "f":
        raise InputError("Give the depth in metres, as floats. Divide millimetres by 1000.")
    pixels = np.flatnonzero(has_return(depth))
    rows = pixels // intrinsics.width
    ahead = depth.take(pixels)
    scale = ahead / intrinsics.focal_length
    right = (pixels - rows * intrinsics.width + (1 - intrinsics.width) / 2) * scale
    down = (rows + (1 - intrinsics.height) / 2) * scale
    colours = None if colour is None else colour.reshape(-1, 3).take(pixels, axis=0)
    return Cloud(np.column_stack([right, down, ahead]), colours)


def sample_of(points: Points, most: int) -> Points:
    """At random, since a stride would keep step with an image's rows. It never varies."""
    if len(points) <= most:
        return points
    return points.take(np.random.default_rng(0).integers(len(points), size=most), axis=0)
