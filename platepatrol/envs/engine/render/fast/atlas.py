"""Textures, packed with their smaller copies into one array that all renderers share."""

import threading
from collections.abc import Sequence

import cv2
import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.envs.engine.render.scene import Texture

LEVELS = 8
"""Each is half as wide and high as the one before."""
MARGIN = 4
"""Texels repeated round each level, so that a filter need not mind the edges."""
PATCH_BITS = 2
"""A patch is 4 x 4 texels. Patches stay in the cache, so plain areas are drawn from them."""

SHEET = np.dtype(
    [(name, np.int64) for name in ("first", "pitch", "width", "height", "fine_detail", "patches")]
)
"""One level of one texture. `first` and `patches` index its top left texel and patch."""


class Atlas:
    """It only grows. A town's textures come from a small set, so it does not grow far."""

    def __init__(self) -> None:
        self.texels = np.empty(1 << 24, np.int32)  # pages cost nothing until they are used
        """Red in the lowest byte. A patch's highest is how many texels away the colour holds."""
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
            patches = self._append(_patches(rgba)) if texture.fine_detail else 0
            framed = cv2.copyMakeBorder(rgba, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_REPLICATE)
            first = self._append(framed) + MARGIN * (framed.shape[1] + 1)
            sheets[level] = first, framed.shape[1], width, height, texture.fine_detail, patches
            half = max(width // 2, 1), max(height // 2, 1)
            pixels = cv2.resize(pixels, half, interpolation=cv2.INTER_AREA)
        return sheets

    def _append(self, rgba: Array) -> int:
        block = rgba.view(np.int32).ravel()
        first, self._used = self._used, self._used + len(block)
        if self._used > len(self.texels):
            self.texels = np.resize(self.texels, self._used + len(self.texels) // 4)
        self.texels[first : self._used] = block
        return first


ATLAS = Atlas()


def _patches(rgba: Array) -> Array:
    """With one more across and down, for places exactly on the texture's far edges."""
    side = 1 << PATCH_BITS
    rgba = cv2.copyMakeBorder(rgba, 0, 1, 0, 1, cv2.BORDER_REPLICATE)
    rgba[..., 3] = cv2.erode(_clearance(rgba), np.ones((side, side), np.uint8), anchor=(0, 0))
    return np.ascontiguousarray(rgba[::side, ::side])


def _clearance(rgba: Array) -> Array:
    """Each texel's distance, by king's moves, from the nearest one that borders another colour."""
    square = np.ones((3, 3), np.uint8)
    plain = cv2.morphologyEx(rgba, cv2.MORPH_GRADIENT, square).view(np.uint32)[..., 0] == 0
    return np.asarray(cv2.distanceTransform(plain.view(np.uint8), cv2.DIST_C, 3).clip(max=255))
