"""A parallel map over this machine's cores, or over a Dask cluster's workers."""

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
"""A scheduler that does not answer for this long is taken for lost."""
TRIES = 3
"""How often work is tried when the machine spoils it, as by killing its process."""

_CALLS_PER_WORKER = 3
"""Calls under way at once: enough to keep a worker busy, and few enough to keep memory flat."""

Returned = TypeVar("Returned")


@dataclass(frozen=True)
class FileArgument:
    """A file to pass to a call. It arrives as its path on this machine, and as bytes on others."""

    path: Path


@dataclass(frozen=True, kw_only=True)
class Workers:
    """Where parallel work runs: in processes on this machine, or on a Dask cluster."""

    jobs: int | None = None
    """The number of processes; None is one for each usable core."""
    scheduler: str | None = None
    """The address of a Dask scheduler, to use in place of this machine."""


class _Pool(NamedTuple):
    submit: Callable[..., Future[Any]]
    size: Callable[[], int]
    deliver: Callable[[Path], object]


def usable_cores() -> int:
    """The number of cores that this process may use, which a batch system may have limited."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parallel_map(
    function: Callable[..., Returned],
    calls: Iterable[tuple[Any, ...]],
    workers: Workers,
    cleanup: Callable[[], None] | None = None,
) -> Generator[Returned]:
    """Call a function with each tuple of arguments, and yield the results as they finish.

    A lost worker's calls are made again. A local worker calls `cleanup` as it ends.
    """
    calls = iter(calls)
    running: set[Future[Returned]] = set()
    scheduler, jobs = workers.scheduler, workers.jobs
    with _cluster(scheduler) if scheduler else _processes(jobs, cleanup) as pool:
        while True:
            for call in islice(calls, max(_CALLS_PER_WORKER * pool.size() - len(running), 0)):
                sent = [pool.deliver(a.path) if isinstance(a, FileArgument) else a for a in call]
                running.add(pool.submit(function, *sent))
            if not running:
                return
            done, running = wait(running, CONNECT_SECONDS, FIRST_COMPLETED)
            for future in done:
                yield future.result()


@contextmanager
def _processes(jobs: int | None, cleanup: Callable[[], None] | None) -> Iterator[_Pool]:
    """A process for each thread, so that losing one costs only its own call.

    ProcessPoolExecutor would lose them all, and cannot start while /dev/shm is full.
    """
    jobs, context = jobs or usable_cores(), multiprocessing.get_context("spawn")
    lifeline, held_end = context.Pipe(duplex=False)
    connections: dict[int, Connection] = {}
    processes = []

    def call(function: Callable[..., Any], *arguments: object) -> Any:
        thread = threading.get_ident()
        for _ in range(TRIES):
            if thread not in connections:
                connections[thread], theirs = context.Pipe()
                with theirs:
                    process = context.Process(target=_serve, args=(theirs, lifeline, cleanup))
                    process.start()
                processes.append(process)
            try:
                connections[thread].send((function, arguments))
                returned, error = connections[thread].recv()
            except (EOFError, OSError):
                connections.pop(thread).close()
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
        for connection in (*connections.values(), lifeline):
            connection.close()


def _serve(parent: Connection, lifeline: Connection, cleanup: Callable[[], None] | None) -> None:
    """Answer calls until the lifeline closes, which it does however the parent ends."""

    def leave_when_cut() -> None:
        lifeline.poll(None)
        if cleanup:
            cleanup()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_when_cut).start()
    with suppress(EOFError, ConnectionError):
        while True:
            function, arguments = parent.recv()
            try:
                returned = function(*arguments)
            except Exception as error:
                error.add_note(traceback.format_exc())
                parent.send((None, error))
            else:
                parent.send((returned, None))


@contextmanager
def _cluster(scheduler: str) -> Iterator[_Pool]:
    """A pool on a Dask cluster, which gives a lost worker's calls to another."""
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
        """The cluster's threads, with room for workers that have yet to join."""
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
