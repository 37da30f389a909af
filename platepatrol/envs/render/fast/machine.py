"""Three machine instructions that numba has no word for.

`put_pixel` and `put_block` write RGB several times as fast as a byte at a time. A colour has red in
its lowest byte. Both write past their pixels, by up to `SPILL` bytes, so a row is painted from left
to right and has room to spare at its end.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

SPILL = 32
BLOCK = SPILL // 3

_BYTE, _WORD = ir.IntType(8), ir.IntType(32)


def _store(byte_order: list[int]) -> Any:
    """Makes the function (row, column, colour) that writes those bytes of the colour there."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        row, column, colour = arguments
        pixel = builder.bitcast(colour, ir.VectorType(_BYTE, 4))
        order = ir.Constant(ir.VectorType(_WORD, len(byte_order)), byte_order)
        pattern = builder.shuffle_vector(pixel, pixel, order)
        first_byte = context.make_array(signature.args[0])(context, builder, row).data
        place = builder.gep(first_byte, [builder.mul(column, column.type(3))])
        builder.store(pattern, builder.bitcast(place, pattern.type.as_pointer()), align=1)

    def store(context: Any, row: Any, column: Any, colour: Any) -> Any:
        return types.void(row, types.intp, types.uint32), generate

    return intrinsic(store)


put_pixel = _store([0, 1, 2, 3])
put_block = _store([n % 3 for n in range(SPILL)])


def _add_atomically(context: Any, counts: Any, index: Any, amount: Any) -> Any:
    """(counts, index, amount) adds it, safely from any thread, and returns the count before."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        return builder.atomic_rmw(
            "add", builder.gep(first, [arguments[1]]), arguments[2], "seq_cst"
        )

    return types.int64(counts, types.intp, types.int64), generate


add_atomically: Any = intrinsic(_add_atomically)
