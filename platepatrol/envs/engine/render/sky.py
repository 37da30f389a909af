"""The backdrop: pale at the horizon, and deep overhead."""

import math

import numpy as np

from platepatrol.core.geometry import Quaternion
from platepatrol.core.jit import jit

_SHADES = np.linspace((188, 208, 236), (72, 112, 196), 256).astype(int) @ (1, 1 << 8, 1 << 16)


@jit
def sky_colour(orientation: Quaternion, focal_length: float, height: int, row: int) -> int:
    """For one row of a camera's image, with red in its lowest byte."""
    x, y, z, w = orientation
    ahead, up = 2 * (x * z - y * w), 1 - 2 * (x * x + y * y)  # how steeply each rises
    slope = (height / 2 - 0.5 - row) / focal_length
    rise = max((ahead + up * slope) / math.sqrt(1 + slope * slope), 0.0)
    return int(_SHADES[min(int(rise * (len(_SHADES) - 1)), len(_SHADES) - 1)])
