"""A camera in the world. Like every body, it looks along its own x, with y left and z up."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from platepatrol.optics import Intrinsics

NEAR = 0.02

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]
"""x, y, z, w, as in PyBullet."""


def yaw_and_pitch(yaw: float, pitch: float = 0.0) -> Quaternion:
    """Turn to the left by `yaw`, then dip the nose by `pitch`."""
    cos_yaw, sin_yaw = math.cos(yaw / 2), math.sin(yaw / 2)
    cos_pitch, sin_pitch = math.cos(pitch / 2), math.sin(pitch / 2)
    return -sin_yaw * sin_pitch, cos_yaw * sin_pitch, sin_yaw * cos_pitch, cos_yaw * cos_pitch


def axes_of(orientation: Quaternion) -> tuple[Vector, Vector, Vector]:
    """A body's ahead, left and up."""
    x, y, z, w = orientation
    return (
        (1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)),
        (2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)),
        (2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)),
    )


def rotation_matrix(orientation: Quaternion) -> NDArray[np.float64]:
    """From a body's frame to the world's."""
    return np.array(axes_of(orientation)).T


@dataclass(slots=True)
class Camera:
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

    def rays(self) -> NDArray[np.float64]:
        """The 3 x 4 matrix from (column, row, 1) * depth and 1 to the world point seen there."""
        lens, (ahead, left, up) = self.intrinsics, np.array(self.axes)
        across, down = -left / lens.focal_length, -up / lens.focal_length
        first = ahead - across * (lens.width - 1) / 2 - down * (lens.height - 1) / 2
        return np.column_stack([across, down, first, self.position])

    @classmethod
    def looking_at(cls, intrinsics: Intrinsics, position: Vector, target: Vector) -> "Camera":
        east, north, up = (to - origin for to, origin in zip(target, position, strict=True))
        dip = math.atan2(-up, math.hypot(east, north))
        return cls(intrinsics, position, yaw_and_pitch(math.atan2(north, east), dip))

    def projection(self) -> NDArray[np.float64]:
        """The 3 x 4 matrix from a world point to (x * depth, y * depth, depth) on the image."""
        lens = self.intrinsics
        focal = lens.focal_length
        to_image = np.array([[lens.width / 2, -focal, 0], [lens.height / 2, 0, -focal], [1, 0, 0]])
        turning = to_image @ np.array(self.axes)
        return np.column_stack([turning, -turning @ self.position])

    def project(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """Image x and y of world points that lie in front of the camera."""
        matrix = self.projection()
        scaled = points @ matrix[:, :3].T + matrix[:, 3]
        return np.asarray(scaled[..., :2] / scaled[..., 2:])

    def sees(self, point: Vector) -> bool:
        """Whether a point is in the field of view, hidden or not."""
        lens, eye = self.intrinsics, self.position
        x, y, z = point[0] - eye[0], point[1] - eye[1], point[2] - eye[2]
        ahead, left, up = (a * x + b * y + c * z for a, b, c in self.axes)
        reach = ahead / (2 * lens.focal_length)
        return ahead >= NEAR and abs(left) <= lens.width * reach and abs(up) <= lens.height * reach
