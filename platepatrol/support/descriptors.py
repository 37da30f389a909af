"""File descriptors: redirecting what C code prints, sharing memory, and waiting on a pipe."""

import ctypes
import mmap
import os
import select
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from typing import IO

STDOUT, STDERR = 1, 2

_silencing = threading.RLock()  # two threads at once could leave standard error shut for good

WAKEFUL_SECONDS = 0.003

_CLOSE_ON_EXEC = 1


@contextmanager
def diverted(descriptor: int, target: int) -> Iterator[None]:
    original = os.dup(descriptor)
    try:
        os.dup2(target, descriptor)
        yield
    finally:
        os.dup2(original, descriptor)
        os.close(original)


@contextmanager
def native_stderr_silenced() -> Iterator[None]:
    """For native libraries that print banners."""
    sys.stderr.flush()
    with _silencing, Path(os.devnull).open("wb") as nowhere, diverted(STDERR, nowhere.fileno()):
        yield


def memory_file() -> IO[bytes]:
    """It has no name, so nothing is left of it however its processes end."""
    if sys.platform != "linux":
        return tempfile.TemporaryFile()
    # This needs no room in /dev/shm, which containers keep small. conda's Python lacks the call.
    libc = ctypes.CDLL(None, use_errno=True)
    if (descriptor := libc.memfd_create(b"platepatrol", _CLOSE_ON_EXEC)) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return os.fdopen(descriptor, "w+b")


def mapped(file: int, size: int) -> mmap.mmap:
    os.ftruncate(file, size)
    return mmap.mmap(file, 0)


def answers_within(line: Connection | int, seconds: float | None = None) -> bool:
    """It stays awake for a moment, as waking a core takes a good part of a step.

    Meanwhile it gives way to any other process that wants the core.
    """
    waiter, bedtime = select.poll(), time.perf_counter() + WAKEFUL_SECONDS
    waiter.register(line, select.POLLIN)
    while time.perf_counter() < bedtime:
        if waiter.poll(0):
            return True
        os.sched_yield()
    return bool(waiter.poll(None if seconds is None else 1000 * seconds))
