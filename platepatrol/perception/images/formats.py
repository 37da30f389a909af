"""What an image file says of itself: its format, supported or not, and which way up it goes."""

import re
import struct
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import PIL.features
import PIL.Image
from PIL.ExifTags import Base as Tag

from platepatrol.perception.images.deep import tiff_tags, with_directory

HEAD_BYTES = 1024  # enough of a file to tell its format


class Format(NamedTuple):
    name: str  # Pillow's, for the formats that it decodes
    suffixes: tuple[str, ...]
    signature: bytes | None
    """A regular expression for the start of a file, if the format has a sure one."""


_BRAND = rb"....ftyp(?:....){0,8}?"  # an ISO media file lists its brands, in four letters each
_SPACE = rb"(?:\s|#[^\n]*\n)+"

_AVIF = Format("AVIF", (".avif",), _BRAND + b"avi[fs]")
_HAS_AVIF = "avif" in PIL.features.get_supported_modules()

READABLE = (
    Format("PNG", (".png", ".apng"), rb"\x89PNG\r\n"),
    Format("JPEG", (".jpg", ".jpeg", ".jfif", ".jpe", ".jif", ".mpo"), rb"\xff\xd8\xff"),
    Format("TIFF", (".tif", ".tiff"), rb"II[*+]\0|MM\0[*+]"),
    Format("WEBP", (".webp",), rb"RIFF....WEBP"),
    Format("GIF", (".gif",), rb"GIF8[79]a"),
    Format("BMP", (".bmp",), rb"BM.{12}[\x0c-\x7c]\0\0\0"),
    Format("PPM", (".ppm", ".pgm", ".pbm", ".pnm"), rb"P[1-6]%b\d+%b\d+\s" % (_SPACE, _SPACE)),
    Format("PFM", (".pfm",), rb"P[Ff]\s\d+\s+\d+\s"),
    Format("HDR", (), rb"#\?(?:RADIANCE|RGBE)"),
    Format("JPEG2000", (".jp2", ".j2k"), rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51"),
    Format("PSD", (".psd",), rb"8BPS\0"),
    Format("QOI", (".qoi",), rb"qoif\0"),
    Format("DDS", (".dds",), rb"DDS \x7c\0"),
    Format("SGI", (".sgi",), rb"\x01\xda[\0\1][\1\2]\0"),
    Format("SUN", (".ras",), rb"\x59\xa6\x6a\x95"),
    Format("DIB", (".dib",), None),
    Format("ICO", (".ico",), None),
    Format("PCX", (".pcx",), None),
    Format("TGA", (".tga",), None),
    Format("ICNS", (".icns",), None),
    Format("XBM", (".xbm",), None),
    Format("XPM", (".xpm",), None),
    *[_AVIF] * _HAS_AVIF,
)

# Most of these are TIFF files too, of which Pillow would give only the thumbnail.
_CAMERA_RAW = Format(
    "camera raw",
    (
        *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dng", ".erf", ".iiq", ".kdc", ".mrw", ".nef"),
        *(".nrw", ".orf", ".pef", ".raf", ".raw", ".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f"),
    ),
    rb"II\*\0....CR|IIR[OS]|IIU\0|FUJIFILM|II\x1a\0\0\0HEAP|....ftypcrx ",
)
UNSUPPORTED = (
    *[_AVIF] * (not _HAS_AVIF),
    Format("HEIC", (".heic", ".heif", ".hif"), _BRAND + b"(?:hei[cx]|m[is]f1)"),
    Format("JPEG XL", (".jxl",), rb"\xff\x0a|\0\0\0\x0cJXL "),
    Format("JPEG-LS", (".jls",), None),
    Format("X window dump", (".xwd",), None),
    Format("JPEG XR", (".jxr", ".wdp"), rb"II\xbc"),
    Format("OpenEXR", (".exr",), rb"\x76\x2f\x31\x01"),
    Format("SVG", (".svg", ".svgz"), rb"(?:\xef\xbb\xbf)?\s*(?:<[?!][^<]*)*<svg"),
    Format("PDF", (".pdf",), rb"%PDF-"),
    Format("PostScript", (".eps", ".ps"), rb"%!PS|\xc5\xd0\xd3\xc6"),
    Format("DICOM", (".dcm",), rb".{128}DICM"),
    Format("FITS", (".fits",), rb"SIMPLE  ="),
    Format("GIMP", (".xcf",), rb"gimp xcf"),
    Format("PAM", (".pam",), rb"P7\n"),
    Format("DPX", (".dpx",), rb"SDPX|XPDS"),
    Format("Windows metafile", (".wmf", ".emf"), rb"\xd7\xcd\xc6\x9a"),
    _CAMERA_RAW,
)

SUFFIXES = frozenset(suffix for kind in READABLE for suffix in kind.suffixes)
"""The suffixes of the formats that we decode."""

_SIGNATURES = [
    (re.compile(kind.signature, re.DOTALL), kind)
    for kind in (_CAMERA_RAW, *READABLE, *UNSUPPORTED)
    if kind.signature
]
_BY_SUFFIX = {suffix: kind for kind in READABLE + UNSUPPORTED for suffix in kind.suffixes}


def head_of(path: Path) -> bytes:
    """A file's first bytes; none if it cannot be read, or is a pipe that reading would use up."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(HEAD_BYTES)
    return b""


def is_rare_jpeg(content: bytes) -> bool:
    """Whether a file has the frame header of lossless JPEG, JPEG-LS or 12-bit JPEG."""
    header = rb"\xff(?:[\xc3\xf7]\0[\x0b\x11]|[\xc1\xc2]\0[\x0b\x11]\x0c)"
    return content.startswith(b"\xff\xd8") and bool(re.search(header, content))


def format_by_contents(head: bytes) -> Format | None:
    return next((kind for signature, kind in _SIGNATURES if signature.match(head)), None)


def format_of(head: bytes, path: Path) -> Format | None:
    """A file's format, by its first bytes or else its suffix. None if neither is an image's."""
    found, named = format_by_contents(head), _BY_SUFFIX.get(path.suffix.lower())
    if named is _CAMERA_RAW and found and found.name == "TIFF":
        return named
    return found or named


TURNS = {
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


def orientation_of(image: PIL.Image.Image) -> int:
    """An image's EXIF orientation, from 1 to 8, where 1 is upright."""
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
    """Find the orientation in raw EXIF, since Pillow gives up at the first malformed tag."""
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
