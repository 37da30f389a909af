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

from platepatrol.contest.entrants.agent_files import Submission

Archive = Path | bytes | None
"""An agent's files as a zip: by path on this machine, or whole when sent to another."""

_FileStats = dict[str, tuple[int, ...]]
_BYTECODE = f".{sys.implementation.cache_tag}.pyc"
_LONG_AGO = 1_000_000_000  # a file's time, so that even a write in the same instant changes it


class Workspace:
    """A temporary folder with one agent's files, which are unpacked again only if touched."""

    def __init__(self) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="platepatrol-")).resolve()
        self.temporary = self.root / "tmp"
        """The agent's TMPDIR."""
        self._unpacked: tuple[str, _FileStats] | None = None

    def prepare(self, submission: Submission, archive: Archive) -> Path:
        """Restore an agent's files, and return its working folder; empty for an installed agent."""
        original = submission.entrant.folder
        folder = self.root / "files" / ((original and original.name) or "agent")
        remove_tree(self.temporary)
        if self._unpacked != (submission.label, self._file_stats()):
            self._unpacked = None
            remove_tree(self.root)
            self.root.mkdir(mode=0o700)
            folder.mkdir(parents=True)
            if archive is not None:
                _unpack(archive, folder)
            self._unpacked = submission.label, self._file_stats()
        self.temporary.mkdir()
        return folder

    def bytes_written(self) -> int:
        """The size of the files that the agent has written since `prepare`."""
        before = self._unpacked[1] if self._unpacked else {}
        return sum(now[1] for name, now in self._file_stats().items() if before.get(name) != now)

    def _file_stats(self) -> _FileStats:
        """Each path's mode, size and times; but not Python's bytecode, which changes no result."""
        stats: _FileStats = {}
        for parent, subfolders, names in os.walk(self.root):
            for name in (*subfolders, *names):
                if name == "__pycache__" or name.endswith(_BYTECODE):
                    continue
                facts = Path(parent, name).lstat()
                changes = facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns
                is_folder = stat.S_ISDIR(facts.st_mode)
                stats[f"{parent}/{name}"] = facts.st_mode, *((0,) if is_folder else changes)
        return stats


def remove_tree(folder: Path) -> None:
    """Delete a folder, even where an agent has made its folders read-only."""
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
