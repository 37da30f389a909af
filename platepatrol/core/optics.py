"""The pinhole camera model that the renderers and perception share."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from platepatrol.core.arrays import Floats
from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Quaternion, Vector, axes_of, yaw_and_pitch

CAMERA_SIDES = range(8, 4097)
"""The widths and heights that a camera may have, in pixels."""
NEAR = 0.02
"""A camera sees nothing nearer than this many metres."""


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole camera's image, with square pixels, no distortion and its axis through the middle.

    Pixel (column, row) has its centre at (column + 0.5, row + 0.5).
    """

    width: int
    height: int
    focal_length: float
    """The focal length, in pixels."""

    @classmethod
    def from_field_of_view(cls, width: int, height: int, across: float) -> "Intrinsics":
        """The camera that sees `across` radians from its left edge to its right."""
        return cls(width, height, width / 2 / math.tan(across / 2))

    def project(self, ahead: float, left: float, up: float) -> tuple[float, float]:
        """The image x and y of a point in front of the camera."""
        scale = self.focal_length / ahead
        return self.width / 2 - left * scale, self.height / 2 - up * scale


@dataclass(slots=True)
class Camera:
    """A camera in the world. Like every body, it looks along its own x, with y left and z up."""

    intrinsics: Intrinsics
    position: Vector
    orientation: Quaternion

    @property
    def axes(self) -> tuple[Vector, Vector, Vector]:
        return axes_of(self.orientation)

    @property
    def shape(self) -> tuple[int, int]:
        return self.intrinsics.height, self.intrinsics.width

    def point_at(self, ahead: float, left: float, up: float) -> Vector:
        """Where a point given in the camera's own frame lies."""
        (x, y, z), (forward, sideways, upward) = self.position, self.axes
        return (
            x + ahead * forward[0] + left * sideways[0] + up * upward[0],
            y + ahead * forward[1] + left * sideways[1] + up * upward[1],
            z + ahead * forward[2] + left * sideways[2] + up * upward[2],
        )

    def rays(self) -> Floats:
        """The 3 x 4 matrix from (column, row, 1) * depth and 1 to the world point seen there."""
        lens, (ahead, left, up) = self.intrinsics, np.array(self.axes)
        across, down = -left / lens.focal_length, -up / lens.focal_length
        first = ahead - across * (lens.width - 1) / 2 - down * (lens.height - 1) / 2
        return np.column_stack([across, down, first, self.position])

    @classmethod
    def looking_at(cls, intrinsics: Intrinsics, position: Vector, target: Vector) -> "Camera":
        """The camera at `position` that has `target` in the middle of its picture."""
        east, north, up = (to - origin for to, origin in zip(target, position, strict=True))
        dip = math.atan2(-up, math.hypot(east, north))
        return cls(intrinsics, position, yaw_and_pitch(math.atan2(north, east), dip))

    def projection(self) -> Floats:
        """The 3 x 4 matrix from a world point to (x * depth, y * depth, depth) on the image."""
        lens = self.intrinsics
        focal = lens.focal_length
        to_image = np.array([[lens.width / 2, -focal, 0], [lens.height / 2, 0, -focal], [1, 0, 0]])
        turning = to_image @ np.array(self.axes)
        return np.column_stack([turning, -turning @ self.position])

    def project(self, points: Floats) -> Floats:
        """Image x and y of world points that lie in front of the camera."""
        matrix = self.projection()
        scaled = points @ matrix[:, :3].T + matrix[:, 3]
        return np.asarray(scaled[..., :2] / scaled[..., 2:])

    def sees(self, point: Vector) -> bool:
        """Whether a point is in the field of view, hidden or not."""
        lens = self.intrinsics
        return is_in_view(
            self.position, self.axes, (lens.width, lens.height), lens.focal_length, point
        )


def is_in_view(
    eye: Vector, axes: Any, size: tuple[int, int], focal_length: float, point: Vector
) -> bool:
    """Whether a point is in a camera's view, from plain numbers that a kernel can take."""
    x, y, z = point[0] - eye[0], point[1] - eye[1], point[2] - eye[2]
    (a, b, c), (d, e, f), (g, h, i) = axes
    ahead, left, up = a * x + b * y + c * z, d * x + e * y + f * z, g * x + h * y + i * z
    reach = ahead / (2 * focal_length)
    return bool(ahead >= NEAR and abs(left) <= size[0] * reach and abs(up) <= size[1] * reach)


def checked_camera_size(size: Any) -> tuple[int, int]:
    """A width and a height as plain numbers, if both are allowed."""
    sides = list(size) if isinstance(size, tuple | list | np.ndarray) else []
    are_allowed = all(isinstance(side, Integral) and int(side) in CAMERA_SIDES for side in sides)
    if len(sides) != 2 or not are_allowed:
        raise InputError(
            f"camera_size must be (width, height), whole numbers from {CAMERA_SIDES[0]} "
            f"to {CAMERA_SIDES[-1]}, not {size!r}."
        )
    return int(sides[0]), int(sides[1])
