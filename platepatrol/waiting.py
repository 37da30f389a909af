"""Waiting for another process that is expected to answer very soon."""

import os
import select
import time
from multiprocessing.connection import Connection

WAKEFUL_SECONDS = 0.003


def answers_within(line: Connection, seconds: float | None = None) -> bool:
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
