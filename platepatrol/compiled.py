"""How every hot loop is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numpy.typing import NDArray

from platepatrol.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])
Array = NDArray[Any]

_BARE: dict[str, Any] = {"error_model": "numpy", "forceinline": True, "_nrt": False}
_BARE |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Without fast-math, so that results are the same to the bit however a loop is split up."""
    return _cached(function, nogil=True)


def brief(function: Function) -> Function:
    """A kernel that is over too soon to be worth letting other threads run meanwhile."""
    return _cached(function, nogil=False)


def inner(function: Function) -> Function:
    """For a part of a kernel that makes no arrays. It is inlined, and Python cannot call it.

    It counts no references either, which would cost more than many such functions do.
    """
    return cast(Function, numba.njit(**_BARE)(function))


def _cached(function: Function, *, nogil: bool) -> Function:
    dispatcher: Any = numba.njit(nogil=nogil, error_model="numpy")(function)
    with suppress(RuntimeError):  # with no folder to write in, it is compiled at every start
        dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)
