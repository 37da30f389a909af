"""An evaluation's folder: what it was run with, and each result as it arrives."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Self

import msgspec

from platepatrol.contest.entrants.agent_files import fingerprint_of
from platepatrol.contest.entrants.loading import Entrant, resolve, resolve_all
from platepatrol.contest.entrants.outputs import EVALUATION_FILE, RESULTS_FILE
from platepatrol.contest.evaluation.records import Outcome, Record, Terms
from platepatrol.contest.evaluation.seeds import DEFAULT_COUNT, RandomSeeds
from platepatrol.core.atomic import write_atomically
from platepatrol.core.errors import InputError
from platepatrol.envs.tasks import rules
from platepatrol.support.files import locked
from platepatrol.support.formats import read_versioned, write_json

FORMAT_VERSION = 2
SUPERSEDED, REPORT, GRADES = "superseded.jsonl", "report.html", "grades.csv"


class _Manifest(msgspec.Struct):
    version: int
    terms: Terms
    random_seeds: list[int]
    sources: dict[str, str] = {}
    """Where each agent's file lay, by its name, so that it keeps that name."""
    ranked_seeds: list[int] = []
    """The seeds of the latest leaderboard."""


class Store:
    """An evaluation's folder, which is locked while this is open. Results change after `begin`."""

    def __init__(self, folder: Path, terms: Terms | None = None) -> None:
        """Start or resume an evaluation on `terms`, or without them open an existing one."""
        self.folder = folder
        self.archives = folder / "agents"
        if not (folder / EVALUATION_FILE).exists():
            if terms is None:
                raise InputError(f"{folder} holds no evaluation. Give the --out of an earlier one.")
            for name in (RESULTS_FILE, SUPERSEDED, REPORT, GRADES):
                if (folder / name).exists():
                    raise InputError(
                        f"{folder} holds a {name} that no evaluation here made. "
                        "Choose another --out."
                    )
        self._wanted = terms

    def __enter__(self) -> Self:
        with ExitStack() as opening:
            opening.enter_context(locked(self.folder))
            self._manifest = self._read_manifest()
            self.records = self._read_records()
            if self._wanted:
                self._resume(self._wanted)
            self._lock = opening.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.close()

    @property
    def terms(self) -> Terms:
        return self._manifest.terms

    @property
    def is_closed(self) -> bool:
        """Whether it was played under other rules, so that nothing can be added to it."""
        return self.terms.rules_version != rules.VERSION

    @property
    def secret_seeds(self) -> list[int]:
        return self._manifest.random_seeds

    def sample_seeds(self, wanted: RandomSeeds | None) -> list[int]:
        """The folder's secret seeds, with new ones if too few. None asks for all that it has."""
        wanted = wanted or RandomSeeds(len(self.secret_seeds) or DEFAULT_COUNT)
        self._manifest.random_seeds = wanted.extend(self.secret_seeds)
        return self.secret_seeds[: wanted.count]

    def latest_seeds(self) -> list[int]:
        """The seeds of the latest leaderboard, or else of the agent that has run the most."""
        by_agent = defaultdict(list)
        for agent, seed in self.records:
            by_agent[agent].append(seed)
        return self._manifest.ranked_seeds or max(by_agent.values(), key=len, default=[])

    def enrol(self, agents: Sequence[str]) -> list[Entrant]:
        """Resolve agents under the names that they had here before, and that no other has."""
        fingerprints = {record.agent: record.fingerprint for record in self.records.values()}
        # Rows may have been brought in from another folder, with no word of their source.
        known = {name: self._manifest.sources.get(name, f"{name}?") for name in fingerprints}
        for entrant in map(resolve, agents):
            if entrant.source not in known.values():
                known |= dict.fromkeys(_former_name(entrant, known, fingerprints), entrant.source)
        entrants = resolve_all(agents, known)
        self._manifest.sources |= {entrant.name: entrant.source for entrant in entrants}
        return entrants

    def begin(self, seeds: list[int], outdated: list[Record]) -> None:
        """Save the terms, seeds and names, and set aside the results that are to be replaced."""
        self._manifest.ranked_seeds = seeds
        write_json(self.folder / EVALUATION_FILE, self._manifest)
        if outdated:
            self._append(SUPERSEDED, outdated)
        for record in outdated:
            del self.records[record.agent, record.seed]
        self.tidy()

    def add(self, outcome: Outcome) -> None:
        """Save an episode. Its record goes last, so that it never points to a missing file."""
        record = outcome.record
        write_atomically(self.folder / record.replay, outcome.replay)
        if record.log:
            write_atomically(self.folder / record.log, outcome.log.encode(errors="replace"))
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

    def _resume(self, terms: Terms) -> None:
        if difference := terms.difference_from(self.terms):
            raise InputError(
                f"{self.folder} holds results for {difference}. "
                "Use the same, or choose another --out."
            )
        self._manifest.terms = replace(self.terms, limits=terms.limits)

    def _read_manifest(self) -> _Manifest:
        path = self.folder / EVALUATION_FILE
        if self._wanted and not path.exists():
            # At once, as this is how the folder is told from the files of an agent around it.
            write_json(path, _Manifest(FORMAT_VERSION, self._wanted, []))
        return read_versioned(
            path, _Manifest, FORMAT_VERSION, "is damaged. Restore it, or choose another --out."
        )

    def _read_records(self) -> dict[tuple[str, int], Record]:
        path = self.folder / RESULTS_FILE
        records: dict[tuple[str, int], Record] = {}
        fingerprints: dict[str, str] = {}
        for number, record in _numbered_records(path):
            fault = None
            if difference := self.terms.difference_in(record):
                fault = f"is a result for {difference}"
            elif fingerprints.setdefault(record.agent, record.fingerprint) != record.fingerprint:
                fault = f"is a result of a second agent called {record.agent}"
            elif _differ(records.setdefault((record.agent, record.seed), record), record):
                fault = f"is a second result of {record.agent} on its seed"
            if fault:
                raise InputError(f"{path}, line {number}, {fault}. Move it out of the file.")
        return records


def _former_name(
    entrant: Entrant, sources: dict[str, str], fingerprints: dict[str, str]
) -> list[str]:
    """The name, if any, that the very same files had before they were moved."""
    gone = [
        name
        for name, source in sources.items()
        if name.rpartition("/")[2] == entrant.name and not Path(source.rpartition(":")[0]).exists()
    ]
    return [name for name in gone if fingerprints[name] == fingerprint_of(entrant)][:1]


def _numbered_records(path: Path) -> Iterator[tuple[int, Record]]:
    lines = path.read_text("utf-8-sig", errors="replace").split("\n") if path.exists() else []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield number, msgspec.json.decode(line, type=Record)
        except msgspec.DecodeError as error:
            if number < len(lines):  # a last line with no end was cut short by a kill
                raise InputError(
                    f"{path}, line {number}: {error}. Delete the line to run it again."
                ) from None


def _differ(first: Record, second: Record) -> bool:
    return (first.score, first.time) != (second.score, second.time)


def _lines(records: list[Record]) -> bytes:
    return msgspec.json.Encoder().encode_lines(records)
