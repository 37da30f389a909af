"""How every loop of the rasteriser is compiled, and the records that its stages pass on.

Numba's cache notices changes only to a kernel's own file, so kernels call none in other files.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])
Array = NDArray[Any]
Triple = tuple[float, float, float]

EDGES = 5
"""Four sides and the near plane."""

POLYGON = np.dtype(
    [
        ("top", np.int32),  # the first row that it may cover
        ("bottom", np.int32),  # one past the last
        ("face", np.int32),
        ("part", np.int32),
        ("left_edges", np.int64),  # so many edges, from the first on, bound it on the left
        ("right_edges", np.int64),  # and so many, from the last back, on the right
        ("edges", np.float64, (EDGES, 2)),  # x = slope * y + intercept
        # Each of these is a * x + b * y + c over the image.
        ("nearness", np.float64, 3),  # 1 / depth
        ("u", np.float64, 3),  # share of the texture's width / depth
        ("v", np.float64, 3),  # share of its height / depth
    ],
    align=True,
)

RUN = np.dtype([("end", np.int32), ("polygon", np.int32)])
"""Pixels of a row that show one polygon. Each begins where the last ended, or on a new row."""
BACKDROP = -1


def kernel(function: Function) -> Function:
    """Without fast-math, so that two faces agree to the bit on the edge that they share."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
