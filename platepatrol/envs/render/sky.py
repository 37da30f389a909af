"""The backdrop: pale at the horizon, and deep overhead."""

import math

import numpy as np

from platepatrol.compiled import brief
from platepatrol.envs.render.camera import Camera

_SHADES = np.linspace((188, 208, 236), (72, 112, 196), 256).astype(int) @ (1, 1 << 8, 1 << 16)


def horizon_of(camera: Camera) -> tuple[float, float, float]:
    """How steeply the camera's ahead and up rise, and its focal length."""
    x, y, z, w = camera.orientation
    return 2.0 * (x * z - y * w), 1.0 - 2 * (x * x + y * y), float(camera.intrinsics.focal_length)


@brief
def sky_colour(horizon: tuple[float, float, float], height: int, row: int) -> int:
    """With red in its lowest byte."""
    slope = (height / 2 - 0.5 - row) / horizon[2]
    rise = max((horizon[0] + horizon[1] * slope) / math.sqrt(1 + slope * slope), 0.0)
    return int(_SHADES[min(int(rise * (len(_SHADES) - 1)), len(_SHADES) - 1)])
