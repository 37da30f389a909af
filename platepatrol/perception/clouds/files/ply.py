"""The Stanford format, as text or in binary of either byte order. Only its vertices are kept."""

import io
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from platepatrol.perception.clouds.cloud import Cloud
from platepatrol.perception.clouds.files import records
from platepatrol.perception.clouds.files.records import BadCloudError, Field, damaged

_ORDERS: dict[str, Literal["<", ">"]] = {
    "ascii": "<",
    "binary_little_endian": "<",
    "binary_big_endian": ">",
}
_OLD_NAMES = {"char": "int8", "short": "int16", "int": "int32"}
_OLD_NAMES |= {f"u{old}": f"u{new}" for old, new in _OLD_NAMES.items()}
_OLD_NAMES |= {"float": "float32", "double": "float64"}
_KINDS = _OLD_NAMES | {name: name for name in (*_OLD_NAMES.values(), "int64", "uint64")}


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
    records.check_count(count)
    if lists or not fields:
        raise BadCloudError("has vertices that are not plain numbers. Export only x, y, z, colour.")
    is_last = not any(element.rows for element in elements[place + 1 :])
    if encoding == "ascii":
        text = io.BytesIO(data)
        earlier = min(sum(element.rows for element in elements[:place]), len(data))
        for _ in islice(filter(bytes.strip, text), earlier):
            pass
        return records.to_cloud(records.text_columns(text.read(), fields, count, count + is_last))
    for element in elements[:place]:
        data = data[_size_of(element, data) :]
    if is_last and data[count * sum(field.size for field in fields) :].strip(b"\0\r\n"):
        raise damaged(f"promises {count:,} points and has more")
    return records.to_cloud(records.binary_columns(data, fields, count))


def ply_bytes(cloud: Cloud) -> bytes:
    size, rows = records.coordinate_bytes(cloud)
    lines = ["ply", "format binary_little_endian 1.0", f"element vertex {len(cloud)}"]
    lines += [f"property {'float' if size == 4 else 'double'} {axis}" for axis in "xyz"]
    if cloud.colours is not None:
        lines += [f"property uchar {channel}" for channel in ("red", "green", "blue")]
        rows = np.hstack([rows, cloud.colours])
    return "\n".join([*lines, "end_header\n"]).encode() + rows.tobytes()


def _elements(lines: list[list[str]], order: Literal["<", ">"]) -> list[_Element]:
    def field(name: str, kind: str) -> Field:
        return Field(name, np.dtype(_KINDS[kind]).newbyteorder(order))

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
    """In bytes. With lists in it, only a walk through its rows can tell."""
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
