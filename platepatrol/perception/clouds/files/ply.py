"""Reading and writing PLY, as text or in binary of either byte order. Faces are passed over."""

import io
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from platepatrol.core.arrays import Array
from platepatrol.core.geometry import Vector
from platepatrol.perception.clouds.cloud import Cloud
from platepatrol.perception.clouds.files import records
from platepatrol.perception.clouds.files.records import BadCloudError, Field, damaged
from platepatrol.support.files import MARK

_ORDERS = {"ascii": "<", "binary_little_endian": "<", "binary_big_endian": ">"}
_SIGNED = {"char": 1, "int8": 1, "short": 2, "int16": 2, "int": 4, "int32": 4, "int64": 8}
_KINDS = {"float": "f4", "float32": "f4", "double": "f8", "float64": "f8"}
_KINDS |= {name: f"i{size}" for name, size in _SIGNED.items()}
_KINDS |= {f"u{name}": f"u{size}" for name, size in _SIGNED.items()}
_VIEWPOINT = ("view_px", "view_py", "view_pz")
_CAMERA = (*_VIEWPOINT, *(f"{axis}_axis{part}" for axis in "xyz" for part in "xyz"))


class _Element(NamedTuple):
    name: str
    rows: int
    fields: list[Field]
    list_lengths: dict[str, Field]
    """How the length of each list among the fields is stored."""


def read_ply(content: bytes) -> Cloud:
    lines, data = records.split_header(content, b"end_header")
    try:
        encoding = next(line[1] for line in lines if line[0] == "format")
        elements = _elements(lines, _ORDERS[encoding])
        place = [element.name for element in elements].index("vertex")
    except (LookupError, StopIteration, ValueError):
        raise damaged("has a PLY header with an unknown format or type, or no vertices") from None
    _, count, fields, lists = elements[place]
    records.check_tables(count)
    if lists or not fields:
        raise BadCloudError("has vertices that are not plain numbers. Export only x, y, z, colour.")
    is_text = encoding == "ascii"
    is_last = not any(element.rows for element in elements[place + 1 :])
    rows = _after(elements[:place], data, is_text=is_text)
    if is_text:
        columns = records.text_columns(rows, fields, count, count + is_last)
    elif is_last and rows[count * sum(field.size for field in fields) :].strip(b"\0\r\n"):
        raise damaged(f"promises {count:,} points and has more")
    else:
        columns = records.binary_columns(rows, fields, count)
    viewpoint = _camera_position(elements, data, is_text=is_text) or _noted_viewpoint(lines)
    return records.to_cloud(columns, viewpoint)


def ply_bytes(cloud: Cloud) -> bytes:
    lines = ["ply", "format binary_little_endian 1.0", f"comment {MARK}"]
    properties, rows = _numbers("xyz", cloud.points)
    lines += [f"element vertex {len(cloud)}", *properties]
    if cloud.colours is not None:
        lines += [f"property uchar {channel}" for channel in ("red", "green", "blue")]
        rows = np.hstack([rows, cloud.colours])
    data = rows.tobytes()
    if any(cloud.viewpoint):
        properties, camera = _numbers(_CAMERA, np.array([*cloud.viewpoint, *np.eye(3).flat]))
        lines += ["element camera 1", *properties]
        data += camera.tobytes()
    return "\n".join([*lines, "end_header\n"]).encode() + data


def _numbers(names: Iterable[str], values: Array) -> tuple[list[str], NDArray[np.uint8]]:
    """The header's lines for these columns, and their bytes."""
    kind, code = ("float", "<f4") if records.fits_singles(values) else ("double", "<f8")
    return [f"property {kind} {name}" for name in names], values.astype(code).view(np.uint8)


def _camera_position(elements: list[_Element], data: bytes, *, is_text: bool) -> Vector | None:
    """The viewpoint in a camera element, which is where PCL and MeshLab keep it."""
    for place, (name, count, fields, lists) in enumerate(elements):
        if name == "camera" and count and not lists and {f.name for f in fields} >= {*_VIEWPOINT}:
            rows = _after(elements[:place], data, is_text=is_text)
            try:
                camera = (
                    records.text_columns(rows, fields, 1, 1)
                    if is_text
                    else records.binary_columns(rows, fields, 1)
                )
            except BadCloudError:
                raise damaged("has a camera that is damaged or cut short") from None
            x, y, z = (float(camera[axis][0]) for axis in _VIEWPOINT)
            return x, y, z
    return None


def _noted_viewpoint(lines: list[list[str]]) -> Vector:
    """The viewpoint in the header's notes, which is where PCL keeps it if there is no camera."""
    notes = {line[1]: line[2] for line in lines if line[0] == "obj_info" and len(line) == 3}
    try:
        x, y, z = (float(notes.get(f"echo_rgb_offset_{axis}", 0)) for axis in "xyz")
    except ValueError:
        raise damaged("has a viewpoint that is not a number") from None
    return x, y, z


def _after(elements: list[_Element], data: bytes, *, is_text: bool) -> bytes:
    """What follows the rows of these elements."""
    if is_text:
        text, rows = io.BytesIO(data), min(sum(element.rows for element in elements), len(data))
        for _ in islice(filter(bytes.strip, text), rows):
            pass
        return text.read()
    for element in elements:
        data = data[_size_of(element, data) :]
    return data


def _elements(lines: list[list[str]], order: str) -> list[_Element]:
    def field(name: str, kind: str) -> Field:
        return Field(name, np.dtype(order + _KINDS[kind]))

    elements: list[_Element] = []
    for line in lines:
        match line:
            case ["element", name, rows] if rows.isdecimal():
                elements.append(_Element(name, int(rows), [], {}))
            case ["property", "list", length, kind, name]:
                elements[-1].fields.append(field(name, kind))
                elements[-1].list_lengths[name] = field(name, length)
            case ["property", kind, name, *_]:
                elements[-1].fields.append(field(name, kind))
            case ["element" | "property", *_]:
                raise ValueError
    return elements


def _size_of(element: _Element, data: bytes) -> int:
    """An element's size in bytes. With lists in it, only a walk through its rows can tell."""
    if not element.list_lengths:
        return element.rows * sum(field.size for field in element.fields)
    size = 0
    for _ in range(element.rows):
        for field in element.fields:
            items = 1
            if length := element.list_lengths.get(field.name):
                if size + length.size > len(data):
                    raise damaged("is cut short")
                items = int(np.frombuffer(data, length.kind.str.replace("i", "u"), 1, size)[0])
                size += length.size
            size += items * field.size
    return size
