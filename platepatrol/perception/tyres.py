"""Finding where black tyres stand on the road, which is what gives a grey truck away."""

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.jit import jit, jit_inline

# Levels of grey: the lightest tyre, tree trunk and road, and the darkest road.
_TYRE, _TRUNK, _ROAD, _DARKEST_ROAD = 30, 44, 92, 70
_MOST_TINT = 3  # levels between a grey's channels; the forest on the walls has more


@jit
def feet_of_tyres(band: Array, first_row: int) -> Array:
    """For each column below the horizon, the row of paving that a tyre stands on, or else 0."""
    feet = np.zeros(band.shape[1], np.int64)
    for row in range(first_row, len(band) - 2):
        greens = band[row, :, 1]
        for column in range(len(feet)):
            if greens[column] <= _TYRE and _is_foot_of_tyre(band, row, column):
                feet[column] = row + 1
    return feet


@jit_inline
def _is_foot_of_tyre(band: Array, row: int, column: int) -> bool:
    """Whether a pixel ends a black stroke, with paving below it and a grey body above."""
    if band[row + 1, column, 1] <= _TYRE or band[row - 1, column, 1] > _TYRE:
        return False
    is_black = min(_grey(band, row - 1, column), _grey(band, row, column)) >= 0
    ground = max(_grey(band, row + 1, column), _grey(band, row + 2, column))
    high, middle, low = (
        _grey(band, int(0.3 * row), column),
        _grey(band, int(0.45 * row), column),
        _grey(band, int(0.6 * row), column),
    )
    darkest, lightest = min(high, middle, low), max(high, middle, low)
    is_body = (high >= 0) + (middle >= 0) + (low >= 0) >= 2 and lightest > _TRUNK
    is_panel = darkest > _ROAD and lightest - darkest < 12  # whose stall number is black too
    return is_black and ground >= _DARKEST_ROAD and is_body and not is_panel


@jit_inline
def _grey(band: Array, row: int, column: int) -> int:
    """A pixel's level of grey, or -1 if it has a colour."""
    red, green, blue = band[row, column, 0], band[row, column, 1], band[row, column, 2]
    spread = max(red, green, blue) - min(red, green, blue)
    return int(np.int64(green)) if spread <= _MOST_TINT else -1
