"""The scene's textures, packed with their smaller copies into one array."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from platepatrol.compiled import Array
from platepatrol.envs.render.scene import Texture

LEVELS = 8
"""Each is half as wide and high as the one before."""


class Atlas(NamedTuple):
    texels: Array
    """Red in the lowest byte. The highest is how many texels away the colour stays the same."""
    levels: Array
    """For each texture and level: its first texel's index, its width and its height."""
    fine_detail: Array


def pack_textures(textures: Sequence[Texture]) -> Atlas:
    blocks, size = [np.empty(0, np.uint32)], 0
    levels = np.empty((len(textures), LEVELS, 3), np.int64)
    for index, texture in enumerate(textures):
        pixels: Array = texture.pixels
        for level in range(LEVELS):
            height, width, _ = pixels.shape
            levels[index, level] = size, width, height
            texels = cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)
            if texture.fine_detail:
                texels[..., 3] = _clearance(texels)
            blocks.append(texels.view(np.uint32).ravel())
            size += width * height
            half = max(width // 2, 1), max(height // 2, 1)
            pixels = cv2.resize(pixels, half, interpolation=cv2.INTER_AREA)
    return Atlas(np.concatenate(blocks), levels, np.array([t.fine_detail for t in textures], bool))


def _clearance(rgba: Array) -> Array:
    """Each texel's distance, by king's moves, from the nearest one that borders another colour."""
    square = np.ones((3, 3), np.uint8)
    plain = cv2.morphologyEx(rgba, cv2.MORPH_GRADIENT, square).view(np.uint32)[..., 0] == 0
    return np.asarray(cv2.distanceTransform(plain.view(np.uint8), cv2.DIST_C, 3).clip(max=255))
