"""The backdrop: pale at the horizon, and deep overhead."""

import math

import numpy as np

from platepatrol.compiled import Array, kernel
from platepatrol.envs.render.camera import Camera

_SHADES = np.linspace((188, 208, 236), (72, 112, 196), 256).astype(np.uint8)


def sky_colours(camera: Camera) -> Array:
    """RGB for each row of the image."""
    ahead, _, up = camera.axes
    colours = np.empty((camera.intrinsics.height, 3), np.uint8)
    _shade_rows(ahead[2], up[2], camera.intrinsics.focal_length, colours)
    return colours


@kernel
def _shade_rows(ahead_rise: float, up_rise: float, focal_length: float, colours: Array) -> None:
    for row in range(len(colours)):
        slope = (len(colours) / 2 - 0.5 - row) / focal_length
        rise = max((ahead_rise + up_rise * slope) / math.sqrt(1 + slope * slope), 0.0)
        for channel in range(3):
            colours[row, channel] = _SHADES[int(rise * (len(_SHADES) - 1)), channel]
