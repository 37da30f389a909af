"""Reading and writing PCD, the Point Cloud Library's format, in its three encodings."""

import struct
from collections.abc import Sequence

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.jit import jit_nogil
from platepatrol.perception.clouds.cloud import Cloud
from platepatrol.perception.clouds.files import records
from platepatrol.perception.clouds.files.records import BadCloudError, Columns, Field, damaged
from platepatrol.support.files import MARK

_KINDS = {f"{k}{n}": np.dtype(f"<{k}{n}") for k in "fiu" for n in "1248" if k + n != "f1"}
_MOST_PADDING = 4096  # PCL fills a binary file up to a whole page
_MOST_UNPACKED = 1_000_000_000


def read_pcd(content: bytes) -> Cloud:
    lines, data = records.split_header(content, b"data")
    header = {line[0]: line[1:] for line in lines}
    try:
        fields = _fields(header)
        width, height = int(header.get("width", [0])[0]), int(header.get("height", [1])[0])
        count = int(header.get("points", [width * height])[0])
        x, y, z = map(float, header.get("viewpoint", ["0"] * 3)[:3])
        (encoding,) = header["data"]
    except (LookupError, TypeError, ValueError):
        raise damaged("has a PCD header whose lines are missing or do not fit together") from None
    records.check_tables(count)
    if width and width * height != count:
        raise damaged(f"promises both {count:,} points and {width:,} x {height:,}")
    if encoding == "ascii":
        columns = records.text_columns(data, fields, count, limit=count + 1)
    elif encoding == "binary":
        columns = records.binary_columns(data, fields, count)
        if len(data[count * sum(field.size for field in fields) :].rstrip(b"\0")) > _MOST_PADDING:
            raise damaged(f"promises {count:,} points and has more")
    elif encoding == "binary_compressed":
        columns = _compressed_columns(data, fields, count)
    else:
        raise BadCloudError("is not ascii, binary or binary_compressed. Export it as one of those.")
    return records.to_cloud(columns, (x, y, z))


def pcd_bytes(cloud: Cloud) -> bytes:
    """Encode a cloud as PCD: as text if 4-byte floats, the only ones PCL takes, are too coarse."""
    is_binary = records.fits_singles(cloud.points)
    columns: dict[str, Array] = dict(zip("xyz", cloud.points.T, strict=True))
    if cloud.colours is not None:
        columns["rgb"] = cloud.colours @ np.array([1 << 16, 1 << 8, 1], np.uint32)
    names = list(columns)
    header: dict[str, Sequence[object]] = {
        "#": [MARK],
        "VERSION": [0.7],
        "FIELDS": names,
        "SIZE": [4] * len(names),
        # As PCL has it: a colour's bits are called a float in binary, and a whole number in text.
        "TYPE": ["F", "F", "F", "F" if is_binary else "U"][: len(names)],
        "COUNT": [1] * len(names),
        "WIDTH": [len(cloud)],
        "HEIGHT": [1],
        "VIEWPOINT": [*cloud.viewpoint, 1, 0, 0, 0],
        "POINTS": [len(cloud)],
        "DATA": ["binary" if is_binary else "ascii"],
    }
    text = "".join(f"{key} {' '.join(map(str, values))}\n" for key, values in header.items())
    if is_binary:
        layout = [(name, "<u4" if name == "rgb" else "<f4") for name in names]
        return text.encode() + np.rec.fromarrays(list(columns.values()), layout).tobytes()
    row = " ".join(["{}"] * len(names)) + "\n"
    return (text + "".join(map(row.format, *(c.tolist() for c in columns.values())))).encode()


def _fields(header: dict[str, list[str]]) -> list[Field]:
    """The fields that a header lists. The oldest files have COLUMNS alone, all of them floats."""
    names = header.get("fields") or header["columns"]
    stated = (
        header.get(key, [usual] * len(names))
        for key, usual in (("type", "f"), ("size", "4"), ("count", "1"))
    )
    fields = [
        Field(name, _KINDS[kind + size], int(repeats))
        for name, kind, size, repeats in zip(names, *stated, strict=True)
    ]
    if not fields or any(not 0 < f.repeats < 2**20 for f in fields):
        raise ValueError
    return fields


def _compressed_columns(data: bytes, fields: Sequence[Field], count: int) -> Columns:
    """Unpack columns that are stored field by field, perhaps without the padding, named _."""
    packed_size, size = struct.unpack("<II", data[:8].ljust(8, b"\xff"))
    if len(data) < 8 + packed_size:
        raise damaged("is cut short")
    if size != count * sum(field.size for field in fields):
        fields = [field for field in fields if field.name != "_"]
    if size != count * sum(field.size for field in fields):
        raise damaged(f"promises {count:,} points, which is not what it holds")
    if size > _MOST_UNPACKED:
        raise BadCloudError("unpacks to over 1 GB. Thin it out or crop it.")
    unpacked = np.empty(size, np.uint8)
    if not _unpack_lzf(np.frombuffer(data, np.uint8, packed_size, 8), unpacked):
        raise damaged("has damaged compressed data")
    blocks = np.split(unpacked, np.cumsum([field.size * count for field in fields])[:-1])
    return {f.name: b.view(f.kind)[:: f.repeats] for f, b in zip(fields, blocks, strict=True)}


@jit_nogil
def _unpack_lzf(packed: Array, out: Array) -> bool:
    """Decompress LZF, and return whether that fills `out` exactly."""
    read = written = 0
    while read < len(packed):  # each piece is literal bytes, or a copy of earlier output
        control = int(np.int64(packed[read]))
        read += 1
        if control < 32:
            length = control + 1
            if read + length > len(packed) or written + length > len(out):
                return False
            for n in range(length):
                out[written + n] = packed[read + n]
            read += length
        else:
            length = (control >> 5) + 2
            is_long = length == 9
            if read + is_long >= len(packed):
                return False
            if is_long:
                length += packed[read]
                read += 1
            source = written - ((control & 31) << 8) - packed[read] - 1
            read += 1
            if source < 0 or written + length > len(out):
                return False
            for n in range(length):
                out[written + n] = out[source + n]
        written += length
    return written == len(out)
