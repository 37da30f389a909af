"""Helper threads that take pieces of a large frame, when there are cores to spare."""

import multiprocessing
import os
import threading
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache
from queue import SimpleQueue

import numba

MOST_THREADS = 4
"""More threads than this gain little, since each has to take its turn with the interpreter."""
PIXELS_FOR_A_THREAD = 24_000
"""The fewest pixels that are worth a thread: fewer are drawn before a helper has woken."""
CORES_ARE_TAKEN = ContextVar("cores_are_taken", default=False)
"""Set this where the caller has threads of its own, so that each draws alone."""


def threads_for(pixels: int) -> int:
    """How many threads a picture is worth. A child process has one, as its siblings are busy."""
    wanted = pixels // PIXELS_FOR_A_THREAD
    if wanted < 2 or multiprocessing.parent_process() or CORES_ARE_TAKEN.get():
        return 1
    return min(wanted, cores(), MOST_THREADS)


def call_helpers(job: Callable[[], object], count: int) -> None:
    """Have `count` helper threads call `job`, which must allow for one that comes too late."""
    for _ in range(count):
        _helpers_queue().put(job)


def do_in_bands(work: Callable[[slice], object], shape: tuple[int, ...]) -> None:
    """Filter a picture's rows. Whatever the helpers are too late for, this thread does."""
    height, width = shape[:2]
    threads = threads_for(width * height // 3)  # a filter is so much quicker than drawing
    if threads == 1:
        work(slice(0, height))
        return
    # So many rows that the threads seldom wait for each other to call a kernel.
    rows = -(-height // (2 * threads))
    tops = range(0, height, rows)
    waiting, outcomes = iter(tops), SimpleQueue[Exception | None]()

    def take_bands() -> None:
        for top in waiting:
            try:
                work(slice(top, top + rows))
                outcomes.put(None)
            except Exception as error:
                outcomes.put(error)

    call_helpers(take_bands, threads - 1)
    take_bands()
    for error in [outcomes.get() for _ in tops]:
        if error:
            raise error


def cores() -> int:
    """The number of cores that this process may use, unless NUMBA_NUM_THREADS says otherwise."""
    return int(vars(numba.config)["NUMBA_NUM_THREADS"])


@cache
def _helpers_queue() -> SimpleQueue[Callable[[], object]]:
    jobs: SimpleQueue[Callable[[], object]] = SimpleQueue()

    def serve() -> None:
        while True:
            jobs.get()()

    for _ in range(max(min(cores(), MOST_THREADS) - 1, 1)):
        threading.Thread(target=serve, name="platepatrol-renderer", daemon=True).start()
    return jobs


if hasattr(os, "register_at_fork"):  # threads do not survive a fork
    os.register_at_fork(after_in_child=_helpers_queue.cache_clear)
