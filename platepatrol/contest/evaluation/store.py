"""An evaluation's folder: what it was run with, and each result as it arrives."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import msgspec

from platepatrol.contest.entrants.belongings import EVALUATION_FILE, RESULTS_FILE
from platepatrol.contest.entrants.naming import Entrant, resolve_all
from platepatrol.contest.entrants.packing import Package
from platepatrol.contest.evaluation.record import Outcome, Record
from platepatrol.contest.evaluation.seeds import RandomSeeds
from platepatrol.contest.settings import Limits
from platepatrol.errors import InputError
from platepatrol.files import locked, write_atomically
from platepatrol.formats import read_versioned, write_json

FORMAT_VERSION = 1
SUPERSEDED, REPORT, GRADES = "superseded.jsonl", "report.html", "grades.csv"


class Terms(msgspec.Struct, frozen=True):
    """Results are comparable only if all of these are the same."""

    rules_version: int
    renderer: str
    track: str
    """The track file's contents, or the name of a generator or a suite."""
    conditions: str
    limits: Limits


class _Manifest(msgspec.Struct):
    version: int
    terms: Terms
    random_seeds: list[int]
    sources: dict[str, str] = {}
    """Where each agent's file lay, by its name, so that it keeps that name."""


class Store:
    """Holds a lock on its folder while it is open."""

    def __init__(self, folder: Path, terms: Terms) -> None:
        self.folder = folder
        self.archives = folder / "agents"
        if not (folder / EVALUATION_FILE).exists():
            for name in (RESULTS_FILE, SUPERSEDED, REPORT, GRADES):
                if (folder / name).exists():
                    raise InputError(
                        f"{folder} holds a {name} that no evaluation here made. "
                        "Choose another --out."
                    )
        self._terms = terms

    def __enter__(self) -> Self:
        with ExitStack() as opening:
            opening.enter_context(locked(self.folder))
            self._manifest = self._read_manifest()
            self.records = {(record.agent, record.seed): record for record in self._read_records()}
            self._save_manifest()
            self.tidy()
            self._lock = opening.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.close()

    def draw_seeds(self, wanted: RandomSeeds) -> list[int]:
        """The same ones every time that this folder is used."""
        self._manifest.random_seeds = wanted.extend(self._manifest.random_seeds)
        self._save_manifest()
        return self._manifest.random_seeds[: wanted.count]

    def enrol(self, agents: Sequence[str]) -> list[Entrant]:
        """Name them as this folder has before, and as no other agent in it is named."""
        entrants = resolve_all(agents, self._manifest.sources)
        self._manifest.sources |= {entrant.name: entrant.source for entrant in entrants}
        self._save_manifest()
        return entrants

    def supersede(self, package: Package) -> int:
        """Set aside the results of the agent's other versions, and return how many there were."""
        own = (record for record in self.records.values() if record.agent == package.entrant.name)
        stale = [record for record in own if record.fingerprint != package.fingerprint]
        if stale:
            self._append(SUPERSEDED, stale)
            for record in stale:
                del self.records[record.agent, record.seed]
            self.tidy()
        return len(stale)

    def add(self, outcome: Outcome) -> None:
        """The result goes last, so that it never points to a file that is not there."""
        record = outcome.record
        write_atomically(self.folder / record.replay, outcome.replay)
        if record.log:
            write_atomically(self.folder / record.log, outcome.log.encode())
        self._append(RESULTS_FILE, [record])
        self.records[record.agent, record.seed] = record

    def tidy(self) -> None:
        """Rewrite the results in order, whichever order they came in."""
        in_order = [self.records[key] for key in sorted(self.records)]
        write_atomically(self.folder / RESULTS_FILE, _lines(in_order))

    def _append(self, name: str, records: list[Record]) -> None:
        with (self.folder / name).open("ab") as file:
            file.write(_lines(records))
            file.flush()
            os.fsync(file.fileno())

    def _read_manifest(self) -> _Manifest:
        path = self.folder / EVALUATION_FILE
        if not path.exists():
            return _Manifest(FORMAT_VERSION, self._terms, [])
        manifest = read_versioned(
            path, _Manifest, FORMAT_VERSION, "is damaged. Restore it, or choose another --out."
        )
        for name in Terms.__struct_fields__:
            if (before := getattr(manifest.terms, name)) != getattr(self._terms, name):
                was = (
                    "another track or suite"
                    if name == "track"
                    else f"other settings ({name}: {before})"
                )
                raise InputError(
                    f"{self.folder} holds results for {was}. Use the same, or choose another --out."
                )
        return manifest

    def _save_manifest(self) -> None:
        write_json(self.folder / EVALUATION_FILE, self._manifest)

    def _read_records(self) -> list[Record]:
        path = self.folder / RESULTS_FILE
        lines = path.read_text("utf-8-sig", errors="replace").split("\n") if path.exists() else []
        records = []
        for number, line in enumerate(lines, 1):
            try:
                records += [msgspec.json.decode(line, type=Record)] if line.strip() else []
            except msgspec.DecodeError as error:
                if number < len(lines):  # a last line with no end was cut short by a kill
                    raise InputError(
                        f"{path}, line {number}: {error}. Delete the line to run it again."
                    ) from None
        return records


def _lines(records: list[Record]) -> bytes:
    return msgspec.json.Encoder().encode_lines(records)
