"""Finding, reading and writing image files, and bringing large images down to a working size."""

import io
import struct
import warnings
import zlib
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from PIL.ExifTags import Base as Tag

from platepatrol.core.arrays import Array, Image
from platepatrol.core.errors import InputError
from platepatrol.perception.images import deep, formats
from platepatrol.support.descriptors import native_stderr_silenced
from platepatrol.support.files import MARK, chosen_files, opened

MAX_MEGAPIXELS = 120
MAX_BYTES = 2_000_000_000

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_COLOUR_TYPES = {1: 0, 3: 2}  # by the number of channels


def images_in(folder: Path) -> list[Path]:
    """List the images in a folder and below it, in order. A warning counts the other files."""
    return chosen_files(folder, is_image)


def is_image(path: Path) -> bool:
    """Whether a file's contents, or else its suffix, are of a format that `load_image` reads."""
    return formats.format_of(formats.head_of(path), path) in formats.READABLE


def load_image(path: Path | str) -> Image:
    """Read an image file as 8-bit RGB: upright, and with white behind any transparency.

    An image of more bits, or of floats, is scaled so that it keeps its contrast.
    """
    with opened(path, "images") as file:
        head = file.read(formats.HEAD_BYTES)
        kind = formats.format_of(head, Path(path))
        if kind is None:
            raise _not_an_image(path)
        if kind in formats.UNSUPPORTED:
            raise _unsupported(path, f"the {kind.name} format")
        if Path(path).stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES / 1e9:g} GB. Scale it down.")
        content = head + file.read()
    try:
        with warnings.catch_warnings(action="ignore"):  # Pillow's, of odd metadata and large sizes
            return _as_rgb(*_decode(content, kind.name))
    except PIL.Image.DecompressionBombError:
        raise InputError(f"{path} is over {MAX_MEGAPIXELS} megapixels. Scale it down.") from None
    except NotImplementedError:
        raise _unsupported(path, f"a rare kind of {kind.name}") from None
    except MemoryError:
        raise InputError(f"{path} does not fit in the memory. Scale it down.") from None
    except Exception:  # the decoders report damage by errors of every type
        if formats.is_rare_jpeg(content):
            raise _unsupported(path, "a rare kind of JPEG") from None
        raise _not_an_image(path) from None


def check_rgb(image: Image) -> None:
    """Raise InputError unless the image is uint8, of shape (height, width, 3)."""
    shape, dtype = np.shape(image), getattr(image, "dtype", type(image).__name__)
    if len(shape) != 3 or shape[2] != 3 or 0 in shape or dtype != np.uint8:
        raise InputError(
            f"Expected an RGB image, uint8 of shape (H, W, 3), not {dtype} of shape {shape}."
        )


def shrunk(image: Image, longest_side: int) -> tuple[Image, float]:
    """The image with no side over `longest_side` pixels, and the factor by which it shrank."""
    height, width = image.shape[:2]
    factor = max(height, width) / longest_side
    if factor <= 1:
        return image, 1.0
    size = max(round(width / factor), 1), max(round(height / factor), 1)
    return averaged_to(image, size), factor


def averaged_to(image: Image, size: Sequence[int]) -> Image:
    """The image at `size` (width, height), with each pixel the mean of those that it covers."""
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)


def decimated(image: Image, step: int) -> Image:
    """Every `step`-th pixel of an image, each way. Colours stay pure, as masks need."""
    height, width = image.shape[:2]
    size = -(-width // step), -(-height // step)
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_NEAREST), np.uint8)


def _decode(content: bytes, kind: str) -> tuple[PIL.Image.Image, int]:
    """The picture in 8 bits, and its EXIF orientation."""
    if kind in ("PFM", "HDR"):
        _check_size(*deep.size_of_float_map(content[: formats.HEAD_BYTES]))
        return _from_samples(deep.decode(content)), 1
    if kind == "TIFF" and deep.is_deep_tiff(tags := deep.tiff_tags(content)):
        bands = -(-tags.get(Tag.SamplesPerPixel, (1,))[0] // 4)
        _check_size(tags[Tag.ImageWidth][0] * bands, tags[Tag.ImageLength][0])
        return _from_samples(deep.decode_tiff(content, tags)), tags.get(Tag.Orientation, (1,))[0]
    try:
        return _decode_with_pillow(content, kind)
    except Exception:  # of any type, if it trips over the metadata
        bare, orientation = formats.stripped(content, kind)
        return _decode_with_pillow(bare, kind)[0], orientation


def _decode_with_pillow(content: bytes, kind: str) -> tuple[PIL.Image.Image, int]:
    image = PIL.Image.open(io.BytesIO(content), formats=[kind])
    _check_size(*image.size)
    if deep.is_deep_png_or_ppm(content) or (image.mode == "RGB" and deep.is_deep_jp2(content)):
        return _from_samples(deep.decode(content)), formats.orientation_of(image)
    with native_stderr_silenced() if kind == "TIFF" else nullcontext():
        image.load()
    orientation = 1 if kind == "TIFF" else formats.orientation_of(image)  # it turns these itself
    if image.mode.startswith(("I", "F")):  # deep grey, which it would clip at 255
        return _from_samples(np.atleast_3d(np.asarray(image))), orientation
    return image, orientation


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 1e6:
        raise PIL.Image.DecompressionBombError


def _from_samples(samples: Array) -> PIL.Image.Image:
    levels = deep.to_8_bits(samples)
    return PIL.Image.fromarray(levels[..., 0] if levels.shape[2] == 1 else levels)


def _as_rgb(image: PIL.Image.Image, orientation: int) -> Image:
    if orientation in formats.TURNS:
        image = image.transpose(formats.TURNS[orientation])
    if image.has_transparency_data:
        paper = PIL.Image.new("RGBA", image.size, "white")
        image = PIL.Image.alpha_composite(paper, image.convert("RGBA"))
    return np.array(image if image.mode == "RGB" else image.convert("RGB"))


def _not_an_image(path: Path | str) -> InputError:
    return InputError(f"{path} is damaged or not an image. Save it as PNG or JPEG.")


def _unsupported(path: Path | str, what: str) -> InputError:
    return InputError(f"{path} is in {what}, which is not supported. Convert it to PNG or JPEG.")


def png_bytes(image: Array) -> bytes:
    """Encode an RGB or grey image of 8 or 16 bits as a PNG file, with `MARK` in it."""
    height, width, channels = np.atleast_3d(image).shape
    bits, colour_type = 8 * image.itemsize, _COLOUR_TYPES[channels]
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
    return _SIGNATURE + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks
    )
