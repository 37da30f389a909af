"""Machine instructions that numba has no word for.

`put_pixels` and `put_block` write RGB several times as fast as a byte at a time. A colour has red
in its lowest byte. Both write `SPILL` bytes, whatever is wanted of them, so a row is painted from
left to right and has room to spare at its end.
"""

from typing import Any

from llvmlite import ir
from numba import types

from platepatrol.envs.engine.render.fast.simd import (
    LANES,
    LanesOf,
    address,
    call,
    instruction,
    shuffled,
)

SPILL = 32
BLOCK = SPILL // 3
"""The whole pixels that `put_block` fills."""


def _putter(colours: Any, count: int) -> Any:
    """Makes the function (pixels, index, colours), which repeats so many colours."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pixels, index, words = values
        channels = builder.bitcast(words, ir.VectorType(ir.IntType(8), 4 * count))
        pattern = shuffled(builder, channels, [n // 3 % count * 4 + n % 3 for n in range(SPILL)])
        first = builder.mul(index, index.type(3))
        place = address(context, builder, signature.args[0], pixels, first)
        builder.store(pattern, builder.bitcast(place, pattern.type.as_pointer()), align=1)

    return instruction(
        lambda _, pixels, index, words: (types.void(pixels, types.intp, colours), generate)
    )


put_pixels, put_block = _putter(LanesOf(types.int32), LANES), _putter(types.int32, 1)


@instruction
def lowest_bit(_: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(1))

    return types.int64(types.int64), generate


@instruction
def add_atomically(_: Any, counts: Any, index: Any, amount: Any) -> Any:
    """Safely from any thread. Returns the count before."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = address(context, builder, counts, *values[:2])
        return builder.atomic_rmw("add", place, values[2], "seq_cst")

    return types.int64(counts, types.intp, types.int64), generate


@instruction
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring an element into the cache. It does no harm if there is no such element."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        element = address(context, builder, array, *values)
        place = builder.bitcast(element, ir.IntType(8).as_pointer())
        to_read_and_keep = map(ir.IntType(32), (0, 3, 1))
        call(builder, "prefetch.p0", ir.VoidType(), place, *to_read_and_keep)

    return types.void(array, types.intp), generate
