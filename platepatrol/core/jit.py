"""How every hot loop is compiled.

Nothing uses fast-math, so results are the same to the bit however a loop is split up.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

from platepatrol.core.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

_BARE: dict[str, Any] = {"error_model": "numpy", "forceinline": True, "_nrt": False}
_BARE |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def jit_nogil(function: Function) -> Function:
    """Compile a long kernel, which lets other threads run meanwhile, and keep it on disk."""
    return _cached(function, nogil=True)


def jit(function: Function) -> Function:
    """Compile a short kernel, which holds the interpreter's lock, and keep it on disk."""
    return _cached(function, nogil=False)


def jit_inline(function: Function) -> Function:
    """Compile a helper of kernels that makes no arrays. It is inlined; Python cannot call it.

    It counts no references either, which would cost more than many such functions do.
    """
    return cast(Function, numba.njit(**_BARE)(function))


def _cached(function: Function, *, nogil: bool) -> Function:
    dispatcher: Any = numba.njit(nogil=nogil, error_model="numpy")(function)
    with suppress(RuntimeError):  # with no folder to write in, it is compiled at every start
        dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)
