"""How every hot loop is compiled, and kept on disk.

Nothing uses fast-math, so results are the same to the bit however a loop is split up.
"""

import hashlib
import inspect
import pickle
import re
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite
import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys
from numba.core.serialize import dumps

from platepatrol.core.atomic import write_atomically

Function = TypeVar("Function", bound=Callable[..., Any])

_BARE: dict[str, Any] = {"error_model": "numpy", "forceinline": True, "_nrt": False}
_BARE |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}

_ENTRY_POINTS: dict[object, Callable[..., Any]] = {}
_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (platepatrol[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_TOOLS = sys.version_info[:2], numba.__version__, llvmlite.__version__, np.__version__


def jit_nogil(function: Function) -> Function:
    """Compile a long kernel, which lets other threads run meanwhile, and keep it on disk."""
    return _cached(function, nogil=True)


def jit(function: Function) -> Function:
    """Compile a short kernel, which holds the interpreter's lock, and keep it on disk."""
    return _cached(function)


def jit_in_place(function: Function) -> Function:
    """The same for a kernel that makes no arrays, which then takes half as long to call."""
    return _cached(function, _nrt=False)


def jit_inline(function: Function) -> Function:
    """Compile a helper of kernels that makes no arrays. It is inlined; Python cannot call it.

    It counts no references either, which would cost more than many such functions do.
    """
    return cast(Function, numba.njit(**_BARE)(function))


def bound(kernel: Any, *fixed: Any, then: tuple[Any, ...] = ()) -> Callable[..., Any]:
    """A kernel with its first arguments fixed, to be called with others of the types of `then`.

    It skips numba's look at every argument's type, which costs more than a short kernel does.
    """
    key = kernel, *map(_kind, (*fixed, *then))
    if key not in _ENTRY_POINTS:
        _ENTRY_POINTS[key] = kernel.compile(tuple(map(numba.typeof, (*fixed, *then))))
    return partial(_ENTRY_POINTS[key], *fixed)


def _kind(value: Any) -> object:
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.c_contiguous
    return tuple(map(_kind, value)) if isinstance(value, tuple) else type(value)


def _cached(function: Function, **options: Any) -> Function:
    dispatcher: Any = numba.njit(error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # with no folder to write in, it is compiled at every start
        dispatcher._cache = cast(Any, _KernelCache)(function)
        dispatcher._cache._cache_file = _KernelFiles(Path(dispatcher._cache.cache_path), function)
    return cast(Function, dispatcher)


class _KernelCache(FunctionCache):
    """numba's cache, less the loading of the whole compiler, which slows every start."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)  # all that a finished kernel needs
        return cast(Any, self)._load_overload(sig, target_context)


class _KernelFiles:
    """A kernel's files: one for each signature, processor, set of libraries and state of sources.

    They replace numba's index, which looks only at a kernel's own file, though constants and
    helpers from other files are compiled into it. That index also numbers its files, so two
    machines that share a disk can end up with each other's code.
    """

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        source = Path(inspect.getfile(function))
        self._folder, self._name = folder, f"{source.stem}.{function.__name__}"
        self._sources = _sources_digest(source)

    def load(self, key: object) -> Any:
        """The kernel, or None if its file is missing or damaged, so that it is compiled again."""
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
    """The digest of a file and of all the package's files that it imports, directly or not."""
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
