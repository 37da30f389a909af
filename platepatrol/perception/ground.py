"""Between a level camera's pixels and the flat ground that it looks along."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from platepatrol.core.arrays import Image
from platepatrol.core.optics import Intrinsics
from platepatrol.perception.colours import to_hsv

Metres = NDArray[np.floating]


@dataclass(frozen=True)
class GroundCamera:
    """Converts between a level camera's pixels and places on flat ground.

    A place is given in metres ahead of the robot's centre, and metres to its left.
    """

    intrinsics: Intrinsics
    """The camera's image size and focal length."""
    height: float
    """The camera's height above the ground, in metres."""
    ahead: float
    """How far the camera is ahead of the robot's centre, in metres."""

    def to_image(self, ahead: ArrayLike, left: ArrayLike, up: float = 0.0) -> tuple[Metres, Metres]:
        """The pixel x and y that show a place, `up` metres above the ground."""
        lens = self.intrinsics
        scale = lens.focal_length / (np.asarray(ahead, float) - self.ahead)
        return lens.width / 2 - scale * left, lens.height / 2 + scale * (self.height - up)

    def to_ground(self, x: ArrayLike, y: ArrayLike, up: float = 0.0) -> tuple[Metres, Metres]:
        """The metres ahead and left of a pixel below the horizon, if it is `up` metres high."""
        lens = self.intrinsics
        scale = (self.height - up) / (np.asarray(y, float) - lens.height / 2)
        left = scale * (lens.width / 2 - np.asarray(x, float))
        return self.ahead + scale * lens.focal_length, left

    def tipped(self, ahead: Metres, left: Metres, pitch: float) -> tuple[Metres, Metres]:
        """Correct places from `to_ground` for a nose that dips by a small `pitch`, in radians."""
        reach = ahead - self.ahead
        scale = (self.height - self.ahead * pitch) / np.maximum(self.height + reach * pitch, 0.02)
        return self.ahead + reach * scale, left * scale


class GroundPatch:
    """A grid of places on the ground, to look at from above. Rows run away from the robot."""

    def __init__(self, camera: GroundCamera, ahead: Metres, left: Metres) -> None:
        self.ahead, self.left = ahead, left
        x, y = np.broadcast_arrays(*camera.to_image(ahead[:, None], left[None, :]))
        self._pixels = np.floor(np.dstack([x, y])).astype(np.int16)

    def hsv(self, image: Image) -> Image:
        """The HSV colour that a frame shows at each place, or black if it is out of view."""
        return to_hsv(np.asarray(cv2.remap(image, self._pixels, None, cv2.INTER_NEAREST)))
