"""Reading and writing PCD and PLY files."""

import codecs
from pathlib import Path

from platepatrol.core.atomic import write_atomically
from platepatrol.core.errors import InputError
from platepatrol.perception.clouds.cloud import Cloud
from platepatrol.perception.clouds.files.pcd import pcd_bytes, read_pcd
from platepatrol.perception.clouds.files.ply import ply_bytes, read_ply
from platepatrol.perception.clouds.files.records import BadCloudError
from platepatrol.support.files import opened

MAX_BYTES = 1_000_000_000
UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001}

_WRITERS = {".pcd": pcd_bytes, ".ply": ply_bytes}
SUFFIXES = frozenset(_WRITERS)


def load_cloud(path: Path | str, units: str = "m") -> Cloud:
    """Read the finite points of a PCD or PLY file, whatever its name, in metres.

    `units` are those of the file: "m", "cm" or "mm".
    """
    path = Path(path)
    if units not in UNITS:
        raise InputError(f"No unit {units!r}. Use {', '.join(UNITS)}.")
    with opened(path, "clouds") as file:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES / 1e9:g} GB. Thin it out or crop it.")
        content = file.read().removeprefix(codecs.BOM_UTF8)
    try:
        cloud = (read_ply if content[:99].lstrip()[:3].lower() == b"ply" else read_pcd)(content)
    except BadCloudError as error:
        raise InputError(f"{path} {error}") from None
    x, y, z = (value * UNITS[units] for value in cloud.viewpoint)
    return Cloud(cloud.points * UNITS[units], cloud.colours, (x, y, z))


def save_cloud(cloud: Cloud, path: Path | str) -> None:
    """Write a cloud to a .pcd or .ply file. It is binary, but for a PCD in map coordinates."""
    if not (to_bytes := _WRITERS.get(Path(path).suffix.lower())):
        raise InputError(f"Cannot tell a format from {path}. End the name with .pcd or .ply.")
    write_atomically(Path(path), to_bytes(cloud))
