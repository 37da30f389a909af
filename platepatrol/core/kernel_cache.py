"""Keeping compiled kernels on disk, each under a name that says all that it was made from.

Numba's own cache looks only at a kernel's own file, though constants and helpers from other files
are compiled into it. It also numbers its files through an index, so two machines that share a disk
can end up with each other's code.
"""

import hashlib
import inspect
import pickle
import re
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from platepatrol.core.atomic import write_atomically

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (platepatrol[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_TOOLS = sys.version_info[:2], numba.__version__, llvmlite.__version__, np.__version__


class KernelCache(FunctionCache):
    """Numba's cache for one function, with our files in place of its index."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        source = Path(inspect.getfile(function))
        self._cache_file = _KernelFiles(  # type: ignore[assignment]
            Path(self.cache_path), f"{source.stem}.{function.__name__}", _sources_digest(source)
        )


class _KernelFiles:
    """A file for each signature, processor and set of libraries. No two writers can disagree."""

    def __init__(self, folder: Path, name: str, sources: str) -> None:
        self._folder, self._name, self._sources = folder, name, sources

    def load(self, key: object) -> Any:
        """None if the file is missing or damaged, so that the kernel is compiled again."""
        with suppress(OSError, zlib.error):
            return pickle.loads(zlib.decompress(self._path(key).read_bytes()))
        return None

    def save(self, key: object, kernel: object) -> None:
        with suppress(OSError):  # a full disk costs only the next start its speed
            for path in self._folder.glob(f"{self._name}.*.kernel"):
                if self._sources not in path.name:
                    path.unlink(missing_ok=True)
            # Stored as it is, for zlib's checksum alone.
            write_atomically(self._path(key), zlib.compress(dumps(kernel), level=0))

    def _path(self, key: object) -> Path:
        target = _digest(repr((key, _TOOLS)).encode())
        return self._folder / f"{self._name}.{self._sources}.{target}.kernel"


@cache
def _sources_digest(source: Path) -> str:
    """Of a file, and of all the package's files that it imports, directly or not."""
    digests: dict[Path, str] = {}
    waiting = [source]
    while waiting:
        if (path := waiting.pop()) not in digests:
            digests[path], imports = _scanned(path)
            waiting += imports
    return _digest("".join(sorted(digests.values())).encode())


@cache
def _scanned(source: Path) -> tuple[str, list[Path]]:
    """A file's digest, and the package's files that it imports."""
    text, imports = source.read_bytes(), list[Path]()
    for module, names in _IMPORT.findall(text):
        place = _ROOT.joinpath(*module.decode().split("."))
        inside = re.findall(r"\w+", names.decode()) if place.is_dir() else []
        for path in (place, *(place / name for name in inside)):
            imports += filter(Path.is_file, (path.with_suffix(".py"), path / "__init__.py"))
    return _digest(text), imports


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
