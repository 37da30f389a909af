"""Sharing calls of one function among this machine's cores, or among a Dask cluster's workers."""

import logging
import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from itertools import islice
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from platepatrol.core.errors import InputError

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
    submit: Callable[..., Future[Any]]
    size: Callable[[], int]
    deliver: Callable[[Path], object]


def usable_cores() -> int:
    """A batch system may allow this process fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parallel_map(
    function: Callable[..., Returned],
    calls: Iterable[tuple[Any, ...]],
    workers: Workers,
    clear_up: Callable[[], None] | None = None,
) -> Generator[Returned]:
    """The results, in the order that they finish. A lost worker's calls are made again.

    A local worker calls `clear_up` as it ends.
    """
    calls = iter(calls)
    running: set[Future[Returned]] = set()
    scheduler, jobs = workers.scheduler, workers.jobs
    with _cluster(scheduler) if scheduler else _processes(jobs, clear_up) as pool:
        while True:
            for call in islice(calls, max(_CALLS_PER_WORKER * pool.size() - len(running), 0)):
                arguments = [pool.deliver(a.path) if isinstance(a, Parcel) else a for a in call]
                running.add(pool.submit(function, *arguments))
            if not running:
                return
            done, running = wait(running, CONNECT_SECONDS, FIRST_COMPLETED)
            for future in done:
                yield future.result()


@contextmanager
def _processes(jobs: int | None, clear_up: Callable[[], None] | None) -> Iterator[_Pool]:
    """A process for each thread, so that losing one costs only its own call.

    ProcessPoolExecutor would lose them all, and cannot start while /dev/shm is full.
    """
    jobs, context = jobs or usable_cores(), multiprocessing.get_context("spawn")
    lifeline, held_end = context.Pipe(duplex=False)
    lines: dict[int, Connection] = {}
    processes = []

    def call(function: Callable[..., Any], *arguments: object) -> Any:
        thread = threading.get_ident()
        for _ in range(TRIES):
            if thread not in lines:
                lines[thread], theirs = context.Pipe()
                with theirs:
                    process = context.Process(target=_serve, args=(theirs, lifeline, clear_up))
                    process.start()
                processes.append(process)
            try:
                lines[thread].send((function, arguments))
                returned, error = lines[thread].recv()
            except (EOFError, OSError):
                lines.pop(thread).close()
                if held_end.closed:
                    raise CancelledError from None
                continue
            if error:
                raise error
            return returned
        raise InputError(
            f"A worker was killed {TRIES} times, perhaps for lack of memory. "
            "Run the command again, with fewer --jobs."
        )

    threads = ThreadPoolExecutor(jobs)
    try:
        yield _Pool(lambda *called: threads.submit(call, *called), lambda: jobs, lambda path: path)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        held_end.close()
        threads.shutdown()
        for process in processes:
            process.join()
        for line in (*lines.values(), lifeline):
            line.close()


def _serve(line: Connection, lifeline: Connection, clear_up: Callable[[], None] | None) -> None:
    """A worker's life. The lifeline closes however the parent ends, even by a kill."""

    def leave_when_cut() -> None:
        lifeline.poll(None)
        if clear_up:
            clear_up()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_when_cut).start()
    with suppress(EOFError, ConnectionError):
        while True:
            function, arguments = line.recv()
            try:
                returned = function(*arguments)
            except Exception as error:
                error.add_note(traceback.format_exc())
                line.send((None, error))
            else:
                line.send((returned, None))


@contextmanager
def _cluster(scheduler: str) -> Iterator[_Pool]:
    """Dask gives a lost worker's calls to another."""
    if not find_spec("distributed"):
        raise InputError(
            '--scheduler needs the "cluster" extra. In the checkout, run: pip install ".[cluster]"'
        )
    from distributed import Client, KilledWorker
    from distributed.comm.core import CommClosedError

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
        yield _Pool(client.get_executor(pure=False).submit, size, deliver)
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
