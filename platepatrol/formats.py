"""What this package saves: JSON with a `version` at its top, alone or ahead of some arrays."""

import io
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from platepatrol.errors import InputError
from platepatrol.files import write_atomically

MAX_BYTES = 50_000_000
MAX_UNPACKED_BYTES = 200_000_000

Shape = TypeVar("Shape")
Contents = TypeVar("Contents")


def decode_versioned(
    text: str | bytes, shape: type[Shape], version: int, path: Path | str, if_bad: str
) -> Shape:
    """`if_bad` follows the path in the message for anything else, and gives the remedy."""
    try:
        fields = msgspec.json.decode(text)
        if fields["version"] <= version:
            return msgspec.convert(fields, shape)
    except (msgspec.DecodeError, ValueError, LookupError, TypeError):
        raise InputError(f"{path} {if_bad}") from None
    raise InputError(f"{path} is from a newer Plate Patrol. Upgrade to open it.")


def read_versioned(path: Path, shape: type[Shape], version: int, if_bad: str) -> Shape:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} {if_bad}")
    return decode_versioned(
        path.read_text("utf-8-sig", errors="replace"), shape, version, path, if_bad
    )


def write_json(path: Path, value: object) -> None:
    """Indented, for a person to read."""
    write_atomically(path, msgspec.json.format(msgspec.json.encode(value)))


def archive_bytes(header: object, **arrays: Any) -> bytes:
    """A compressed `.npz`, whose first member is the header's JSON."""
    file = io.BytesIO()
    np.savez_compressed(file, header=np.frombuffer(msgspec.json.encode(header), np.uint8), **arrays)
    return file.getvalue()


def read_archive(
    path: Path,
    shape: type[Shape],
    version: int,
    if_bad: str,
    rebuild: Callable[[Shape, Mapping[str, Any]], Contents],
) -> Contents:
    """`rebuild` is given the header and the arrays, and raises ValueError if they do not fit."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            if sum(item.file_size for item in zipfile.ZipFile(file).filelist) > MAX_UNPACKED_BYTES:
                raise ValueError
            text = arrays["header"].tobytes()
            return rebuild(decode_versioned(text, shape, version, path, if_bad), arrays)
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        MemoryError,
        TypeError,
        ValueError,
    ):
        raise InputError(f"{path} {if_bad}") from None


def check_model_exists(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"No model at {path}. Check the path, or leave it out for a shipped one.")
