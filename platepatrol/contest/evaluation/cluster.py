"""Sharing an evaluation's episodes among the workers of a Dask cluster."""

import uuid
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from platepatrol.contest.evaluation.record import Outcome
from platepatrol.contest.evaluation.worker import Task, play
from platepatrol.errors import InputError

CONNECT_SECONDS = 10


def play_on_cluster(tasks: Sequence[Task], archives: Path, scheduler: str) -> Generator[Outcome]:
    """In the order that they finish. Dask gives a lost worker's episodes to another."""
    if not find_spec("distributed"):
        raise InputError(
            '--scheduler needs the "cluster" extra. In the checkout, run: pip install ".[cluster]"'
        )
    from distributed import Client, KilledWorker, as_completed

    try:
        client: Any = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {scheduler}. Check the address, such as tcp://host:8786."
        ) from None
    with client:
        # A task and not scattered data, so that the scheduler can send it again to a new worker.
        shipped = {
            package: client.submit(bytes, path.read_bytes(), pure=False)
            for package in {task.package for task in tasks}
            if (path := package.archive_in(archives))
        }
        run = uuid.uuid4().hex
        futures = as_completed(
            [
                client.submit(play, task, shipped.get(task.package), key=f"episode-{run}{n}")
                for n, task in enumerate(tasks)
            ],
            loop=client.loop,
        )
        try:
            for future in futures:
                yield future.result()
        except (KilledWorker, CancelledError, OSError) as error:
            raise InputError(
                f"The cluster lost an episode ({error}). Run the command again to go on."
            ) from None
