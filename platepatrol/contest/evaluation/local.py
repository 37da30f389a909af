"""Sharing an evaluation's episodes among this machine's cores."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection
from pathlib import Path

from platepatrol.contest.evaluation.record import Outcome
from platepatrol.contest.evaluation.worker import Task, end_hosts, play
from platepatrol.errors import InputError


def usable_cores() -> int:
    """Those that this process may run on, which a batch system may have limited."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def play_locally(tasks: Sequence[Task], archives: Path, jobs: int) -> Generator[Outcome]:
    """In the order that they finish."""
    context = multiprocessing.get_context("spawn")
    lifeline, held_end = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(min(jobs, len(tasks)), context, _start_worker, (lifeline,))
    try:
        for future in as_completed(
            pool.submit(play, task, task.package.archive_in(archives)) for task in tasks
        ):
            yield future.result()
    except BrokenProcessPool:
        raise InputError(
            "A worker was killed, perhaps for lack of memory. Run the command again, "
            "with fewer --jobs."
        ) from None
    finally:
        held_end.close()
        pool.shutdown(cancel_futures=True)
        lifeline.close()


def _start_worker(lifeline: Connection) -> None:
    """The pipe closes however the evaluation ends, even by a kill, and this worker follows."""

    def leave_when_cut() -> None:
        lifeline.poll(None)
        end_hosts()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_when_cut, daemon=True).start()
