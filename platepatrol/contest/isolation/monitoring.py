"""Measuring what an agent's processes use, and telling its own failures from the machine's.

The machine's other work makes no difference to any of these measures.
"""

import contextlib
import errno
import mmap
import os
import re
import shutil
import signal
import sys
import time
from concurrent.futures import BrokenExecutor
from pathlib import Path
from subprocess import CalledProcessError
from typing import Any

import psutil

from platepatrol.contest.contestant import AgentError

POLL_SECONDS = 0.05

_LISTING_SECONDS = 0.5  # listing the processes reads all of /proc, so it is done less often
_OWN_MEMORY = re.compile(r"^(?:Pss_Anon|Pss_Shmem|SwapPss): +(\d+) kB", re.MULTILINE)

_OUTSIDE_SIGNALS = ("SIGKILL", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR2", "SIGXCPU")
MACHINE_SIGNALS = {
    signal.Signals[name]: "sent from outside, or for lack of memory" for name in _OUTSIDE_SIGNALS
} | {signal.SIGBUS: "as when /dev/shm is too small or a disk is full"}
"""The signals that people, batch systems and the kernel send through no fault of a program's."""

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
_DISK_ERRORS = (*_NO_ROOM, errno.EFBIG, errno.EIO, errno.ESTALE, errno.ENFILE)
_DISK_WORDS = re.compile(
    "|".join([*map(os.strerror, _DISK_ERRORS), r"\d+ requested and \d+ written"])  # numpy's
)
_SIGNAL_EVENTS = frozenset({"os.kill", "os.killpg", "signal.pthread_kill"})
_MIN_FREE_BYTES = 1_000_000
_SHARED_MEMORY = Path("/dev/shm")


class ProcessTree:
    """Every process below a host: the agent's, and all that it has started."""

    def __init__(self, host: int, members: list[psutil.Process] | None = None) -> None:
        self._host = psutil.Process(host)
        self._members = members or self._host.children(recursive=True)
        self._listed_at = time.monotonic()

    def members(self, *, afresh: bool = False) -> list[psutil.Process]:
        if afresh or time.monotonic() - self._listed_at > _LISTING_SECONDS:
            self._members, self._listed_at = self._host.children(recursive=True), time.monotonic()
        return self._members

    def processor_seconds(self) -> float:
        """The processor time used so far, including that of children that have ended."""
        total = 0.0
        for process in self.members():
            with contextlib.suppress(psutil.Error):
                total += sum(process.cpu_times()[:4])
        return total

    def waits_for_machine(self) -> bool:
        """Whether any thread is running, or is queueing for a core or a disk. Only Linux says."""
        return any(map(_is_busy, self.members())) or any(map(_is_busy, self.members(afresh=True)))

    def may_be_held_up(self) -> bool:
        """Whether a SIGSTOP, or the killing of a pool's worker, may be what blocks the agent."""
        with contextlib.suppress(psutil.Error):
            return [p.status() for p in self.members()] != [psutil.STATUS_SLEEPING]
        return True

    def exceeds_memory(self, limit: float) -> bool:
        """Whether they use over `limit` bytes. Shared memory counts once, and mapped files not."""
        resident = 0
        for process in self.members():
            with contextlib.suppress(psutil.Error):
                resident += process.memory_info().rss
        # The exact figure is slow to read, and too high if a process ends meanwhile.
        return resident > limit and all(
            sum(map(_own_bytes, self.members())) > limit for _ in range(2)
        )


class Stopwatch:
    """Times one call to an agent. Call `update` every `POLL_SECONDS`."""

    def __init__(self, tree: ProcessTree) -> None:
        self._tree = tree
        self._first = tree.processor_seconds()
        self._updated_at = time.monotonic()
        self.working = 0.0
        """The seconds of processor time used in the call."""
        self.blocked = 0.0
        """The seconds spent asleep, or waiting for anything but the machine."""

    def update(self) -> None:
        now, working = time.monotonic(), self._tree.processor_seconds() - self._first
        if not self._tree.waits_for_machine():
            # A longer gap means that this process was held up too, as when a laptop sleeps.
            gap = min(now - self._updated_at, 2 * POLL_SECONDS)
            self.blocked += max(gap - max(working - self.working, 0), 0)
        self._updated_at, self.working = now, max(working, self.working)


def _is_busy(process: psutil.Process) -> bool:
    with contextlib.suppress(OSError):  # it has just ended, so the next look will tell
        for stat in Path(f"/proc/{process.pid}/task").glob("*/stat"):
            if stat.read_bytes().rpartition(b") ")[2][:1] in (b"R", b"D"):
                return True
    return False


def _own_bytes(process: psutil.Process) -> int:
    with contextlib.suppress(OSError, psutil.Error):
        if not psutil.LINUX:
            return int(process.memory_info().rss)
        summary = Path(f"/proc/{process.pid}/smaps_rollup").read_text()
        return 1024 * sum(map(int, _OWN_MEMORY.findall(summary)))
    return 0


class MachineError(Exception):
    """The machine spoiled an episode, which is therefore not recorded. The message says how."""


class OwnSignals:
    """The signals that a child has sent to itself. Make it before the fork."""

    def __init__(self) -> None:
        self._sent = mmap.mmap(-1, signal.NSIG)

    def __contains__(self, number: int) -> bool:
        return bool(self._sent[number])

    def listen(self) -> None:
        """Start recording, in the child, once it leads a process group."""
        targets = {0, os.getpid(), -os.getpid()}
        raise_signal = signal.raise_signal

        def note(event: str, arguments: tuple[Any, ...]) -> None:
            if event in _SIGNAL_EVENTS and 0 < arguments[1] < signal.NSIG:
                self._sent[arguments[1]] |= arguments[0] in targets or "pthread" in event

        def note_and_raise(number: int, /) -> None:  # Python has no audit event for this one
            note("os.kill", (0, number))
            raise_signal(number)

        sys.addaudithook(note)
        signal.raise_signal = note_and_raise


def cause_of_exit(code: int, own_signals: OwnSignals) -> AgentError | MachineError:
    """Whose failure an exit code shows. The code for a signal is negative."""
    if -code not in set(signal.Signals):
        return AgentError(f"The agent's process exited with code {code}.")
    killer = signal.Signals(-code)
    if killer in MACHINE_SIGNALS and killer not in own_signals:
        return MachineError(f"its process was killed by {killer.name}, {MACHINE_SIGNALS[killer]}")
    failure = AgentError(f"The agent's process was killed by {killer.name}.")
    failure.is_doubtful = killer in MACHINE_SIGNALS
    return failure


def note_machine_causes(failure: AgentError) -> None:
    """Mark a failure that a disk, or a child killed from outside, may have caused.

    Libraries wrap such errors in their own, so the whole chain of causes is searched.
    """
    causes = _chain(failure)
    failure.disk_error = next(filter(None, map(_disk_error_in, causes)), None)
    failure.is_doubtful = any(
        isinstance(e, BrokenExecutor | EOFError | ConnectionError)
        or (isinstance(e, CalledProcessError) and -e.returncode in MACHINE_SIGNALS)
        for e in causes
    )


def _disk_error_in(error: BaseException) -> str | None:
    if words := _DISK_WORDS.search(repr(error)):
        return words[0]
    number = error.errno if isinstance(error, OSError) else None
    return os.strerror(number) if number and number in _NO_ROOM else None


def full_disk(workspace: Path) -> Path | None:
    """The agent's disk or /dev/shm, if either is full. Libraries then fail in many ways."""
    folders = filter(Path.is_dir, (workspace.parent, _SHARED_MEMORY))
    usages = ((folder, shutil.disk_usage(folder)) for folder in folders)
    return next((f for f, usage in usages if usage.total and usage.free < _MIN_FREE_BYTES), None)


def _chain(error: BaseException | None) -> list[BaseException]:
    errors: list[BaseException] = []
    while error is not None and error not in errors:
        errors.append(error)
        error = error.__cause__ or error.__context__
    return errors
