"""The folder that an agent runs in, put back as submitted before each episode."""

import contextlib
import io
import os
import shutil
import stat
import sys
import tempfile
import zipfile
from pathlib import Path

from platepatrol.contest.entrants.packing import Package

Archive = Path | bytes | None
"""An agent's files as a zip: by path on this machine, or whole when sent to another."""

_Survey = dict[str, tuple[int, ...]]
_BYTECODE = f".{sys.implementation.cache_tag}.pyc"
_LONG_AGO = 1_000_000_000  # a file's time, so that even a write in the same instant changes it


class Workspace:
    """It holds one agent's files at a time, and unpacks them again only if they were touched."""

    def __init__(self) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="platepatrol-")).resolve()
        self.temporary = self.root / "tmp"
        """The agent's TMPDIR."""
        self._unpacked: tuple[str, _Survey] | None = None

    def prepare(self, package: Package, archive: Archive) -> Path:
        """Returns the working folder, which is empty for an installed agent."""
        original = package.entrant.folder
        folder = self.root / "files" / ((original and original.name) or "agent")
        remove_tree(self.temporary)
        if self._unpacked != (package.label, self._survey()):
            self._unpacked = None
            remove_tree(self.root)
            self.root.mkdir(mode=0o700)
            folder.mkdir(parents=True)
            if archive is not None:
                _unpack(archive, folder)
            self._unpacked = package.label, self._survey()
        self.temporary.mkdir()
        return folder

    def bytes_written(self) -> int:
        """By the agent, since `prepare`."""
        before = self._unpacked[1] if self._unpacked else {}
        return sum(entry[1] for name, entry in self._survey().items() if before.get(name) != entry)

    def _survey(self) -> _Survey:
        """Each path's mode, size and times; but not Python's bytecode, which changes no result."""
        survey: _Survey = {}
        for parent, subfolders, names in os.walk(self.root):
            for name in (*subfolders, *names):
                if name == "__pycache__" or name.endswith(_BYTECODE):
                    continue
                facts = Path(parent, name).lstat()
                changes = facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns
                is_folder = stat.S_ISDIR(facts.st_mode)
                survey[f"{parent}/{name}"] = facts.st_mode, *((0,) if is_folder else changes)
        return survey


def remove_tree(folder: Path) -> None:
    """Even where an agent has made its folders read-only."""
    with contextlib.suppress(OSError):
        folder.chmod(0o700)
        for parent, subfolders, _ in os.walk(folder):
            for path in (Path(parent, name) for name in subfolders):
                if not path.is_symlink():
                    path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)


def _unpack(archive: Path | bytes, folder: Path) -> None:
    with zipfile.ZipFile(io.BytesIO(archive) if isinstance(archive, bytes) else archive) as file:
        for entry in file.infolist():
            path = Path(file.extract(entry, folder))
            path.chmod(entry.external_attr >> 16 & 0o755 | 0o600)
            os.utime(path, (_LONG_AGO, _LONG_AGO))
