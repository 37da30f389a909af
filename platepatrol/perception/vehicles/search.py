"""Where in a frame windows are tried, and at what sizes."""

from dataclasses import dataclass

import numpy as np

from platepatrol.core.arrays import Array, Image
from platepatrol.core.errors import InputError
from platepatrol.perception.vehicles.cells import CELL
from platepatrol.perception.vehicles.features import WINDOW_CELLS, resized

DASH_CAMERA_HORIZON = 0.57
"""As a share of the frame's height, from the top."""

_MAX_WINDOWS_DOWN = 8  # with the limits on a window's size, this bounds an area's memory


@dataclass(frozen=True)
class SearchArea:
    """Lengths are shares of the frame's height, and `left` and `right` of its width."""

    top: float
    bottom: float
    window: float
    """Its height."""
    aspect: float = 1.0
    """A window's width over its height."""
    stride: int = 1
    """Eighths of a window from one to the next."""
    left: float = 0.0
    right: float = 1.0

    def __post_init__(self) -> None:
        if not (
            0 <= self.top < self.bottom <= 1
            and 0 <= self.left < self.right <= 1
            and self.window >= 0.02
            and 0.999 <= (self.bottom - self.top) / self.window <= _MAX_WINDOWS_DOWN
            and 0.25 <= self.aspect <= 8
            and self.stride in range(1, WINDOW_CELLS + 1)
        ):
            raise InputError(
                f"{self} cannot be searched. Keep it within 0 to 1 and 1 to {_MAX_WINDOWS_DOWN} "
                "windows high, with a window from 0.02, an aspect of 0.25 to 8 and a stride to 8."
            )

    def cut(self, rgb: Image) -> tuple[Image, Array] | None:
        """The area, scaled so that a window is a patch, and each window's box in the frame.

        The boxes are (rows, columns, 4). None if the frame is too narrow for a window.
        """
        height, width = rgb.shape[:2]
        top, bottom = round(self.top * height), round(self.bottom * height)
        left, right = round(self.left * width), round(self.right * width)
        cell = self.window / WINDOW_CELLS
        rows = round((self.bottom - self.top) / cell)
        columns = round((right - left) / (cell * height * self.aspect))
        if columns < WINDOW_CELLS or top == bottom:
            return None
        xs, ys = np.linspace(left, right, columns + 1), np.linspace(top, bottom, rows + 1)
        starts = np.s_[: -WINDOW_CELLS : self.stride]
        ends = np.s_[WINDOW_CELLS :: self.stride]
        edges = np.broadcast_arrays(xs[starts], ys[starts, None], xs[ends], ys[ends, None])
        image = resized(rgb[top:bottom, left:right], columns * CELL, rows * CELL)
        return image, np.stack(edges, -1)


def dash_camera_areas(horizon: float = DASH_CAMERA_HORIZON) -> tuple[SearchArea, ...]:
    """The camera is about as high as a car's roof, so near or far, roofs lie near the horizon."""
    if not 0.2 <= horizon <= 0.7:
        raise InputError(f"The horizon cannot be at {horizon}. Give a share from 0.2 to 0.7.")
    return tuple(
        SearchArea(
            top=round(horizon - above * window, 4),
            bottom=round(min(horizon + 1.25 * window, 1), 4),
            window=window,
            aspect=1.4,  # between a car from behind and one in the next lane
        )
        # A bump or a hill moves a far car by more of its own height than a near one.
        for window, above in (
            (0.065, 0.375),
            (0.085, 0.375),
            (0.115, 0.375),
            (0.155, 0.25),
            (0.21, 0.25),
            (0.28, 0.25),
        )
    )
