"""The backdrop: pale at the horizon, and deep overhead."""

import math

from platepatrol.core.arrays import Array
from platepatrol.core.geometry import Quaternion
from platepatrol.core.jit import jit


@jit
def sky_colour(
    shades: Array, orientation: Quaternion, focal_length: float, height: int, row: int
) -> int:
    """The shade of a scene's sky for one row of a camera's image."""
    x, y, z, w = orientation
    ahead, up = 2 * (x * z - y * w), 1 - 2 * (x * x + y * y)  # how steeply each rises
    slope = (height / 2 - 0.5 - row) / focal_length
    rise = max((ahead + up * slope) / math.sqrt(1 + slope * slope), 0.0)
    return int(shades[min(int(rise * (len(shades) - 1)), len(shades) - 1)])
