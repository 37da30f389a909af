"""What PCD and PLY share: a header of text, then a table with a row for each point."""

import io
import re
import warnings
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from platepatrol.core.arrays import Array
from platepatrol.core.geometry import Vector
from platepatrol.perception.clouds.cloud import Cloud

MAX_POINTS = 10_000_000
MAX_HEADER_BYTES = 1_000_000

_CHANNELS = (
    ("red", "green", "blue"),
    ("r", "g", "b"),
    ("diffuse_red", "diffuse_green", "diffuse_blue"),
)
_PACKED = ("rgb", "rgba")
_COLOUR_FIELDS = frozenset(chain(_PACKED, *_CHANNELS))
_SINGLE_PRECISION_REACH = 1000.0  # metres, within which a float32 is good to 0.1 mm


class BadCloudError(Exception):
    """A cloud file cannot be read. The message is worded to follow the file's name."""


def damaged(what: str) -> BadCloudError:
    return BadCloudError(f"{what}. Copy or export it again.")


class Field(NamedTuple):
    name: str
    kind: np.dtype[Any]
    repeats: int = 1

    @property
    def size(self) -> int:
        return self.kind.itemsize * self.repeats


Columns = Mapping[str, Array]


def split_header(content: bytes, last_word: bytes) -> tuple[list[list[str]], bytes]:
    """The words of each line, in lower case, and what follows the line with the last word."""
    last_line = rb"(?im)^[ \t]*" + last_word + rb"\b.*(\n|\Z)"
    if not (match := re.search(last_line, content[:MAX_HEADER_BYTES])):
        raise BadCloudError("has no whole PCD or PLY header. Export it as one of those.")
    lines = content[: match.end()].lower().splitlines()
    words = [line.partition(b"#")[0].decode(errors="replace").split() for line in lines]
    return [line for line in words if line], content[match.end() :]


def check_tables(count: int) -> None:
    if count <= 0:
        raise BadCloudError("has no points. Check how it was exported.")
    if count > MAX_POINTS:
        raise BadCloudError(f"has {count:,} points, over {MAX_POINTS:,}. Thin it out or crop it.")


def text_columns(text: bytes, fields: Sequence[Field], count: int, limit: int) -> Columns:
    """Parse a table of text, which must have exactly `count` rows among its first `limit`."""
    try:
        with warnings.catch_warnings(action="ignore"):  # of blank rows
            table = np.loadtxt(io.BytesIO(text), ndmin=2, max_rows=limit, encoding="latin-1")
    except ValueError as error:
        cause = str(error).partition(";")[0].rstrip(".")[:120]
        raise damaged(f"has a bad row after its header: {cause}") from None
    if len(table) != count:
        found = f"only {len(table):,}" if len(table) < count else "more"
        raise damaged(f"promises {count:,} points and has {found}")
    starts = np.cumsum([0, *(field.repeats for field in fields)])
    if table.shape[1] != starts[-1]:
        raise damaged(f"promises {starts[-1]} values in a row and has {table.shape[1]}")
    return {f.name: _as_stated(table[:, n], f) for f, n in zip(fields, starts, strict=False)}


def binary_columns(data: bytes, fields: Sequence[Field], count: int) -> Columns:
    stride = sum(field.size for field in fields)
    if len(data) < count * stride:
        raise damaged(f"promises {count:,} points and has only {len(data) // stride:,}")
    starts = np.cumsum([0, *(field.size for field in fields)])
    return {
        field.name: np.ndarray(count, field.kind, data, start, (stride,))
        for field, start in zip(fields, starts, strict=False)
    }


def to_cloud(columns: Columns, viewpoint: Vector) -> Cloud:
    if not np.isfinite(viewpoint).all():
        raise damaged("has a viewpoint that is not a number")
    if not {"x", "y", "z"} <= columns.keys():
        raise BadCloudError("has no x, y and z fields. Export it with its coordinates.")
    finite = np.isfinite(columns["x"]) & np.isfinite(columns["y"]) & np.isfinite(columns["z"])
    if not finite.any():
        raise BadCloudError("has no finite points. Check that the sensor saw something.")
    columns = {name: column[finite] for name, column in columns.items()}
    return Cloud(np.column_stack([columns[axis] for axis in "xyz"]), _colours(columns), viewpoint)


def fits_singles(coordinates: ArrayLike) -> bool:
    """Whether 4-byte floats, which most tools want, are precise enough. On a map they are not."""
    return bool(np.abs(coordinates).max(initial=0) < _SINGLE_PRECISION_REACH)


def _as_stated(values: Array, field: Field) -> Array:
    """A colour cast to its stated type, which says what it means. Other fields keep every digit."""
    if field.name not in _COLOUR_FIELDS:
        return values
    with np.errstate(invalid="ignore", over="ignore"):
        # PCL prints a packed colour as a whole number, even where the header calls it a float.
        is_whole = (abs(values) < 2**32) & (values % 1 == 0) | np.isnan(values)
        if field.name in _PACKED and is_whole.all():
            return values.astype(np.int64).astype(np.uint32)
        return values.astype(field.kind.newbyteorder("="))


def _colours(columns: Columns) -> NDArray[np.uint8] | None:
    for names in _CHANNELS:
        if set(names) <= columns.keys():
            levels = np.column_stack([columns[name] for name in names])
            if levels.dtype.itemsize == 1:
                return levels.astype(np.uint8)
            brightest = (levels := np.nan_to_num(levels, posinf=0, neginf=0)).max()
            white = 65535 if brightest > 255 else 255
            if levels.dtype.kind == "f" and brightest <= 1:
                white = 1
            return np.asarray(np.rint(levels * (255 / white)).clip(0, 255), np.uint8)
    packed = columns.get("rgb", columns.get("rgba"))
    if packed is None or packed.dtype.itemsize != 4:
        return None
    bits = packed.view(f"{packed.dtype.byteorder}u4")
    return np.column_stack([bits >> 16, bits >> 8, bits]).astype(np.uint8)
