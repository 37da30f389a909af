"""Reading and writing PCD and PLY files."""

import codecs
from pathlib import Path

from platepatrol.errors import InputError
from platepatrol.files import write_atomically
from platepatrol.perception.clouds.cloud import Cloud
from platepatrol.perception.clouds.files.pcd import pcd_bytes, read_pcd
from platepatrol.perception.clouds.files.ply import ply_bytes, read_ply
from platepatrol.perception.clouds.files.records import BadCloudError

MAX_BYTES = 1_000_000_000
UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001}

_WRITERS = {".pcd": pcd_bytes, ".ply": ply_bytes}
SUFFIXES = frozenset(_WRITERS)


def load_cloud(path: Path | str, units: str = "m") -> Cloud:
    """The file's finite points, in metres. Its contents say which format it has, not its name."""
    path = Path(path)
    if units not in UNITS:
        raise InputError(f"No unit {units!r}. Use {', '.join(UNITS)}.")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadCloudError(f"is over {MAX_BYTES / 1e9:g} GB. Thin it out or crop it.")
        content = path.read_bytes().removeprefix(codecs.BOM_UTF8)
        cloud = (read_ply if content[:99].lstrip()[:3].lower() == b"ply" else read_pcd)(content)
    except BadCloudError as error:
        raise InputError(f"{path} {error}") from None
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{path} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder with no clouds in it. Check the path.") from None
    except PermissionError:
        raise InputError(f"{path} may not be read. Check its permissions.") from None
    x, y, z = (value * UNITS[units] for value in cloud.viewpoint)
    return Cloud(cloud.points * UNITS[units], cloud.colours, (x, y, z))


def check_cloud_name(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"Cannot tell a format from {path}. End the name with .pcd or .ply.")


def cloud_bytes(cloud: Cloud, path: Path) -> bytes:
    """In binary, in the format that the name ends with."""
    check_cloud_name(path)
    return _WRITERS[path.suffix.lower()](cloud)


def save_cloud(cloud: Cloud, path: Path | str) -> None:
    write_atomically(Path(path), cloud_bytes(cloud, Path(path)))
