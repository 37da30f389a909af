"""Reading image files, and bringing large images down to a working size."""

import struct
import warnings
import zlib
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
from numpy.typing import NDArray

from platepatrol.errors import InputError
from platepatrol.files import MARK, files_in, opened
from platepatrol.perception.colours import Image

SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".bmp", ".webp", ".tif", ".tiff", ".gif", ".ppm", ".pgm"}
)
MAX_MEGAPIXELS = 120

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_COLOUR_TYPES = {1: 0, 3: 2}  # by the number of channels


def images_in(folder: Path) -> list[Path]:
    """The images in a folder and below it, in order. Hidden and other files are passed over."""
    return files_in(folder, SUFFIXES)


def load_image(path: Path | str) -> Image:
    """8-bit RGB as a viewer shows it: upright, and with white behind any transparency."""
    quietly = warnings.catch_warnings(action="ignore", category=PIL.Image.DecompressionBombWarning)
    try:
        with opened(path, "images") as stream, quietly, PIL.Image.open(stream) as file:
            if file.width * file.height > MAX_MEGAPIXELS * 1e6:
                raise PIL.Image.DecompressionBombError
            return _as_rgb(PIL.ImageOps.exif_transpose(file))
    except InputError:
        raise
    except PIL.Image.DecompressionBombError:
        raise InputError(f"{path} is over {MAX_MEGAPIXELS} megapixels. Scale it down.") from None
    except (OSError, SyntaxError, ValueError):  # as Pillow reports the various kinds of damage
        raise InputError(f"{path} is damaged or not an image. Save it as PNG or JPEG.") from None


def _as_rgb(image: PIL.Image.Image) -> Image:
    if image.mode.startswith(("I", "F")):  # deep grey, which Pillow would clip at 255
        grey = np.asarray(image, np.float32)
        image = PIL.Image.fromarray((grey * (255 / (grey.max() or 1))).clip(0).astype(np.uint8))
    if image.has_transparency_data:
        paper = PIL.Image.new("RGBA", image.size, "white")
        image = PIL.Image.alpha_composite(paper, image.convert("RGBA"))
    return np.array(image.convert("RGB"))


def load_grey(path: Path | str) -> Image:
    """A grey file's own levels, or a colour one's brightness."""
    return np.asarray(cv2.cvtColor(load_image(path), cv2.COLOR_RGB2GRAY), np.uint8)


def png_bytes(image: NDArray[Any]) -> bytes:
    """A PNG file of an RGB or grey image of 8 or 16 bits, with `MARK` in it."""
    height, width, channels = np.atleast_3d(image).shape
    bits, colour_type = 8 * image.itemsize, _PNG_COLOUR_TYPES[channels]
    samples = np.ascontiguousarray(image, image.dtype.newbyteorder(">"))
    # A zero before each row means no filter. For flat colours that is about as small, and three
    # times as quick as Pillow or OpenCV 4.10, which cannot be told to leave filters out.
    rows = np.pad(samples.reshape(height, -1).view(np.uint8), ((0, 0), (1, 0)))
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, bits, colour_type, 0, 0, 0),
        b"tEXt" + b"Comment\0" + MARK.encode(),
        b"IDAT" + zlib.compress(rows.data, 1),
        b"IEND",
    )
    return _PNG_SIGNATURE + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks
    )


def check_rgb(image: Image) -> None:
    shape, dtype = np.shape(image), getattr(image, "dtype", type(image).__name__)
    if len(shape) != 3 or shape[2] != 3 or 0 in shape or dtype != np.uint8:
        raise InputError(
            f"Expected an RGB image, uint8 of shape (H, W, 3), not {dtype} of shape {shape}."
        )


def shrunk(image: Image, longest_side: int) -> tuple[Image, float]:
    """The image at no more than that size, and the factor by which it shrank."""
    height, width = image.shape[:2]
    factor = max(height, width) / longest_side
    if factor <= 1:
        return image, 1.0
    size = max(round(width / factor), 1), max(round(height / factor), 1)
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8), factor


def sampled(image: Image, step: int) -> Image:
    """Every `step`-th pixel each way. Colours stay pure, as masks need."""
    height, width = image.shape[:2]
    size = -(-width // step), -(-height // step)
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_NEAREST), np.uint8)
