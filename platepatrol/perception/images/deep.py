"""Images of over 8 bits, which Pillow would cut down or refuse: decoding them, and scaling them.

A file seldom says how much of its range is used: a 10-bit camera's frames are stored in 16 bits,
and a thermal camera's lie in a narrow band far from zero. So the samples themselves decide.
"""

import io
import re
import struct

import cv2
import numpy as np
from PIL import TiffImagePlugin as Tiff
from PIL.ExifTags import Base as Tag

from platepatrol.core.arrays import Array, Image
from platepatrol.support.descriptors import native_stderr_silenced

Tags = dict[int, tuple[int, ...]]
"""A TIFF's fields, by number."""

_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB = 0, 1, 2
_UNSIGNED, _SIGNED, _FLOAT = 1, 2, 3
_NO_PREDICTOR, _DIFFERENCES = 1, 2
_PREMULTIPLIED, _STRAIGHT = 1, 2
_SEPARATE_PLANES = 2
_LONG = 4
_PIECES = Tiff.STRIPOFFSETS, Tiff.STRIPBYTECOUNTS, Tiff.TILEOFFSETS, Tiff.TILEBYTECOUNTS
_LAYOUT = (
    *(Tiff.IMAGEWIDTH, Tiff.IMAGELENGTH, Tiff.ROWSPERSTRIP, Tiff.TILEWIDTH, Tiff.TILELENGTH),
    *(Tiff.COMPRESSION, Tiff.PREDICTOR, Tiff.FILLORDER, *_PIECES),
)
_MEANING = (
    *(Tiff.BITSPERSAMPLE, Tiff.SAMPLEFORMAT, Tiff.SAMPLESPERPIXEL, Tiff.EXTRASAMPLES),
    *(Tiff.PLANAR_CONFIGURATION, Tiff.PHOTOMETRIC_INTERPRETATION, Tiff.COLORMAP, Tag.Orientation),
)
_PNG_OF_16_BITS = re.compile(rb"\x89PNG.{20}\x10", re.DOTALL)
_PPM_MAXIMUM = re.compile(rb"P[2356](?:(?:\s|#.*\n)+(\d+)){3}")

_WHOLE_WHITES = (255, 1023, 4095, 16383, 65535)
_FLOAT_WHITES = (1, 255)
_NO_DATA = 1e30  # maps mark their gaps with the most negative float
_STRAY_FRACTION = 0.0005  # of the samples at each end, which may be hot or dead pixels
_STRAY_STRETCH = 4  # they are, if they alone make the range so many times as wide


def decode(content: bytes) -> Array:
    """Decode a file to samples, (height, width, channels), in RGB order and not yet upright."""
    with native_stderr_silenced():
        samples = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None:
        raise ValueError
    samples = np.atleast_3d(samples)
    return samples if samples.shape[2] == 1 else samples[..., [2, 1, 0, 3][: samples.shape[2]]]


def is_deep_jp2(content: bytes) -> bool:
    """Whether a file is JPEG 2000 of over 8 bits, by the first channel in its SIZ segment."""
    start = content.find(b"\xff\x4f\xff\x51") if content[:8].endswith(b"jP  ") else 0
    segment = content[start : start + 43]
    return segment.startswith(b"\xff\x4f\xff\x51") and segment[-1] & 0x7F >= 8


def is_deep_png_or_ppm(content: bytes) -> bool:
    ppm = _PPM_MAXIMUM.match(content)
    return int(ppm[1]) > 255 if ppm else bool(_PNG_OF_16_BITS.match(content))


def size_of_float_map(head: bytes) -> tuple[int, int]:
    """The two sides of a PFM or a Radiance HDR file, from its header."""
    if not (sides := re.search(rb"(?:^P[Ff]|\n[-+]Y)\s(\d+)\s+(?:[-+]X )?(\d+)", head)):
        raise ValueError
    return int(sides[1]), int(sides[2])


