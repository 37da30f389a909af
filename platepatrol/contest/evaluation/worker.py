"""Playing one episode of an evaluation, in whichever process is given it."""

import io
import threading
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import msgspec

from platepatrol.agents import Agent
from platepatrol.agents.oracle import OracleAgent
from platepatrol.contest.contestant import Contestant, LocalContestant
from platepatrol.contest.entrants.naming import Entrant
from platepatrol.contest.entrants.packing import Package
from platepatrol.contest.episode import Arena, Episode
from platepatrol.contest.evaluation.record import Outcome, Record
from platepatrol.contest.isolation.remote import Host, HostLostError, RemoteContestant
from platepatrol.contest.settings import Limits, Settings
from platepatrol.envs.rules import Equipment
from platepatrol.errors import InputError
from platepatrol.files import readable

Archive = Path | bytes | None
"""An agent's files as a zip: by path on this machine, or whole when sent to another."""

IDLE_SECONDS = 3.0
"""A cluster's workers live on, even if the evaluation is killed, so an idle host ends itself."""

_HOST_TRIES = 2
_ONLY_ITS_OWN_FILES = (
    " (An evaluation copies only the agent's own files. As a folder, it keeps all that are in it.)"
)


@dataclass(frozen=True)
class Task:
    package: Package
    seed: int
    settings: Settings
    limits: Limits


class Worker:
    """Plays episodes one after another, and keeps its town and its host between them."""

    def __init__(self) -> None:
        self.arena = Arena(Settings())
        self._host: Host | None = None
        self._idle_timer: threading.Timer | None = None

    def play(self, task: Task, archive: Archive) -> Outcome:
        if self._idle_timer:
            self._idle_timer.cancel()
            self._idle_timer.join()
        if task.settings != self.arena.settings:
            self.arena.close()
            self.arena = Arena(task.settings)
        try:
            return self._play(task, archive)
        finally:
            self._idle_timer = threading.Timer(IDLE_SECONDS, self.end_host)
            self._idle_timer.daemon = True
            self._idle_timer.start()

    def end_host(self) -> None:
        host, self._host = self._host, None
        if host:
            host.close()

    def _play(self, task: Task, archive: Archive) -> Outcome:
        if task.package.entrant.is_oracle:  # it reads the world, so it has to be beside it
            return self._play_here(task, LocalContestant(OracleAgent))
        if task.package.refusal:
            return self._failed_outcome(task, task.package.refusal)
        for _ in range(_HOST_TRIES):
            try:
                return self._play_apart(task, archive)
            except HostLostError:
                self.end_host()
        return self._failed_outcome(task, "The agent's host process was killed, twice in a row.")

    def _play_apart(self, task: Task, archive: Archive) -> Outcome:
        if self._host is None:
            self._host = Host()
            self.arena.env_for(Equipment()).reset()  # while the host starts
        entrant = _unpacked(task.package, archive, self._host.scratch)
        contestant = RemoteContestant(self._host, entrant, task.limits)
        try:
            episode = Episode(self.arena, contestant, entrant.name, task.seed)
            episode.play()
        finally:
            log = contestant.finish().log
        if entrant.folder:  # the user knows the files by where they were copied from
            copy, original = str(entrant.folder), readable(str(task.package.entrant.folder))
            log = log.replace(copy, original)
            if episode.failure:
                episode.failure.message = episode.failure.message.replace(copy, original)
                if "FileNotFoundError" in episode.failure.message:
                    episode.failure.message += _ONLY_ITS_OWN_FILES
        return _outcome(task, episode, contestant, log)

    def _play_here(self, task: Task, contestant: Contestant) -> Outcome:
        episode = Episode(self.arena, contestant, task.package.entrant.name, task.seed)
        episode.play()
        return _outcome(task, episode, contestant, "")

    def _failed_outcome(self, task: Task, reason: str) -> Outcome:
        def refuse() -> Agent:
            raise InputError(reason)

        return self._play_here(task, LocalContestant(refuse))


def _unpacked(package: Package, archive: Archive, scratch: Path) -> Entrant:
    if archive is None:
        return package.entrant
    folder = scratch.resolve() / package.label
    if not folder.exists():
        folder.mkdir()
        source = io.BytesIO(archive) if isinstance(archive, bytes) else archive
        with zipfile.ZipFile(source) as file:
            for entry in file.infolist():
                Path(file.extract(entry, folder)).chmod(entry.external_attr >> 16 & 0o755 | 0o600)
    return replace(package.entrant, folder=folder)


def _outcome(task: Task, episode: Episode, contestant: Contestant, log: str) -> Outcome:
    result, replay = episode.result(), episode.replay()
    if result.error:
        log = f"{log.rstrip()}\n{result.error}\n".lstrip("\n")
    name = f"{task.package.label}/{task.seed}"
    record = Record(
        **msgspec.structs.asdict(result),
        fingerprint=task.package.fingerprint,
        limits=task.limits,
        frames=len(replay.moments),
        thinking_ms=round(1000 * contestant.thinking_seconds / len(replay.moments), 3),
        replay=f"replays/{name}.npz",
        log=f"logs/{name}.log" if log else None,
    )
    return Outcome(record, replay.to_bytes(), log)


_workers: dict[int, Worker] = {}


def play(task: Task, archive: Archive) -> Outcome:
    """Each thread that calls this has a worker of its own."""
    cv2.setNumThreads(1)
    thread = threading.get_ident()
    if thread not in _workers:
        _workers[thread] = Worker()
    return _workers[thread].play(task, archive)


def end_hosts() -> None:
    for worker in list(_workers.values()):
        worker.end_host()
