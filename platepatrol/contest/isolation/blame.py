"""Telling what the machine did from what the agent did."""

import errno
import mmap
import os
import re
import shutil
import signal
import sys
from concurrent.futures import BrokenExecutor
from pathlib import Path
from subprocess import CalledProcessError
from typing import Any

MACHINE_SIGNALS = {
    **dict.fromkeys(
        (
            signal.SIGKILL,
            signal.SIGTERM,
            signal.SIGHUP,
            signal.SIGQUIT,
            signal.SIGUSR2,
            signal.SIGXCPU,
        ),
        "sent from outside, or for lack of memory",
    ),
    signal.SIGBUS: "as when /dev/shm is too small or a disk is full",
}
"""Those that people, batch systems and the kernel send through no fault of a program's."""

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
_DISK_ERRORS = (*_NO_ROOM, errno.EFBIG, errno.EIO, errno.ESTALE, errno.ENFILE)
_DISK_WORDS = re.compile(
    "|".join([*map(os.strerror, _DISK_ERRORS), r"\d+ requested and \d+ written"])  # numpy's
)
_SIGNAL_EVENTS = frozenset({"os.kill", "os.killpg", "signal.pthread_kill"})
_LEAST_FREE_BYTES = 1_000_000
_SHARED_MEMORY = Path("/dev/shm")


class MachineError(Exception):
    """The machine spoiled an episode, which is therefore not recorded. The message says how."""


class OwnSignals:
    """Made before a fork, it tells the parent whether the child has signalled itself."""

    def __init__(self) -> None:
        self._sent = mmap.mmap(-1, signal.NSIG)

    def __contains__(self, number: int) -> bool:
        return bool(self._sent[number])

    def listen(self) -> None:
        """Call in the child, once it leads a process group."""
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


def disk_error_behind(error: BaseException) -> str | None:
    """The system's words for a full or failing disk. Libraries put them in errors of their own."""
    for cause in _chain(error):
        if words := _DISK_WORDS.search(repr(cause)):
            return words[0]
        if isinstance(cause, OSError) and cause.errno in _NO_ROOM:
            return os.strerror(cause.errno)
    return None


def has_lost_a_child(error: BaseException) -> bool:
    """Whether a process that the agent started may have been killed from outside."""
    return any(
        isinstance(e, BrokenExecutor | EOFError | ConnectionError)
        or (isinstance(e, CalledProcessError) and -e.returncode in MACHINE_SIGNALS)
        for e in _chain(error)
    )


def full_disk(workspace: Path) -> Path | None:
    """That of the agent's files or /dev/shm. Libraries fail in many ways when either is full."""
    folders = filter(Path.is_dir, (workspace.parent, _SHARED_MEMORY))
    usages = ((folder, shutil.disk_usage(folder)) for folder in folders)
    return next((f for f, usage in usages if usage.total and usage.free < _LEAST_FREE_BYTES), None)


def _chain(error: BaseException | None) -> list[BaseException]:
    errors: list[BaseException] = []
    while error is not None and error not in errors:
        errors.append(error)
        error = error.__cause__ or error.__context__
    return errors
