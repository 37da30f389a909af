"""Disparity as a picture."""

import cv2
import numpy as np
from numpy.typing import NDArray

from platepatrol.core.arrays import Image


def draw_disparity(disparity: NDArray[np.float32], largest: float | None = None) -> Image:
    """From dark blue at 0 to red at `largest`, which is by default the largest there is."""
    levels = (disparity * (255 / (largest or disparity.max() or 1))).clip(0, 255).astype(np.uint8)
    return np.ascontiguousarray(cv2.applyColorMap(levels, cv2.COLORMAP_TURBO)[..., ::-1], np.uint8)
