"""Playing one episode of an evaluation, in whichever process is given it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from pkgutil import resolve_name

import cv2
import msgspec

from platepatrol.agents import Agent
from platepatrol.contest.contestant import AgentError, Contestant, LocalContestant
from platepatrol.contest.entrants.agent_files import MAX_BYTES, Submission
from platepatrol.contest.episode import EnvCache, Episode
from platepatrol.contest.evaluation.records import MachineFailure, Outcome, Record
from platepatrol.contest.isolation.monitoring import MachineError, full_disk
from platepatrol.contest.isolation.protocol import StartRequest
from platepatrol.contest.isolation.remote import Host, RemoteContestant
from platepatrol.contest.isolation.workspace import Archive, Workspace
from platepatrol.contest.settings import Limits, Settings
from platepatrol.core.errors import InputError
from platepatrol.envs.tasks.rules import Equipment
from platepatrol.support.files import readable
from platepatrol.support.parallel import TRIES

IDLE_SECONDS = 3.0
"""A cluster's workers live on, even if the evaluation is killed, so an idle host ends itself."""

_ONLY_ITS_OWN_FILES = (
    " (An evaluation copies only the agent's own files. As a folder, it keeps all that are in it.)"
)


@dataclass(frozen=True)
class Job:
    """One episode to be played."""

    submission: Submission
    seed: int
    settings: Settings
    limits: Limits


class Worker:
    """Plays episodes one after another, and keeps its town and its host between them."""

    def __init__(self) -> None:
        self.envs = EnvCache(Settings())
        self._host: Host | None = None
        self._idle_timer: threading.Timer | None = None

    def play(self, job: Job, archive: Archive) -> Outcome | MachineFailure:
        if self._idle_timer:
            self._idle_timer.cancel()
            self._idle_timer.join()
        if job.settings != self.envs.settings:
            self.envs.close()
            self.envs = EnvCache(job.settings)
        try:
            return self._play(job, archive)
        finally:
            self._idle_timer = threading.Timer(IDLE_SECONDS, self.end_host)
            self._idle_timer.daemon = True
            self._idle_timer.start()

    def end_host(self) -> None:
        host, self._host = self._host, None
        if host:
            host.close()

    def _play(self, job: Job, archive: Archive) -> Outcome | MachineFailure:
        entrant = job.submission.entrant
        if entrant.is_trusted:
            return self._play_in_process(job, resolve_name(entrant.source))
        if job.submission.refusal:
            return self._failed_outcome(job, job.submission.refusal)
        for tries in range(1, TRIES + 1):
            try:
                return self._play_isolated(job, archive, is_last_try=tries == TRIES)
            except (MachineError, OSError) as error:
                reason = str(error)
                self.end_host()
        return MachineFailure(entrant.name, reason)

    def _play_isolated(self, job: Job, archive: Archive, *, is_last_try: bool) -> Outcome:
        if self._host is None:
            self._host = Host()
            self.envs.env_for(Equipment()).reset()  # while the host starts
        entrant, workspace = job.submission.entrant, self._host.workspace
        folder = workspace.prepare(job.submission, archive)
        copied = replace(entrant, folder=folder) if entrant.folder else entrant
        contestant = RemoteContestant(self._host, StartRequest(copied, job.limits, folder))
        try:
            episode = Episode(self.envs, contestant, entrant.name, job.seed)
            episode.play()
        finally:
            log = contestant.finish().log
        if episode.failure:
            _check_blame(episode.failure, workspace, is_last_try=is_last_try)
        if entrant.folder:  # the user knows the files by where they were copied from
            copy, original = str(folder).encode(errors="replace").decode(), readable(entrant.folder)
            log = log.replace(copy, original)
            if episode.failure:
                episode.failure.message = episode.failure.message.replace(copy, original)
        if episode.failure and "FileNotFoundError" in episode.failure.message:
            episode.failure.message += _ONLY_ITS_OWN_FILES
        return _outcome(job, episode, contestant, log)

    def _play_in_process(self, job: Job, make_agent: Callable[[], Agent]) -> Outcome:
        contestant = LocalContestant(make_agent)
        episode = Episode(self.envs, contestant, job.submission.entrant.name, job.seed)
        episode.play()
        return _outcome(job, episode, contestant, "")

    def _failed_outcome(self, job: Job, reason: str) -> Outcome:
        def refuse() -> Agent:
            raise InputError(reason)

        return self._play_in_process(job, refuse)


def _check_blame(failure: AgentError, workspace: Workspace, *, is_last_try: bool) -> None:
    """Raise a `MachineError` unless the failure is the agent's own."""
    disk = full_disk(workspace.root)
    if (disk or failure.disk_error) and workspace.bytes_written() < MAX_BYTES:
        raise MachineError(f"{disk} is full" if disk else f"a disk said: {failure.disk_error}")
    if failure.is_doubtful and not is_last_try:
        raise MachineError(failure.message)


def _outcome(job: Job, episode: Episode, contestant: Contestant, log: str) -> Outcome:
    result, replay = episode.result(), episode.replay()
    if result.error:
        log = f"{log.rstrip()}\n{result.error}\n".lstrip("\n")
    name = f"{job.submission.label}/{job.seed}"
    record = Record(
        **msgspec.structs.asdict(result),
        fingerprint=job.submission.fingerprint,
        limits=job.limits,
        frames=len(replay.frames),
        thinking_ms=round(1000 * contestant.thinking_seconds / len(replay.frames), 3),
        replay=f"replays/{name}.npz",
        log=f"logs/{name}.log" if log else None,
        started=episode.has_started,
        limit_hit=episode.failure.limit if episode.failure else None,
    )
    return Outcome(record, replay.to_bytes(), log)


_workers: dict[int, Worker] = {}


def play(job: Job, archive: Archive) -> Outcome | MachineFailure:
    """Play one episode, on a worker that the calling thread keeps for itself."""
    cv2.setNumThreads(1)
    thread = threading.get_ident()
    if thread not in _workers:
        _workers[thread] = Worker()
    return _workers[thread].play(job, archive)


def end_hosts() -> None:
    for worker in list(_workers.values()):
        worker.end_host()
