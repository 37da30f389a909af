"""Diverting output at the file descriptor, where C code writes it too."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

STDOUT, STDERR = 1, 2

_silencing = threading.RLock()  # two threads at once could leave standard error shut for good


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
