"""SIMD vectors of eight lanes, and other machine instructions that numba has no word for.

They are for loops too short for numba to vectorise. In a kernel, a `Simd` takes arithmetic,
comparisons, `min` and `max`, beside another of its type or a plain number; and `math.ceil` and
`math.sqrt`. LLVM turns that into whichever instructions the machine has. No index is checked.
"""

import math
import operator
from collections.abc import Callable
from functools import wraps
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
Simd = Any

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
_MASK, _INTEGERS = SimdType(types.boolean), SimdType(types.int32)


def instruction(typer: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Make a kernel's function of a generator of code. `typer` names and types its arguments."""
    return lambda generate: intrinsic(wraps(typer)(lambda *kinds: (typer(*kinds), generate)))


def address(context: Any, builder: Any, signature: Any, array: Any, index: Any) -> Any:
    """The address of an element of the first argument, a contiguous array, as if it were flat."""
    return builder.gep(context.make_array(signature.args[0])(context, builder, array).data, [index])


def shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    picks = ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order)
    return builder.shuffle_vector(vector, vector, picks)


def _as_simd(context: Any, builder: Any, value: Any, kind: Any, lanes: SimdType) -> Any:
    if isinstance(kind, SimdType):
        return value
    value = context.cast(builder, value, kind, lanes.dtype)
    blank = context.get_value_type(lanes)(ir.Undefined)
    return shuffled(builder, builder.insert_element(blank, value, ir.IntType(32)(0)), [0] * LANES)


@instruction(lambda _, array, index: SimdType(array.dtype)(array, types.intp))
def load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    place = address(context, builder, signature, *values)
    pointer = context.get_value_type(signature.return_type).as_pointer()
    return builder.load(builder.bitcast(place, pointer), align=1)


@instruction(lambda _, array, index, vector: types.void(array, types.intp, SimdType(array.dtype)))
def store(context: Any, builder: Any, signature: Any, values: Any) -> None:
    place = address(context, builder, signature, *values[:2])
    builder.store(values[2], builder.bitcast(place, values[2].type.as_pointer()), align=1)


@instruction(lambda _, array, indices: SimdType(array.dtype)(array, _INTEGERS))
def gather(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    vector = context.get_value_type(signature.return_type)(ir.Undefined)
    for lane in map(ir.IntType(32), range(LANES)):
        index = builder.zext(builder.extract_element(values[1], lane), ir.IntType(64))
        element = builder.load(address(context, builder, signature, values[0], index))
        vector = builder.insert_element(vector, element, lane)
    return vector


@instruction(lambda _, number: SimdType(number)(number))
def broadcast(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """A vector with one number in every lane."""
    return _as_simd(context, builder, values[0], signature.args[0], signature.return_type)


@instruction(lambda _, mask, a, b: (a if isinstance(a, SimdType) else b)(_MASK, a, b))
def where(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    pairs, kind = zip(values[1:], signature.args[1:], strict=True), signature.return_type
    return builder.select(values[0], *(_as_simd(context, builder, *pair, kind) for pair in pairs))


@instruction(lambda _, mask: types.int64(_MASK))
def bitmask(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """A mask as an integer, with the first lane in the lowest bit."""
    return builder.zext(builder.bitcast(values[0], ir.IntType(LANES)), ir.IntType(64))


@instruction(lambda _, vector, lane: vector.dtype(vector, types.intp))
def extract(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.extract_element(*values)


def _conversion(dtype: Any, opcode: str) -> Any:
    """Make the function that converts a vector of floating-point numbers."""

    @instruction(lambda _, vector: SimdType(dtype)(vector))
    def convert(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, opcode)(values[0], context.get_value_type(signature.return_type))

    return convert


def _reduction(name: str) -> Any:
    """Make the function from a vector of integers to one number."""

    @instruction(lambda _, vector: types.int32(_INTEGERS))
    def reduce(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return call(builder, f"vector.reduce.{name}.v{LANES}i32", ir.IntType(32), values[0])

    return reduce


to_float32, to_float64 = _conversion(types.float32, "fptrunc"), _conversion(types.float64, "fpext")
to_int32 = _conversion(types.int32, "fptosi")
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


def _define_unary(function: Any, dtype: Any) -> None:
    """Let one of `math`'s functions take lanes of a floating-point type, by LLVM's of that name."""
    name = f"{function.__name__}.v{LANES}f{dtype.bitwidth}"
    type_callable(function)(lambda _: lambda lanes: lanes if lanes == SimdType(dtype) else None)
    lower_builtin(function, SimdType)(
        lambda context, builder, signature, values: call(builder, name, values[0].type, values[0])
    )


_define_unary(math.ceil, types.float64)
_define_unary(math.sqrt, types.float32)


def _pixel_writer(colours: Any, count: int) -> Any:
    """Make the function (pixels, index, colours), which writes `count` colours over and over.

    That is several times as fast as a byte at a time. A colour has red in its lowest byte. It
    always writes `SPILL` bytes, so a row is painted from left to right and has room at its end.
    """

    @instruction(lambda _, pixels, index, words: types.void(pixels, types.intp, colours))
    def put(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pixels, index, words = values
        channels = builder.bitcast(words, ir.VectorType(ir.IntType(8), 4 * count))
        pattern = shuffled(builder, channels, [n // 3 % count * 4 + n % 3 for n in range(SPILL)])
        place = address(context, builder, signature, pixels, builder.mul(index, index.type(3)))
        builder.store(pattern, builder.bitcast(place, pattern.type.as_pointer()), align=1)

    return put


put_pixels, put_block = _pixel_writer(_INTEGERS, LANES), _pixel_writer(types.int32, 1)


@instruction(lambda _, number: types.int64(types.int64))
def lowest_bit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.cttz(values[0], ir.IntType(1)(1))


@instruction(lambda _, counts, index, amount: types.int64(counts, types.intp, types.int64))
def atomic_add(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Add to a count safely from any thread, and return the count before."""
    place = address(context, builder, signature, *values[:2])
    return builder.atomic_rmw("add", place, values[2], "seq_cst")


@instruction(lambda _, array, index: types.void(array, types.intp))
def prefetch(context: Any, builder: Any, signature: Any, values: Any) -> None:
    """Start to bring an element into the cache. It does no harm if there is no such element."""
    element = address(context, builder, signature, *values)
    place = builder.bitcast(element, ir.IntType(8).as_pointer())
    to_read_and_keep = map(ir.IntType(32), (0, 3, 1))
    call(builder, "prefetch.p0", ir.VoidType(), place, *to_read_and_keep)
