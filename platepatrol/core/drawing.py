"""The colours, areas and text that the package's pictures are laid out with."""

from functools import cache, lru_cache
from typing import Any, NamedTuple

import cv2
import numpy as np

from platepatrol import assets
from platepatrol.core.arrays import Colour, Image

BACKGROUND, CARD = (20, 24, 32), (35, 41, 54)
BRIGHT, DIM = (236, 240, 246), (140, 150, 170)
GOOD, BAD = (96, 214, 140), (255, 112, 102)
ORANGE = (255, 122, 26)

_LONGEST_LINE = 1000  # characters; the rest would be off any picture


class Area(NamedTuple):
    """A rectangle of a picture, in pixels from its top left corner."""

    left: int
    top: int
    width: int
    height: int

    def of(self, picture: Image) -> Image:
        """A view of this part of a picture."""
        return picture[self.top : self.top + self.height, self.left : self.left + self.width]

    def fitted(self, width: int, height: int) -> "Area":
        """The largest part of this area, in its middle, that has that shape."""
        scale = min(self.width / width, self.height / height)
        across, down = max(round(width * scale), 1), max(round(height * scale), 1)
        left, top = self.left + (self.width - across) // 2, self.top + (self.height - down) // 2
        return Area(left, top, across, down)

    def paste(self, image: Image, picture: Image) -> None:
        """Paste in an RGB or grey image, as large as fits. A small one keeps its square pixels."""
        area = self.fitted(image.shape[1], image.shape[0])
        scale = area.height / len(image)
        shrinking = cv2.INTER_LINEAR if scale >= 0.5 else cv2.INTER_AREA
        method = cv2.INTER_NEAREST_EXACT if scale > 1 else shrinking
        area.of(picture)[:] = np.atleast_3d(cv2.resize(image, area[2:], interpolation=method))


@lru_cache(256)
def text_width(text: str, size: int) -> int:
    return round(float(_font(size).getlength(_one_line(text))))


def write(image: Image, text: str, corner: tuple[float, float], size: int, colour: Colour) -> None:
    """Write one line with its top left at `corner`. What falls outside the image is cut off."""
    left, top = round(corner[0]), round(corner[1])
    ink, clear = _lettering(text, size, tuple(colour))
    skipped_rows, skipped_columns = max(-top, 0), max(-left, 0)
    height, width, _ = ink[skipped_rows:, skipped_columns:].shape
    region = image[max(top, 0) :, max(left, 0) :][:height, :width]
    if region.size:
        shown = np.s_[
            skipped_rows : skipped_rows + region.shape[0],
            skipped_columns : skipped_columns + region.shape[1],
        ]
        region[:] = cv2.add(cv2.multiply(region, clear[shown], scale=1 / 255), ink[shown])


def write_up_to(
    image: Image, text: str, corner: tuple[float, float], size: int, colour: Colour
) -> None:
    """Write one line with its top right at `corner`."""
    write(image, text, (corner[0] - text_width(text, size), corner[1]), size, colour)


def _one_line(text: str) -> str:
    return " ".join(text[:_LONGEST_LINE].splitlines())


@cache
def _font(size: int) -> Any:
    from PIL import ImageFont  # not at the top, since every agent imports this file

    return ImageFont.truetype(assets.FONT, size)


@lru_cache(256)
def _lettering(text: str, size: int, colour: Colour) -> tuple[Image, Image]:
    """The text on black, and how much of the background shows through it, out of 255."""
    from PIL import Image as Pillow
    from PIL import ImageDraw

    canvas = Pillow.new("L", (text_width(text, size) + 2, round(size * 1.1)))
    ImageDraw.Draw(canvas).text((0, 0), _one_line(text), 255, _font(size))
    cover = np.asarray(canvas.convert("RGB"))
    return np.rint(cover * np.divide(colour, 255)).astype(np.uint8), 255 - cover
