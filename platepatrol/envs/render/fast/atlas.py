"""Textures, packed with their smaller copies into one array that all renderers share."""

import threading
from collections.abc import Sequence

import cv2
import numpy as np

from platepatrol.compiled import Array
from platepatrol.envs.render.scene import Texture

LEVELS = 8
"""Each is half as wide and high as the one before."""
MARGIN = 4
"""Texels repeated round each level, so that a filter need not mind the edges."""

SHEET = np.dtype(
    [("first", np.int64), ("width", np.int64), ("height", np.int64), ("fine_detail", np.int64)]
)
"""One level of one texture. `first` is the index of its top left texel."""


class Atlas:
    """It only grows. A town's textures come from a small set, so it does not grow far."""

    def __init__(self) -> None:
        self.texels = np.empty(1 << 24, np.uint32)  # pages cost nothing until they are used
        """Red in the lowest byte. The highest is how many texels away the colour stays the same."""
        self._used = 0
        self._sheets: dict[int, tuple[Array, Array]] = {}
        self._lock = threading.Lock()

    def sheets(self, textures: Sequence[Texture]) -> Array:
        """A row of `LEVELS` for each texture."""
        with self._lock:
            for texture in textures:
                if id(texture.pixels) not in self._sheets:  # kept, so that the id stays its own
                    self._sheets[id(texture.pixels)] = texture.pixels, self._pack(texture)
        rows = [self._sheets[id(texture.pixels)][1] for texture in textures]
        return np.array(rows, SHEET).reshape(-1, LEVELS)

    def _pack(self, texture: Texture) -> Array:
        sheets = np.empty(LEVELS, SHEET)
        pixels: Array = texture.pixels
        for level in range(LEVELS):
            height, width, _ = pixels.shape
            rgba = cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)
            if texture.fine_detail:
                rgba[..., 3] = _clearance(rgba)
            framed = cv2.copyMakeBorder(rgba, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_REPLICATE)
            first = self._append(framed.view(np.uint32).ravel()) + MARGIN * (framed.shape[1] + 1)
            sheets[level] = first, width, height, texture.fine_detail
            half = max(width // 2, 1), max(height // 2, 1)
            pixels = cv2.resize(pixels, half, interpolation=cv2.INTER_AREA)
        return sheets

    def _append(self, block: Array) -> int:
        first, self._used = self._used, self._used + len(block)
        if self._used > len(self.texels):
            self.texels = np.resize(self.texels, self._used + len(self.texels) // 4)
        self.texels[first : self._used] = block
        return first


ATLAS = Atlas()


def _clearance(rgba: Array) -> Array:
    """Each texel's distance, by king's moves, from the nearest one that borders another colour."""
    square = np.ones((3, 3), np.uint8)
    plain = cv2.morphologyEx(rgba, cv2.MORPH_GRADIENT, square).view(np.uint32)[..., 0] == 0
    return np.asarray(cv2.distanceTransform(plain.view(np.uint8), cv2.DIST_C, 3).clip(max=255))
