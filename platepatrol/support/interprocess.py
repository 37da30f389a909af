"""Working closely with another process: sharing memory with it, and waiting for its answers."""

import ctypes
import mmap
import os
import select
import sys
import tempfile
import time
from multiprocessing.connection import Connection
from typing import IO

WAKEFUL_SECONDS = 0.003

_CLOSE_ON_EXEC = 1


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