def tiff_tags(content: bytes) -> Tags:
    """The fields that describe the pixels of a TIFF's first image."""
    file = io.BytesIO(content)
    is_big = b"+" in content[:4]
    directory = Tiff.ImageFileDirectory_v2(file.read(16 if is_big else 8))
    file.seek(directory.next or 0)
    directory.load(file)
    fields = {tag: np.atleast_1d(directory[tag]) for tag in _LAYOUT + _MEANING if tag in directory}
    return {tag: tuple(field.tolist()) for tag, field in fields.items() if field.dtype.kind == "i"}


def is_deep_tiff(tags: Tags) -> bool:
    is_plain = _first(tags, Tiff.PHOTOMETRIC_INTERPRETATION) <= _RGB
    is_unsigned = _first(tags, Tiff.SAMPLEFORMAT) == _UNSIGNED
    return is_plain and (_first(tags, Tiff.BITSPERSAMPLE) > 8 or not is_unsigned)


def decode_tiff(content: bytes, tags: Tags) -> Array:
    """Decode a TIFF to samples, leaving out any bands beyond the colours and their alpha.

    OpenCV scrambles separate planes, and refuses some types and numbers of channels. So it is
    given the same data under a new directory, which describes it in terms that OpenCV gets right.
    """
    count, predictor = _first(tags, Tiff.SAMPLESPERPIXEL), _first(tags, Tiff.PREDICTOR)
    photometric = _first(tags, Tiff.PHOTOMETRIC_INTERPRETATION)
    extra = _first(tags, Tiff.EXTRASAMPLES, _STRAIGHT if count == 4 else 0)
    colours = 3 if photometric == _RGB or count == 3 else 1
    kept = min(colours + (extra in (_PREMULTIPLIED, _STRAIGHT) and count > colours), count)
    if _first(tags, Tiff.PLANAR_CONFIGURATION) == _SEPARATE_PLANES:
        planes = (_plane(tags, number, count) for number in range(kept))
        samples = np.dstack([_decode_as(content, plane, 1) for plane in planes])
    elif count in (1, 3, 4):
        samples = _decode_as(content, tags, count)[..., :kept]
    elif predictor in (_NO_PREDICTOR, _DIFFERENCES):
        samples = _decode_side_by_side(content, tags, count)[..., :kept]
    else:
        raise NotImplementedError
    if photometric == _WHITE_IS_ZERO:
        grey = samples[..., 0]
        grey[:] = -grey if samples.dtype.kind == "f" else ~grey
    if extra == _PREMULTIPLIED and kept > colours and (opaque := samples[..., -1].max()) > 0:
        fraction = samples[..., -1:] / opaque
        samples[..., :-1] = np.minimum(samples[..., :-1] / np.where(fraction, fraction, 1), opaque)
    return samples


def _first(tags: Tags, tag: int, default: int = 1) -> int:
    return tags.get(tag, (default,))[0]


