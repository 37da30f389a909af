"""Bringing samples of any depth or range down to 8 bits, with their contrast kept.

A file seldom says how much of its range is used: a 10-bit camera's frames are stored in 16 bits,
and a thermal camera's lie in a narrow band far from zero. So the samples themselves decide.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_WHOLE_WHITES = (255, 1023, 4095, 16383, 65535)
_FLOAT_WHITES = (1, 255)
_NO_DATA = 1e30  # maps mark their gaps with the most negative float
_STRAY_SHARE = 0.0005  # of the samples at each end, which may be hot or dead pixels
_STRAY_STRETCH = 4  # they are, if they alone make the range so many times as wide


def to_8_bits(samples: NDArray[Any]) -> NDArray[np.uint8]:
    """Samples are (height, width, channels): grey or RGB, and then alpha if there is one.

    All colour channels share one scale. NaN is black.
    """
    colours = 1 if samples.shape[2] < 3 else 3
    colour, alpha = samples[..., :colours], samples[..., colours : colours + 1]
    if not alpha.size:
        return _scaled(colour, *_black_and_white(colour))
    whites = (1, *_WHOLE_WHITES)
    most = float(np.nan_to_num(alpha).max())
    opaque = next((white for white in whites if white >= most), most)
    levels = _black_and_white(colour[alpha[..., 0] > 0])
    return np.dstack([_scaled(colour, *levels), _scaled(alpha, 0, opaque)])


def _black_and_white(samples: NDArray[Any]) -> tuple[float, float]:
    """The samples' usual range if they fill half of it, and otherwise their own."""
    is_float = samples.dtype.kind == "f"
    values = samples[np.abs(samples) < np.float64(_NO_DATA)] if is_float else samples.ravel()
    if not values.size:
        return 0, 1
    low, high = _extremes(values)
    white = next((n for n in (_FLOAT_WHITES if is_float else _WHOLE_WHITES) if n >= high), high)
    if low == high:
        return min(low, 0), white
    fills_half = high - low >= white / 2
    return (0, white) if low >= 0 and (fills_half or _was_8_bits(values, white)) else (low, high)


def _extremes(values: NDArray[Any]) -> tuple[float, float]:
    strays = int(_STRAY_SHARE * values.size)
    ranks = [0, strays, values.size - 1 - strays, values.size - 1]
    least, low, high, most = map(float, np.partition(values, ranks)[ranks])
    return (low, high) if 0 < _STRAY_STRETCH * (high - low) < most - least else (least, most)


def _was_8_bits(values: NDArray[Any], white: float) -> bool:
    """Whether an ordinary image was only saved deeper, and so should come back as it was."""
    if white not in (1, 65535):
        return False
    levels = values * np.float32(255 / white)
    whole = np.rint(levels)
    return bool(np.abs(levels - whole).max() < 1e-3 and whole.min() < whole.max())


def _scaled(samples: NDArray[Any], black: float, white: float) -> NDArray[np.uint8]:
    # In place, and in single precision where that holds the samples, since images can be large.
    levels = samples.astype(np.promote_types(samples.dtype, np.float32))
    levels.clip(black, white, out=levels)
    levels -= black
    levels /= (white - black) / 255
    return np.asarray(np.rint(np.nan_to_num(levels, copy=False), out=levels), np.uint8)
