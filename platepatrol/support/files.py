"""Finding and opening a user's files, and writing files without losing anybody's work."""

import logging
import os
import shutil
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from platepatrol.core.errors import InputError

MARK = "Made by Plate Patrol"
"""The comment that is written near the start of our pictures, videos, clouds and lists."""

_STAGING_PREFIX = ".platepatrol-incoming-"
_MARK_WITHIN = 4096  # bytes
_MAX_KINDS_NAMED = 5

_log = logging.getLogger(__name__)  # its warnings go to standard error, unless a program says not


def readable(name: str | Path) -> str:
    """A file's name as text that can be saved and compared, however its accents were stored."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="replace"))


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The files with one of `suffixes` in a folder and below it. A warning counts the others."""
    return chosen_files(folder, lambda path: path.suffix.lower() in suffixes)


def chosen_files(folder: Path, is_wanted: Callable[[Path], bool]) -> list[Path]:
    """The wanted files in a folder and below it, in order. A warning counts the others."""
    chosen, others = [], Counter[str]()
    for path in _files_below(folder):
        if is_wanted(path):
            chosen.append(path)
        else:
            others[readable(path.suffix.lower()) or "with no suffix"] += 1
    if others:
        kinds = [f"{count:,} {suffix}" for suffix, count in others.most_common(_MAX_KINDS_NAMED)]
        _log.warning(
            "Passed over %s in %s: %s.",
            "1 file" if others.total() == 1 else f"{others.total():,} files",
            readable(folder),
            ", ".join(kinds + ["and more"] * (len(others) > len(kinds))),
        )
    return chosen


def _files_below(folder: Path) -> list[Path]:
    """The files in a folder and below it, in order, less what is hidden or left by a Mac's zip."""

    def warn(error: OSError) -> None:
        if isinstance(error, PermissionError):
            _log.warning("Passed over %s, which may not be read.", readable(error.filename))

    found, visited = [], set()
    for parent, subfolders, names in os.walk(folder, onerror=warn, followlinks=True):
        visited.add(Path(parent).resolve())  # so that a link back up ends
        subfolders[:] = [
            name
            for name in subfolders
            if not name.startswith((".", "__MACOSX"))
            and Path(parent, name).resolve() not in visited
        ]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(found)


def opened(path: Path | str, things: str) -> BinaryIO:
    """Open a file to read, or say why not. `things` are what it holds, such as "images"."""
    try:
        return Path(path).open("rb")
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{path} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder with no {things} in it. Check the path.") from None
    except PermissionError:
        raise InputError(f"{path} may not be read. Check its permissions.") from None


def is_marked(path: Path) -> bool:
    """Whether a file begins with `MARK`, and so is one of this package's outputs."""
    with path.open("rb") as file:
        return MARK.encode() in file.read(_MARK_WITHIN)


def check_writable(path: Path, *, overwrite: bool) -> None:
    """Refuse an output path now, before any time is spent on its contents."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file.")
    if path.exists() and not overwrite:
        raise InputError(f"{path} already exists. Choose another name, or add --overwrite.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"Cannot write {path}: {folder} is not a writable folder. Choose another.")


def write_together(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write files out of sight, where no loader lists them, and then move them in, in order."""
    with staging_folder(folder) as scratch:
        for number, (name, content) in enumerate(files.items()):
            (scratch / str(number)).write_bytes(content)
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        for number, name in enumerate(files):
            (scratch / str(number)).replace(folder / name)


@contextmanager
def staging_folder(folder: Path) -> Iterator[Path]:
    """A new hidden folder within `folder`, which is deleted afterwards."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=_STAGING_PREFIX, dir=folder) as scratch:
        yield Path(scratch)


def clear_staging(folder: Path) -> None:
    """Delete the staging folders that a killed command left. Hold the folder's lock."""
    for left in folder.glob(f"{_STAGING_PREFIX}*"):
        shutil.rmtree(left, ignore_errors=True)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder, and keep a second command out of it. A kill lets go of the lock too."""
    from filelock import FileLock, Timeout

    lock = folder / ".lock"
    check_writable(lock, overwrite=True)
    if lock.is_symlink() or (lock.exists() and lock.stat().st_size):  # locking would empty it
        raise InputError(f"{lock} is another program's. Move it away, or choose another --out.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        hold = FileLock(lock).acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another command is using {folder}. Wait for it, or choose another --out."
        ) from None
    with hold:
        yield
