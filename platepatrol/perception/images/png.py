"""Writing PNG files quickly, with our mark in them."""

import struct
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from platepatrol.support.files import MARK

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_COLOUR_TYPES = {1: 0, 3: 2}  # by the number of channels


def png_bytes(image: NDArray[Any]) -> bytes:
    """A PNG file of an RGB or grey image of 8 or 16 bits, with `MARK` in it."""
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