def _plane(tags: Tags, number: int, count: int) -> Tags:
    """The tags of just one plane's strips or tiles."""
    each = {tag: len(tags[tag]) // count for tag in _PIECES if tag in tags}
    return tags | {tag: tags[tag][number * n : (number + 1) * n] for tag, n in each.items()}


def _decode_side_by_side(content: bytes, tags: Tags, count: int) -> Array:
    """Decode interleaved channels as one grey image that is `count` times as wide."""
    widths = {t: (tags[t][0] * count,) for t in (Tiff.IMAGEWIDTH, Tiff.TILEWIDTH) if t in tags}
    wide = _decode_as(content, tags | widths | {Tiff.PREDICTOR: (_NO_PREDICTOR,)}, 1)
    samples = wide.reshape(len(wide), -1, count)
    if _first(tags, Tiff.PREDICTOR) == _DIFFERENCES:
        step = _first(tags, Tiff.TILEWIDTH, samples.shape[1])
        for left in range(0, samples.shape[1], step):
            tile = samples.view(f"u{samples.itemsize}")[:, left : left + step]
            tile[:] = tile.cumsum(axis=1, dtype=tile.dtype)
    return samples


def _decode_as(content: bytes, tags: Tags, count: int) -> Array:
    bits, kind = _first(tags, Tiff.BITSPERSAMPLE), _first(tags, Tiff.SAMPLEFORMAT)
    # Half floats and unsigned 32-bit numbers come through as other types of the same size.
    stand_in = _UNSIGNED if bits <= 16 else _FLOAT if kind == _FLOAT or bits == 64 else _SIGNED
    fields = {tag: tags[tag] for tag in _LAYOUT if tag in tags} | {
        Tiff.BITSPERSAMPLE: (bits,) * count,
        Tiff.SAMPLEFORMAT: (stand_in,) * count,
        Tiff.SAMPLESPERPIXEL: (count,),
        Tiff.PHOTOMETRIC_INTERPRETATION: (_BLACK_IS_ZERO if count == 1 else _RGB,),
    }
    samples = np.ascontiguousarray(decode(with_directory(content, fields)))
    return samples.view({_SIGNED: "i", _FLOAT: "f"}.get(kind, "u") + str(samples.itemsize))


def with_directory(content: bytes, fields: Tags) -> bytes:
    """The file with those fields added at its end, in place of its own."""
    order = "<" if content.startswith(b"II") else ">"
    entries, lists = b"", b""
    for tag, values in sorted(fields.items()):
        value = values[0] if len(values) == 1 else len(content) + len(lists)
        entries += struct.pack(f"{order}HHII", tag, _LONG, len(values), value)
        lists += struct.pack(f"{order}{len(values)}I", *values)
    header = struct.pack(f"{order}2sHI", content[:2], 42, len(content) + len(lists))
    directory = struct.pack(f"{order}H", len(fields)) + entries + bytes(4)
    return b"".join([header, memoryview(content)[len(header) :], lists, directory])


def to_8_bits(samples: Array) -> Image:
    """Scale samples, (height, width, channels), to 8 bits: grey or RGB, and then any alpha.

    All colour channels share one scale. NaN is black.
    """
    colours = 1 if samples.shape[2] < 3 else 3
    colour, alpha = samples[..., :colours], samples[..., colours : colours + 1]
    if not alpha.size:
        return _scaled(colour, *_black_and_white(colour))
    whites = (1, *_WHOLE_WHITES)
    most = float(np.nan_to_num(alpha).max())
    opaque = next((white for white in whites if white >= most), most)
    levels = _black_and_white(colour[alpha[..., 0] > 0])
    return np.dstack([_scaled(colour, *levels), _scaled(alpha, 0, opaque)])


def _black_and_white(samples: Array) -> tuple[float, float]:
    """The levels of black and white: a usual range if the samples fill half of it, or their own."""
    is_float = samples.dtype.kind == "f"
    values = samples[np.abs(samples) < np.float64(_NO_DATA)] if is_float else samples.ravel()
    if not values.size:
        return 0, 1
    low, high = _extremes(values)
    white = next((n for n in (_FLOAT_WHITES if is_float else _WHOLE_WHITES) if n >= high), high)
    if low == high:
        return min(low, 0), white
    fills_half = high - low >= white / 2
    return (0, white) if low >= 0 and (fills_half or _was_8_bits(values, white)) else (low, high)


def _extremes(values: Array) -> tuple[float, float]:
    strays = int(_STRAY_FRACTION * values.size)
    ranks = [0, strays, values.size - 1 - strays, values.size - 1]
    least, low, high, most = map(float, np.partition(values, ranks)[ranks])
    return (low, high) if 0 < _STRAY_STRETCH * (high - low) < most - least else (least, most)


def _was_8_bits(values: Array, white: float) -> bool:
    """Whether an ordinary image was only saved deeper, and so should come back as it was."""
    if white not in (1, 65535):
        return False
    levels = values * np.float32(255 / white)
    whole = np.rint(levels)
    return bool(np.abs(levels - whole).max() < 1e-3 and whole.min() < whole.max())


def _scaled(samples: Array, black: float, white: float) -> Image:
    # In place, and in single precision where that holds the samples, since images can be large.
    levels = samples.astype(np.promote_types(samples.dtype, np.float32))
    levels.clip(black, white, out=levels)
    levels -= black
    levels /= (white - black) / 255
    return np.asarray(np.rint(np.nan_to_num(levels, copy=False), out=levels), np.uint8)
