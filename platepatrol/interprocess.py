"""Working closely with another process: sharing memory with it, and waiting for its answers."""

import mmap
import os
import select
import sys
import tempfile
import time
from multiprocessing.connection import Connection
from typing import IO

WAKEFUL_SECONDS = 0.003


def memory_file() -> IO[bytes]:
    """It has no name, so nothing is left of it however its processes end."""
    if sys.platform == "linux":  # and it needs no room in /dev/shm, which containers keep small
        return os.fdopen(os.memfd_create("platepatrol"), "w+b")
    return tempfile.TemporaryFile()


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
