"""Finding which way up an image goes, whatever else its metadata holds."""

import re
import struct
from contextlib import suppress

import PIL.Image
from PIL.ExifTags import Base as Tag

from platepatrol.perception.images.deep import tiff_tags, with_directory

_TURNS = {
    2: PIL.Image.Transpose.FLIP_LEFT_RIGHT,
    3: PIL.Image.Transpose.ROTATE_180,
    4: PIL.Image.Transpose.FLIP_TOP_BOTTOM,
    5: PIL.Image.Transpose.TRANSPOSE,
    6: PIL.Image.Transpose.ROTATE_270,
    7: PIL.Image.Transpose.TRANSVERSE,
    8: PIL.Image.Transpose.ROTATE_90,
}
"""What brings a picture upright, by its EXIF orientation."""
_SHORT = 3
_JPEG_EXIF = re.compile(rb"(\xff\xe1..)Exif(?=\0\0)", re.DOTALL)
_PNG_PIXEL_CHUNKS = b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND"


def upright(image: PIL.Image.Image, orientation: int) -> PIL.Image.Image:
    return image.transpose(_TURNS[orientation]) if orientation in _TURNS else image


def orientation_of(image: PIL.Image.Image) -> int:
    """From 1 to 8, as EXIF numbers them; 1 is upright."""
    with suppress(Exception):  # Pillow's errors for malformed metadata are of every type
        exif = image.info.get("exif", b"")
        return _orientation_in(exif) or int(image.getexif().get(Tag.Orientation, 1))
    return 1


def stripped(content: bytes, kind: str) -> tuple[bytes, int]:
    """A file without its metadata, and the orientation that it had."""
    if kind == "JPEG" and (exif := _JPEG_EXIF.search(content)):
        hidden = _JPEG_EXIF.sub(rb"\1None", content)
        return hidden, _orientation_in(content[exif.end(1) :]) or 1
    if kind == "TIFF":
        tags = tiff_tags(content)
        (orientation, *_) = tags.pop(Tag.Orientation, (1,))
        return with_directory(content, tags), orientation
    if kind == "PNG":
        return _stripped_png(content)
    raise ValueError


def _stripped_png(content: bytes) -> tuple[bytes, int]:
    start = 8
    kept, orientation = [content[:start]], None
    while start < len(content):
        length, name = struct.unpack_from(">I4s", content, start)
        chunk = content[start : start + length + 12]
        if name in _PNG_PIXEL_CHUNKS:
            kept.append(chunk)
        elif name == b"eXIf":
            orientation = _orientation_in(chunk[8:])
        elif not name.isalpha():
            break
        start += len(chunk)
    return b"".join(kept), orientation or 1


def _orientation_in(exif: bytes) -> int | None:
    """Read directly, since Pillow gives up at the first tag before it that is malformed."""
    exif = exif.removeprefix(b"Exif\0\0")
    order = "<" if exif.startswith(b"II") else ">"
    with suppress(struct.error):
        (start,) = struct.unpack_from(f"{order}I", exif, 4)
        (count,) = struct.unpack_from(f"{order}H", exif, start)
        for entry in range(start + 2, start + 2 + 12 * count, 12):
            tag, kind, _, value = struct.unpack_from(f"{order}HHIH", exif, entry)
            if (tag, kind) == (Tag.Orientation, _SHORT):
                return int(value)
    return None
