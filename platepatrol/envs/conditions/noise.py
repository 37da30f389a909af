"""Gaussian noise for whole pictures, which would take too long to draw a number at a time.

Each row of a picture takes its own stretch of one long table.
"""

import numpy as np
from numpy.typing import NDArray

from platepatrol.core.optics import CAMERA_SIDES

_STARTS = 1 << 16
GAUSSIAN = np.random.default_rng(0).standard_normal(_STARTS + 3 * CAMERA_SIDES[-1], np.float32)


def row_offsets(random: np.random.Generator, rows: int) -> NDArray[np.int64]:
    return random.choice(_STARTS, rows, replace=False)
