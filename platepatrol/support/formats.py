"""What this package saves: JSON with a `version` at its top, alone or ahead of some arrays."""

import io
import math
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.atomic import write_atomically
from platepatrol.core.errors import InputError
from platepatrol.support.files import opened

MAX_BYTES = 50_000_000
"""The largest JSON file that is read."""
MAX_UNPACKED_BYTES = 200_000_000
"""The largest archive that is read, with all its members unpacked."""
MAX_HEADER_BYTES = 16_000_000
MAX_VALUES = 10_000_000
"""The most values in an archive's array, unless its reader knows how many there can be."""

_MAX_MEMBERS = 100
_NPY_HEADER_BYTES = 4096

Shape = TypeVar("Shape")
Contents = TypeVar("Contents")


class _Versioned(msgspec.Struct):
    version: int


class _NewerError(InputError):
    pass


class _TooLargeError(ValueError):
    pass


def decode_versioned(
    text: str | bytes, shape: type[Shape], version: int, path: Path | str, if_bad: str
) -> Shape:
    """Decode JSON of up to `version` as `shape`. If it is not, the error is `path` and `if_bad`."""
    try:
        # Straight into its types, since a little JSON can hold a great many objects.
        if msgspec.json.decode(text, type=_Versioned).version <= version:
            return msgspec.json.decode(text, type=shape)
    except (msgspec.DecodeError, ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{path} {if_bad}") from None
    raise _NewerError(f"{path} is from a newer Plate Patrol. Upgrade to open it.")


def read_versioned(path: Path, shape: type[Shape], version: int, if_bad: str) -> Shape:
    """Read a JSON file as `decode_versioned` does."""
    if path.is_dir() or path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} {if_bad}")
    return decode_versioned(
        path.read_text("utf-8-sig", errors="replace"), shape, version, path, if_bad
    )


def write_json(path: Path, value: object) -> None:
    """Write a value atomically as JSON, indented for a person to read."""
    write_atomically(path, msgspec.json.format(msgspec.json.encode(value)))


def archive_bytes(header: object, **arrays: Any) -> bytes:
    """The contents of a compressed `.npz` of arrays, whose first member is the header's JSON."""
    file = io.BytesIO()
    np.savez_compressed(file, header=np.frombuffer(msgspec.json.encode(header), np.uint8), **arrays)
    return file.getvalue()


class Arrays:
    """An `.npz` file's arrays of numbers. Every size is checked before memory is taken for it."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        members = archive.infolist()
        if len(members) > _MAX_MEMBERS or sum(m.file_size for m in members) > MAX_UNPACKED_BYTES:
            raise _TooLargeError
        # With the other methods, zipfile unpacks more than it is asked for, without a limit.
        if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
            raise ValueError
        self._archive = archive

    def __getitem__(self, name: str) -> Array:
        return self.read(name, MAX_VALUES)

    def read(self, name: str, most_values: int) -> Array:
        member = self._archive.getinfo(f"{name}.npy")
        with self._archive.open(member) as file:
            start = io.BytesIO(file.read(_NPY_HEADER_BYTES))
            np.lib.format.read_magic(start)
            shape, _, dtype = np.lib.format.read_array_header_1_0(start)
            values = math.prod(shape)
            if (
                dtype.kind not in "biuf"
                or values * dtype.itemsize != member.file_size - start.tell()
            ):
                raise ValueError
            if values > most_values:
                raise _TooLargeError
            file.seek(0)
            return np.lib.format.read_array(file)


def read_archive(
    path: Path,
    shape: type[Shape],
    version: int,
    if_bad: str,
    rebuild: Callable[[Shape, Arrays], Contents],
) -> Contents:
    """Read an `.npz` by `rebuild(header, arrays)`, which raises ValueError if they do not fit."""
    with opened(path, "archives") as file:
        try:
            if path.stat().st_size > MAX_UNPACKED_BYTES:
                raise _TooLargeError
            with zipfile.ZipFile(file) as archive:
                arrays = Arrays(archive)
                text = arrays.read("header", MAX_HEADER_BYTES).astype(np.uint8, casting="no")
                header = decode_versioned(text.tobytes(), shape, version, path, if_bad)
                return rebuild(header, arrays)
        except _NewerError:
            raise
        except _TooLargeError:
            raise InputError(
                f"{path} unpacks to over the limit for its kind, so it {if_bad}"
            ) from None
        except Exception:  # zipfile, numpy and the parsers report damage by errors of every type
            raise InputError(f"{path} {if_bad}") from None


def check_model_exists(path: Path) -> None:
    """Raise an `InputError` with the remedy if a model's file is missing."""
    if not path.is_file():
        raise InputError(f"No model at {path}. Check the path, or leave it out for a shipped one.")
