"""The pinhole camera model that the renderers and perception share."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Intrinsics:
    """Square pixels, no distortion, and the optical axis through the middle of the image.

    Pixel (column, row) has its centre at (column + 0.5, row + 0.5).
    """

    width: int
    height: int
    focal_length: float
    """In pixels."""

    @classmethod
    def from_field_of_view(cls, width: int, height: int, across: float) -> "Intrinsics":
        """The camera that sees `across` radians from its left edge to its right."""
        return cls(width, height, width / 2 / math.tan(across / 2))

    def project(self, ahead: float, left: float, up: float) -> tuple[float, float]:
        """The image x and y of a point in front of the camera."""
        scale = self.focal_length / ahead
        return self.width / 2 - left * scale, self.height / 2 - up * scale
