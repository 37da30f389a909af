"""How every hot loop is compiled.

Numba's cache notices changes only to a kernel's own file, so kernels call none in other files,
unless they stamp those as the renderer's `frame` does.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])
Array = NDArray[Any]

_BARE: dict[str, Any] = {"error_model": "numpy", "forceinline": True, "_nrt": False}
_BARE |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Without fast-math, so that results are the same to the bit however a loop is split up."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def brief(function: Function) -> Function:
    """A kernel that is over too soon to be worth letting other threads run meanwhile."""
    return cast(Function, numba.njit(cache=True, error_model="numpy")(function))


def inner(function: Function) -> Function:
    """For a part of a kernel that makes no arrays. It is inlined, and Python cannot call it.

    It counts no references either, which would cost more than many such functions do.
    """
    return cast(Function, numba.njit(**_BARE)(function))
