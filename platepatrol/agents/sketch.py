"""What an agent draws over its camera's frame, for whoever is watching."""

from collections.abc import Mapping

import cv2
import numpy as np
from numpy.typing import ArrayLike

from platepatrol.core.arrays import Array, Colour, Image
from platepatrol.core.drawing import BACKGROUND, BRIGHT, Area, text_width, write

YELLOW = (255, 214, 10)
_TEXT_SIZE = 20
_MASK_OPACITY = 0.55
_FRACTION_BITS = 4
_MOST_INSETS, _GAP, _TITLE_HEIGHT = 8, 6, 20


class Sketch:
    """A drawing surface over the camera's frame, in that frame's pixels and with RGB colours.

    The drawing is done at the size on screen, so it stays sharp over a small camera.
    """

    def __init__(self, canvas: Image, camera_size: tuple[int, int]) -> None:
        self._canvas = canvas
        self._scale = canvas.shape[1] / camera_size[0]
        self._lines_of_text = 0

    def mask(self, mask: ArrayLike, colour: Colour = YELLOW, box: ArrayLike | None = None) -> None:
        """Tint where `mask` is not zero. It covers the frame, or the box (x0, y0, x1, y1)."""
        region = self._canvas
        if box is not None:
            left, top, right, bottom = np.maximum(self._pixels(box), 0).ravel()
            region = region[top:bottom, left:right]
        if region.size:
            chosen = (np.asarray(mask) != 0).view(np.uint8)
            where = cv2.resize(chosen, region.shape[1::-1], interpolation=cv2.INTER_NEAREST)
            tint = np.multiply(colour, _MASK_OPACITY)
            tinting = np.column_stack([(1 - _MASK_OPACITY) * np.eye(3), tint])
            cv2.copyTo(cv2.transform(region, tinting), where, region)

    def line(self, points: ArrayLike, colour: Colour = YELLOW, *, closed: bool = False) -> None:
        """Draw a line through a list of (x, y) points, and back to the first if `closed`."""
        fine = self._pixels(np.asarray(points, float) * 2**_FRACTION_BITS)
        cv2.polylines(self._canvas, [fine], closed, colour, 2, cv2.LINE_AA, _FRACTION_BITS)

    def dots(self, points: ArrayLike, colour: Colour = YELLOW) -> None:
        """Draw a dot at each of a list of (x, y) points."""
        for point in self._pixels(points).tolist():
            cv2.circle(self._canvas, point, 2, colour, -1, cv2.LINE_AA)

    def box(self, box: ArrayLike, colour: Colour = YELLOW, label: str = "") -> None:
        """Draw the rectangle (x0, y0, x1, y1), with any label above it."""
        left, top, right, bottom = np.asarray(box, float).ravel()
        self.line([(left, top), (right, top), (right, bottom), (left, bottom)], colour, closed=True)
        if label:
            self.text(label, (left, top), colour)

    def text(
        self, text: object, at: tuple[float, float] | None = None, colour: Colour = YELLOW
    ) -> None:
        """Write text with its bottom left at a point, or else as the top corner's next line."""
        for line in str(text).splitlines():
            width, height = text_width(line, _TEXT_SIZE) + 12, _TEXT_SIZE + 6
            if at is None:
                self._lines_of_text += 1
                left, bottom = 8, 8 + height * self._lines_of_text
            else:
                left, bottom = self._pixels(at)[0].tolist()
                left = max(min(left, self._canvas.shape[1] - width), 0)
                at = at[0], at[1] + height / self._scale
            cv2.rectangle(
                self._canvas, (left, bottom - height), (left + width, bottom - 1), BACKGROUND, -1
            )
            write(self._canvas, line, (left + 6, bottom - height + 3), _TEXT_SIZE, colour)

    def insets(self, pictures: Mapping[str, Image]) -> None:
        """Show up to eight RGB pictures along the top, each with its title."""
        shown = list(pictures.items())[:_MOST_INSETS]
        columns = min(max(len(shown), 2), _MOST_INSETS // 2)
        width = (self._canvas.shape[1] - _GAP) // columns - _GAP
        height = min(width * 9 // 16, self._canvas.shape[0] // 2)
        for number, (title, picture) in enumerate(shown):
            row, column = divmod(number, columns)
            top = _GAP + row * (_TITLE_HEIGHT + height + _GAP)
            inset = Area(_GAP + column * (width + _GAP), top, width, _TITLE_HEIGHT + height)
            area = inset.of(self._canvas)
            area[:] = BACKGROUND
            write(area, title, (6, 2), 16, BRIGHT)
            Area(0, _TITLE_HEIGHT, width, height).paste(picture, area)

    def _pixels(self, points: ArrayLike) -> Array:
        return np.asarray(np.rint(np.reshape(np.asarray(points), (-1, 2)) * self._scale), np.int32)
