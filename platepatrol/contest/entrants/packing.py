"""Freezing an agent as it is now, so that a later edit cannot leak into an evaluation."""

import hashlib
import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from platepatrol.contest.entrants.belongings import belongings
from platepatrol.contest.entrants.naming import Entrant
from platepatrol.core.atomic import atomic_path
from platepatrol.core.errors import InputError
from platepatrol.support.parallel import Parcel

MAX_BYTES = 2_000_000_000

_Entry = tuple[zipfile.ZipInfo, bytes]


@dataclass(frozen=True)
class Package:
    entrant: Entrant
    fingerprint: str
    """Of its code and weights."""
    refusal: str | None = None
    """Why its files could not be taken. Every episode of its fails with this."""

    @property
    def label(self) -> str:
        """A file name of its own, on any file system."""
        readable = re.sub(r"[^\w-]+", "_", self.entrant.name).strip("_-")[:40]
        identity = f"{self.entrant.name}\0{self.fingerprint}".encode(errors="replace")
        return f"{readable or 'agent'}-{hashlib.sha256(identity).hexdigest()[:8]}"

    def parcel_in(self, folder: Path) -> Parcel | None:
        """Its files as a zip. None for an installed agent, which runs where it is."""
        is_copied = self.entrant.folder and not self.refusal
        return Parcel(folder / f"{self.label}.zip") if is_copied else None


def fingerprint_of(entrant: Entrant) -> str:
    return _read(entrant)[0].fingerprint


def pack(entrant: Entrant, archives: Path) -> Package:
    """Take an agent's fingerprint, and keep the very files that gave it in a zip in `archives`."""
    package, entries = _read(entrant)
    if (parcel := package.parcel_in(archives)) and not _holds(parcel.path, entries):
        with atomic_path(parcel.path) as scratch, zipfile.ZipFile(scratch, "w") as file:
            for entry, content in entries:
                file.writestr(entry, content)
    return package


def _read(entrant: Entrant) -> tuple[Package, list[_Entry]]:
    digest, entries = hashlib.sha256(repr((entrant.module, entrant.class_name)).encode()), []
    try:
        files, uncounted = belongings(entrant)
        if sum(path.stat().st_size for path in files.values()) > MAX_BYTES:
            raise InputError(
                f"Its files come to over {MAX_BYTES / 1e9:g} GB. "
                "Keep only its code and weights with it."
            )
        for name, path in files.items():
            stored_name = name.encode(errors="replace").decode()
            entry = zipfile.ZipInfo.from_file(path, stored_name, strict_timestamps=False)
            content = b"" if entry.is_dir() else path.read_bytes()
            entries.append((entry, content))
            # A folder may have been made only for our outputs.
            if not entry.is_dir() and name not in uncounted:
                digest.update(repr((name, len(content))).encode())
                digest.update(content)
    except (InputError, OSError) as error:
        return Package(entrant, "none", refusal=str(error)), []
    return Package(entrant, digest.hexdigest()[:16]), entries


def _holds(archive: Path, entries: list[_Entry]) -> bool:
    """Whether a zip has just these files. Its name vouches only for what is fingerprinted."""
    try:
        with zipfile.ZipFile(archive) as file:
            held = [(e.filename, e.external_attr, e.CRC) for e in file.infolist()]
    except (FileNotFoundError, zipfile.BadZipFile):
        return False
    return held == [(e.filename, e.external_attr, zlib.crc32(data)) for e, data in entries]
