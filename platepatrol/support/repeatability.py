"""What makes an agent act alike in every process: seeded generators, and one thread for sums."""

import os
import random
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

import cv2
import numpy as np

ONE_THREAD = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMEXPR")
} | {"VECLIB_MAXIMUM_THREADS": "1", "TF_NUM_INTRAOP_THREADS": "1"}
"""For libraries that have yet to load. A sum's last bits depend on how many threads share it."""

AGENT_ENVIRONMENT = ONE_THREAD | {
    "PYTHONHASHSEED": "0",
    # Or glibc hands image-sized temporaries back to the system, and faults them in again.
    "MALLOC_MMAP_THRESHOLD_": str(16 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(32 << 20),
}
"""The variables for a new process that is to run an agent's code."""

_SEEDERS: dict[str, Callable[[Any, int], object]] = {
    "torch": lambda torch, seed: torch.manual_seed(seed),
    "tensorflow": lambda tensorflow, seed: tensorflow.random.set_seed(seed),
}


@contextmanager
def one_thread() -> Iterator[None]:
    """For an agent in this process, where numpy's BLAS has started its threads already."""
    from threadpoolctl import threadpool_limits

    before = {name: os.environ[name] for name in ONE_THREAD if name in os.environ}
    opencv_threads = cv2.getNumThreads()
    os.environ.update(ONE_THREAD)
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(opencv_threads)
        for name in ONE_THREAD:
            os.environ.pop(name, None)
        os.environ.update(before)


def seed_generators(seed: int) -> None:
    """The global ones, which agents draw from unawares, even in libraries yet to be imported."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    cv2.setRNGSeed(seed % 2**31)
    for name in _SEEDERS.keys() & sys.modules.keys():
        _SEEDERS[name](sys.modules[name], seed)
    _FINDER.seed = seed
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)


class _SeedingFinder(MetaPathFinder):
    """Seeds a library as soon as it is imported, before the next line can make a layer."""

    seed = 0

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _SEEDERS else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_seed(module: ModuleType) -> None:
                execute(module)
                _SEEDERS[name](module, self.seed)

            spec.loader.exec_module = execute_and_seed  # type: ignore[method-assign]
        return spec


_FINDER = _SeedingFinder()
