"""The texture of a tile: grass, road, white lines, marker lines and crosswalks."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from platepatrol.core.arrays import Colour, Image
from platepatrol.core.tiles import (
    LINE_WIDTH,
    SAMPLES,
    STOP_LINE,
    TILE_SIZE,
    Tile,
    distance_to_paving,
    towards,
)

GRASS = (28, 140, 68)
ROAD = (84, 84, 84)
WHITE = (255, 255, 255)
MARKER = (107, 119, 111)
STOP_BAR = (255, 0, 0)

MARKER_WIDTH = 0.0026
STRIPES = 5
STRIPE_LENGTH = 0.2
STRIPE_SPACING = 0.04
STOP_BAR_DISTANCE = 0.18


@cache
def tile_texture(tile: Tile) -> Image:
    image = np.tile(np.array(GRASS, np.uint8), (SAMPLES, SAMPLES, 1))
    paving = distance_to_paving(tile)
    _paint(image, paving - LINE_WIDTH, WHITE)
    _paint(image, paving, ROAD)
    for side in tile.exits:  # each of the two tiles at a seam shows half of its marker line
        _paint(image, np.maximum(paving, (TILE_SIZE - MARKER_WIDTH) / 2 - towards(side)), MARKER)
        if tile.stop_lines:
            _paint(
                image, np.maximum(paving, abs(towards(side) - STOP_LINE) - LINE_WIDTH / 2), WHITE
            )
    if tile.crosswalk:
        side = min(tile.exits)
        along, across = abs(towards(side)), towards(side.turned(1))
        middles = (np.arange(STRIPES) - STRIPES // 2) * STRIPE_SPACING
        stripes = np.min([abs(across - middle) for middle in middles], axis=0) - LINE_WIDTH / 2
        _paint(image, np.maximum(stripes, along - STRIPE_LENGTH / 2), WHITE)
        _paint(image, np.maximum(paving, abs(along - STOP_BAR_DISTANCE) - LINE_WIDTH / 2), STOP_BAR)
    return image


def _paint(image: Image, distance: NDArray[np.floating], colour: Colour) -> None:
    """Colour the samples at a negative distance, and blend those on the outline."""
    cover = 0.5 - distance * (SAMPLES / TILE_SIZE)
    image[cover >= 1] = colour
    outline = (cover > 0) & (cover < 1)
    share = cover[outline][:, None]
    image[outline] = np.rint(image[outline] * (1 - share) + share * colour)
