"""SIMD vectors of eight lanes, and other machine instructions that numba has no word for.

They are for loops too short for numba to vectorise. In a kernel, a `Simd` takes arithmetic,
comparisons, `min`, `max` and `math.ceil`, beside another of its type or a plain number. LLVM turns
that into whichever instructions the machine has. No index is checked.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
Simd = Any

instruction: Callable[[Callable[..., Any]], Any] = intrinsic
"""Numba's `intrinsic`, with a type. It decorates what returns a signature and a code generator."""

SPILL = 32  # the bytes that `put_pixels` and `put_block` write
BLOCK = SPILL // 3  # the whole pixels that `put_block` fills


class SimdType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Simd({dtype})")


class _Vector(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: SimdType) -> None:
        lane = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(lane, LANES))  # type: ignore[no-untyped-call]


register_model(SimdType)(_Vector)
_MASK = SimdType(types.boolean)


def address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    """The address of an element of a contiguous array, counted as if the array were flat."""
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    picks = ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order)
    return builder.shuffle_vector(vector, vector, picks)


def _as_simd(context: Any, builder: Any, value: Any, kind: Any, lanes: SimdType) -> Any:
    if isinstance(kind, SimdType):
        return value
    value = context.cast(builder, value, kind, lanes.dtype)
    blank = context.get_value_type(lanes)(ir.Undefined)
    return shuffled(builder, builder.insert_element(blank, value, ir.IntType(32)(0)), [0] * LANES)


@instruction
def load(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = context.get_value_type(signature.return_type).as_pointer()
        place = builder.bitcast(address(context, builder, array, *values), pointer)
        return builder.load(place, align=1)

    return SimdType(array.dtype)(array, types.intp), generate


@instruction
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        place = address(context, builder, array, *values[:2])
        builder.store(values[2], builder.bitcast(place, values[2].type.as_pointer()), align=1)

    return types.void(array, types.intp, SimdType(array.dtype)), generate


@instruction
def gather(_: Any, array: Any, indices: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = context.get_value_type(signature.return_type)(ir.Undefined)
        for lane in map(ir.IntType(32), range(LANES)):
            index = builder.zext(builder.extract_element(values[1], lane), ir.IntType(64))
            element = builder.load(address(context, builder, array, values[0], index))
            lanes = builder.insert_element(lanes, element, lane)
        return lanes

    return SimdType(array.dtype)(array, SimdType(types.int32)), generate


@instruction
def broadcast(_: Any, number: Any) -> Any:
    """A vector with one number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _as_simd(context, builder, values[0], signature.args[0], signature.return_type)

    return SimdType(number)(number), generate


@instruction
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    lanes = chosen if isinstance(chosen, SimdType) else other

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values[1:], (chosen, other), strict=True)
        return builder.select(values[0], *(_as_simd(context, builder, *p, lanes) for p in pairs))

    return lanes(_MASK, chosen, other), generate


@instruction
def bitmask(_: Any, mask: Any) -> Any:
    """A mask as an integer, with the first lane in the lowest bit."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(LANES)), ir.IntType(64))

    return types.int64(_MASK), generate


@instruction
def extract(_: Any, lanes: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return lanes.dtype(lanes, types.intp), generate


def _conversion(dtype: Any, opcode: str) -> Any:
    """Make the function that converts lanes of floating-point numbers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, opcode)(values[0], context.get_value_type(signature.return_type))

    return instruction(lambda _, lanes: (SimdType(dtype)(lanes), generate))


to_float32, to_float64 = _conversion(types.float32, "fptrunc"), _conversion(types.float64, "fpext")
to_int32 = _conversion(types.int32, "fptosi")


def _reduction(name: str) -> Any:
    """Make the function from lanes of whole numbers to one number."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return call(builder, f"vector.reduce.{name}.v{LANES}i32", ir.IntType(32), values[0])

    return instruction(lambda _, lanes: (types.int32(SimdType(types.int32)), generate))


reduce_min, reduce_max = _reduction("smin"), _reduction("smax")


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Call one of LLVM's intrinsic functions."""
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(get_or_insert_function(builder.module, kind, f"llvm.{name}"), arguments)


def _define(function: Any, build: Callable[..., Any], result: SimdType | None = None) -> None:
    """Let `function` take lanes, by the code that `build(builder, first, second)` makes."""

    def typer(first: Any, second: Any) -> Any:
        kinds = {kind for kind in (first, second) if isinstance(kind, SimdType)}
        return result or kinds.pop() if len(kinds) == 1 else None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = next(kind for kind in signature.args if isinstance(kind, SimdType))
        pairs = zip(values, signature.args, strict=True)
        return build(builder, *(_as_simd(context, builder, *pair, lanes) for pair in pairs))

    type_callable(function)(lambda _: typer)
    for operands in ((SimdType, SimdType), (SimdType, types.Number), (types.Number, SimdType)):
        lower_builtin(function, *operands)(generate)


def _is_integer(vector: Any) -> bool:
    return isinstance(vector.type.element, ir.IntType)


def _arithmetic(whole: str, floating: str = "") -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, whole if _is_integer(a) else floating)(a, b)


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: (builder.icmp_signed if _is_integer(a) else builder.fcmp_ordered)(
        symbol, a, b
    )


def _choice(symbol: str) -> Callable[..., Any]:
    """Build `min` or `max`, which takes its second argument if the first is not a number."""
    return lambda builder, a, b: builder.select(_comparison(symbol)(builder, a, b), a, b)


_define(operator.add, _arithmetic("add", "fadd"))
_define(operator.sub, _arithmetic("sub", "fsub"))
_define(operator.mul, _arithmetic("mul", "fmul"))
_define(operator.truediv, _arithmetic("", "fdiv"))
_define(operator.and_, _arithmetic("and_"))
_define(operator.or_, _arithmetic("or_"))
_define(operator.rshift, _arithmetic("ashr"))
_define(operator.lt, _comparison("<"), _MASK)
_define(operator.ge, _comparison(">="), _MASK)
_define(operator.ne, _comparison("!="), _MASK)
_define(min, _choice("<"))
_define(max, _choice(">"))

type_callable(math.ceil)(
    lambda _: lambda lanes: lanes if lanes == SimdType(types.float64) else None
)
lower_builtin(math.ceil, SimdType)(
    lambda context, builder, signature, values: call(
        builder, f"ceil.v{LANES}f64", values[0].type, values[0]
    )
)


def _pixel_writer(colours: Any, count: int) -> Any:
    """Make the function (pixels, index, colours), which writes `count` colours over and over.

    That is several times as fast as a byte at a time. A colour has red in its lowest byte. It
    always writes `SPILL` bytes, so a row is painted from left to right and has room at its end.
    """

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


put_pixels, put_block = _pixel_writer(SimdType(types.int32), LANES), _pixel_writer(types.int32, 1)


@instruction
def lowest_bit(_: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(1))

    return types.int64(types.int64), generate


@instruction
def atomic_add(_: Any, counts: Any, index: Any, amount: Any) -> Any:
    """Add to a count safely from any thread, and return the count before."""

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
