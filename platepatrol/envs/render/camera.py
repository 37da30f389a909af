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


def rotation_matrix(orientation: Quaternion) -> NDArray[np.float64]:
    """Its columns are the body's ahead, left and up."""
    x, y, z, w = orientation
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
        ]
    )


@dataclass(frozen=True)
class Camera:
    intrinsics: Intrinsics
    position: Vector
    orientation: Quaternion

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
        matrix = np.empty((3, 4))
        matrix[:, :3] = to_image @ rotation_matrix(self.orientation).T
        matrix[:, 3] = -matrix[:, :3] @ self.position
        return matrix

    def project(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """Image x and y of world points that lie in front of the camera."""
        matrix = self.projection()
        scaled = points @ matrix[:, :3].T + matrix[:, 3]
        return np.asarray(scaled[..., :2] / scaled[..., 2:])

    def sees(self, point: Vector) -> bool:
        """Whether a point is in the field of view, hidden or not."""
        x, y, depth = (self.projection() @ (*point, 1.0)).tolist()
        lens = self.intrinsics
        return bool(
            depth >= NEAR and 0 <= x <= lens.width * depth and 0 <= y <= lens.height * depth
        )
