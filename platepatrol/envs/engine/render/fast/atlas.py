"""Textures and their mipmaps, packed into one array that all renderers share."""

import threading
from collections.abc import Sequence

import cv2
import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.envs.engine.render.scene import Texture

LEVELS = 8
"""The levels of a mipmap, each half as wide and high as the one before."""
MARGIN = 4
"""Texels repeated round each level, so that a filter need not mind the edges."""
PATCH_BITS = 2
"""A patch is 4 x 4 texels. Patches stay in the cache, so plain areas are drawn from them."""

MIPMAP = np.dtype(
    [
        (name, np.int64)
        for name in ("first", "pitch", "width", "height", "patches", "fine_detail", "anisotropic")
    ]
)
"""One level of one texture. `first` and `patches` index its top left texel and patch."""


class Atlas:
    """The texels of every texture so far. It only grows, but a town's textures are few."""

    def __init__(self) -> None:
        self.texels = np.empty(1 << 24, np.int32)  # pages cost nothing until they are used
        """Colours, red in the lowest byte. A patch's highest says how many texels off it holds."""
        self._used = 0
        self._mipmaps: dict[int, tuple[Array, Array]] = {}
        self._lock = threading.Lock()

    def mipmaps(self, textures: Sequence[Texture]) -> Array:
        """Pack any new textures, and return a row of `LEVELS` records for each of them."""
        with self._lock:
            for texture in textures:
                if id(texture.pixels) not in self._mipmaps:  # kept, so that the id stays its own
                    self._mipmaps[id(texture.pixels)] = texture.pixels, self._pack(texture)
        rows = [self._mipmaps[id(texture.pixels)][1] for texture in textures]
        return np.array(rows, MIPMAP).reshape(-1, LEVELS)

    def _pack(self, texture: Texture) -> Array:
        mipmaps = np.empty(LEVELS, MIPMAP)
        filtering = texture.fine_detail, texture.is_anisotropic
        pixels: Array = texture.pixels
        for level in range(LEVELS):
            height, width, _ = pixels.shape
            rgba = cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)
            patches = self._append(_patches(rgba)) if texture.fine_detail else 0
            framed = cv2.copyMakeBorder(rgba, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_REPLICATE)
            first = self._append(framed) + MARGIN * (framed.shape[1] + 1)
            mipmaps[level] = first, framed.shape[1], width, height, patches, *filtering
            half = max(width // 2, 1), max(height // 2, 1)
            if level == 1 and texture.from_afar is not None:
                pixels = texture.from_afar
            pixels = cv2.resize(pixels, half, interpolation=cv2.INTER_AREA)
        return mipmaps

    def _append(self, rgba: Array) -> int:
        block = rgba.view(np.int32).ravel()
        first, self._used = self._used, self._used + len(block)
        if self._used > len(self.texels):
            self.texels = np.resize(self.texels, self._used + len(self.texels) // 4)
        self.texels[first : self._used] = block
        return first


ATLAS = Atlas()


def _patches(rgba: Array) -> Array:
    """A texture's patches, with one more across and down for places exactly on its far edges."""
    side = 1 << PATCH_BITS
    rgba = cv2.copyMakeBorder(rgba, 0, 1, 0, 1, cv2.BORDER_REPLICATE)
    rgba[..., 3] = cv2.erode(_clearance(rgba), np.ones((side, side), np.uint8), anchor=(0, 0))
    return np.ascontiguousarray(rgba[::side, ::side])


def _clearance(rgba: Array) -> Array:
    """Each texel's distance, by king's moves, from the nearest one that borders another colour."""
    square = np.ones((3, 3), np.uint8)
    plain = cv2.morphologyEx(rgba, cv2.MORPH_GRADIENT, square).view(np.uint32)[..., 0] == 0
    return np.asarray(cv2.distanceTransform(plain.view(np.uint8), cv2.DIST_C, 3).clip(max=255))
