"""Silence for native libraries that print banners."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_STDERR = 2


@contextmanager
def native_stderr_silenced() -> Iterator[None]:
    """Discard standard error at the file descriptor, where C code writes to it."""
    sys.stderr.flush()
    original = os.dup(_STDERR)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), _STDERR)
        yield
    finally:
        os.dup2(original, _STDERR)
        os.close(original)
