"""File descriptors: redirecting what C code prints, sharing memory, and talking on a socket."""

import ctypes
import mmap
import os
import pickle
import select
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from typing import IO, Any

STDOUT, STDERR = 1, 2

_silencing = threading.RLock()  # two threads at once could leave standard error shut for good

SPIN_SECONDS = 0.003

_CLOSE_ON_EXEC = 1


class Channel:
    """A socket for pickled messages between two processes that speak in turn.

    A message goes in each direction in every frame, and `multiprocessing`'s own connection adds a
    pickler and a second read to each.
    """

    def __init__(self, socket: int) -> None:
        self._socket = socket
        self._reader = os.fdopen(socket, "rb")

    def fileno(self) -> int:
        return self._socket

    def send(self, message: object) -> None:
        rest = memoryview(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
        while rest:
            rest = rest[os.write(self._socket, rest) :]

    def receive(self) -> Any:
        """Wait for the next message. It raises EOFError if the other end has gone."""
        try:
            return pickle.load(self._reader)
        except (ConnectionError, pickle.UnpicklingError):
            raise EOFError from None

    def close(self) -> None:
        self._reader.close()


@contextmanager
def diverted(descriptor: int, target: int) -> Iterator[None]:
    """Send what is written to one file descriptor to another, for the length of a block."""
    original = os.dup(descriptor)
    try:
        os.dup2(target, descriptor)
        yield
    finally:
        os.dup2(original, descriptor)
        os.close(original)


@contextmanager
def native_stderr_silenced() -> Iterator[None]:
    """Discard standard error during a block, for native libraries that print banners."""
    sys.stderr.flush()
    with _silencing, Path(os.devnull).open("wb") as nowhere, diverted(STDERR, nowhere.fileno()):
        yield


def memory_file() -> IO[bytes]:
    """Open a file in memory. It has no name, so nothing is left however its processes end."""
    if sys.platform != "linux":
        return tempfile.TemporaryFile()
    # This needs no room in /dev/shm, which containers keep small. conda's Python lacks the call.
    libc = ctypes.CDLL(None, use_errno=True)
    if (descriptor := libc.memfd_create(b"platepatrol", _CLOSE_ON_EXEC)) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return os.fdopen(descriptor, "w+b")


def mapped(file: int, size: int) -> mmap.mmap:
    """Give a file `size` bytes, and map them into memory."""
    os.ftruncate(file, size)
    return mmap.mmap(file, 0)


def answers_within(connection: Connection | int, seconds: float | None = None) -> bool:
    """Whether a connection has something to read within `seconds`; None waits for ever.

    It polls for a moment first, as waking a core takes a good part of a step. Meanwhile it gives
    way to any other process that wants the core.
    """
    poller, spin_until = select.poll(), time.perf_counter() + SPIN_SECONDS
    poller.register(connection, select.POLLIN)
    while time.perf_counter() < spin_until:
        if poller.poll(0):
            return True
        os.sched_yield()
    return bool(poller.poll(None if seconds is None else 1000 * seconds))
