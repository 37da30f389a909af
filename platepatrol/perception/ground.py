"""Converting between a camera's pixels and places on flat ground."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from platepatrol.core.arrays import Array, Image
from platepatrol.core.errors import InputError
from platepatrol.core.geometry import rotation_matrix, yaw_and_pitch
from platepatrol.core.optics import Intrinsics
from platepatrol.perception.colours import to_hsv

Metres = NDArray[np.floating]


@dataclass(frozen=True)
class GroundCamera:
    """Converts between a camera's pixels and places on flat ground.

    A place is given in metres ahead of the robot's centre, and metres to its left. The finders of
    roads, markers and obstacles need a level camera, so give them `level` and `levelled` frames.
    """

    intrinsics: Intrinsics
    """The camera's image size and focal length."""
    height: float
    """The camera's height above the ground, in metres."""
    ahead: float
    """How far the camera is ahead of the robot's centre, in metres."""
    left: float = 0.0
    """How far the camera is to the left of the robot's centre, in metres."""
    pitch: float = 0.0
    """Radians that the camera looks down by."""
    yaw: float = 0.0
    """Radians that the camera is turned to the left by."""

    @cached_property
    def level(self) -> "GroundCamera":
        """A camera in the same place, with the same lens, that looks straight ahead."""
        return replace(self, pitch=0.0, yaw=0.0)

    def check_level(self) -> None:
        """Refuse a camera that is pitched or turned."""
        if self.pitch or self.yaw:
            raise InputError("Give this finder `camera.level`, and frames from `camera.levelled`.")

    def levelled(self, image: Image) -> Image:
        """A frame as `level` would have taken it. What is out of view repeats the frame's rim."""
        if not (self.pitch or self.yaw):
            return image
        flags, rim = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
        size = self.intrinsics.width, self.intrinsics.height
        return np.asarray(cv2.warpPerspective(image, self._turn, size, None, flags, rim))

    def from_level(self, x: Metres, y: Metres, *, back: bool = False) -> tuple[Metres, Metres]:
        """This camera's pixel x and y for those of a levelled frame, or the other way `back`."""
        if not (self.pitch or self.yaw):
            return x, y
        turn = np.linalg.inv(self._turn) if back else self._turn
        x, y, depth = (a * x + b * y + c for a, b, c in turn)
        return x / depth, y / depth

    def to_image(self, ahead: ArrayLike, left: ArrayLike, up: float = 0.0) -> tuple[Metres, Metres]:
        """The pixel x and y that show a place, `up` metres above the ground."""
        lens = self.intrinsics
        scale = lens.focal_length / (np.asarray(ahead, float) - self.ahead)
        x = lens.width / 2 - scale * np.subtract(left, self.left)
        return self.from_level(x, lens.height / 2 + scale * (self.height - up))

    def to_ground(self, x: ArrayLike, y: ArrayLike, up: float = 0.0) -> tuple[Metres, Metres]:
        """The metres ahead and left of a pixel below the horizon, if it is `up` metres high."""
        lens = self.intrinsics
        x, y = self.from_level(np.asarray(x, float), np.asarray(y, float), back=True)
        scale = (self.height - up) / (y - lens.height / 2)
        return self.ahead + scale * lens.focal_length, self.left + scale * (lens.width / 2 - x)

    def tipped(self, ahead: Metres, left: Metres, pitch: float) -> tuple[Metres, Metres]:
        """Correct places from `to_ground` for a nose that dips by a small `pitch`, in radians."""
        reach = ahead - self.ahead
        scale = (self.height - self.ahead * pitch) / np.maximum(self.height + reach * pitch, 0.02)
        return self.ahead + reach * scale, self.left + (left - self.left) * scale

    @cached_property
    def _turn(self) -> Array:
        """The homography from the level camera's pixels to this one's."""
        lens, turn = self.intrinsics, rotation_matrix(yaw_and_pitch(self.yaw, self.pitch))
        zoom = lens.focal_length
        to_pixels = np.array([[lens.width / 2, -zoom, 0], [lens.height / 2, 0, -zoom], [1, 0, 0]])
        return np.asarray(to_pixels @ turn.T @ np.linalg.inv(to_pixels))


class GroundPatch:
    """A grid of places on the ground, to look at from above. Rows run away from the robot."""

    def __init__(self, camera: GroundCamera, ahead: Metres, left: Metres) -> None:
        self.ahead, self.left = ahead, left
        x, y = np.broadcast_arrays(*camera.to_image(ahead[:, None], left[None, :]))
        self._pixels = np.floor(np.dstack([x, y])).astype(np.int16)

    def hsv(self, image: Image) -> Image:
        """The HSV colour that a frame shows at each place, or black if it is out of view."""
        return to_hsv(np.asarray(cv2.remap(image, self._pixels, None, cv2.INTER_NEAREST)))
