"""Sharing calls of one function among this machine's cores, or among a Dask cluster's workers."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    CancelledError,
    Executor,
    Future,
    ProcessPoolExecutor,
    wait,
)
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from itertools import chain, islice
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from platepatrol.errors import InputError

CONNECT_SECONDS = 10
SILENCE_SECONDS = 60
"""After which a scheduler that does not answer is taken for lost."""
TRIES = 3
"""At work that the machine spoils, as by killing its process."""

_CALLS_PER_WORKER = 3
"""Under way at once: enough to keep it busy, and few enough to keep memory flat."""

Returned = TypeVar("Returned")


@dataclass(frozen=True)
class Parcel:
    """A file as an argument. It arrives as its path on this machine, and as bytes on others."""

    path: Path


@dataclass(frozen=True, kw_only=True)
class Workers:
    jobs: int | None = None
    """None is one for each usable core."""
    scheduler: str | None = None
    """The address of a Dask scheduler, to use in place of this machine."""


class _Pool(NamedTuple):
    executor: Executor
    size: Callable[[], int]
    deliver: Callable[[Path], object]


def usable_cores() -> int:
    """A batch system may allow this process fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def share_out(
    function: Callable[..., Returned],
    calls: Iterable[tuple[Any, ...]],
    workers: Workers,
    clear_up: Callable[[], None] | None = None,
) -> Generator[Returned]:
    """The results, in the order that they finish. A lost worker's calls are made again.

    A local worker calls `clear_up` as it ends.
    """
    waiting = iter(calls)
    running: dict[Future[Returned], tuple[Any, ...]] = {}
    scheduler, losses = workers.scheduler, 0
    while True:
        waiting, running = chain(list(running.values()), waiting), {}
        try:
            with _cluster(scheduler) if scheduler else _processes(workers.jobs, clear_up) as pool:
                for returned in _results(pool, function, waiting, running):
                    losses = 0
                    yield returned
            return
        except BrokenProcessPool:
            if (losses := losses + 1) == TRIES:
                raise InputError(
                    f"A worker was killed {TRIES} times in a row, perhaps for lack of memory. "
                    "Run the command again, with fewer --jobs."
                ) from None


def _results(
    pool: _Pool,
    function: Callable[..., Returned],
    waiting: Iterator[tuple[Any, ...]],
    running: dict[Future[Returned], tuple[Any, ...]],
) -> Iterator[Returned]:
    """If the pool breaks, `running` is left holding the calls that have not been answered."""
    while True:
        for call in islice(waiting, max(_CALLS_PER_WORKER * pool.size() - len(running), 0)):
            arguments = [pool.deliver(a.path) if isinstance(a, Parcel) else a for a in call]
            try:
                running[pool.executor.submit(function, *arguments)] = call
            except BrokenProcessPool:
                running[Future()] = call
                raise
        if not running:
            return
        for future in wait(running, CONNECT_SECONDS, FIRST_COMPLETED).done:
            yield future.result()
            del running[future]


@contextmanager
def _processes(jobs: int | None, clear_up: Callable[[], None] | None) -> Iterator[_Pool]:
    jobs = jobs or usable_cores()
    context = multiprocessing.get_context("spawn")
    lifeline, held_end = context.Pipe(duplex=False)
    executor = ProcessPoolExecutor(jobs, context, _start_worker, (lifeline, clear_up))
    try:
        yield _Pool(executor, lambda: jobs, lambda path: path)
    finally:
        held_end.close()
        executor.shutdown()
        lifeline.close()


def _start_worker(lifeline: Connection, clear_up: Callable[[], None] | None) -> None:
    """The pipe closes however the parent ends, even by a kill, and this worker follows."""

    def leave_when_cut() -> None:
        lifeline.poll(None)
        if clear_up:
            clear_up()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_when_cut, daemon=True).start()


@contextmanager
def _cluster(scheduler: str) -> Iterator[_Pool]:
    """Dask gives a lost worker's calls to another."""
    if not find_spec("distributed"):
        raise InputError(
            '--scheduler needs the "cluster" extra. In the checkout, run: pip install ".[cluster]"'
        )
    from distributed import Client, KilledWorker
    from distributed.comm import CommClosedError

    try:
        client: Any = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {scheduler}. Check the address, such as tcp://host:8786."
        ) from None

    @cache
    def deliver(path: Path) -> object:
        # A task and not scattered data, so that the scheduler can send it again to a new worker.
        return client.submit(bytes, path.read_bytes(), pure=False)

    def size() -> int:
        """With room for workers that have yet to join."""
        return int(sum(client.nthreads(callback_timeout=SILENCE_SECONDS).values())) + 4

    lost = CancelledError, CommClosedError, ConnectionError, TimeoutError
    logging.disable(logging.ERROR)  # or Dask logs a traceback for each try to reconnect
    try:
        yield _Pool(client.get_executor(pure=False), size, deliver)
    except KilledWorker:
        raise InputError(
            "The cluster lost several workers on one task. Give them more memory, and run the "
            "command again to go on."
        ) from None
    except Exception as error:
        if client.status == "running" and not isinstance(error, lost):
            raise
        raise InputError(
            f"Lost the Dask scheduler at {scheduler}. Start it, and run the command again to go on."
        ) from None
    finally:
        with suppress(OSError):
            client.close(timeout=CONNECT_SECONDS)
        logging.disable(logging.NOTSET)
