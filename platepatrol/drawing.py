"""Text on pictures, in the package's own font."""

from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from platepatrol import assets

Colour = tuple[int, int, int]


def text_width(text: str, size: int) -> int:
    return round(_font(size).getlength(text))


def write(
    image: NDArray[np.uint8], text: str, corner: tuple[float, float], size: int, colour: Colour
) -> None:
    """Write one line with its top left at `corner`. What falls outside the image is cut off."""
    left, top = round(corner[0]), round(corner[1])
    cover = _coverage(text, size)[max(-top, 0) :, max(-left, 0) :]
    region = image[max(top, 0) :, max(left, 0) :][: cover.shape[0], : cover.shape[1]]
    cover = cover[: region.shape[0], : region.shape[1]]
    region[:] = region + cover * (np.array(colour, np.float32) - region)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(assets.FONT, size)


@lru_cache(256)
def _coverage(text: str, size: int) -> NDArray[np.float32]:
    canvas = Image.new("L", (text_width(text, size) + 2, round(size * 1.1)))
    ImageDraw.Draw(canvas).text((0, 0), text, 255, _font(size))
    return np.asarray(canvas, np.float32)[..., None] / np.float32(255)
