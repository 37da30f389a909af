"""Eight numbers that the processor works on at once, for loops too short for numba to vectorise.

In a kernel, `Lanes` take arithmetic, comparisons, `min`, `max` and `math.ceil`, beside other lanes
of their type or a plain number. LLVM turns that into whichever instructions the machine has.
No index is checked.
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
Lanes = Any

instruction: Callable[[Callable[..., Any]], Any] = intrinsic
"""Makes a function for kernels of one that returns a signature and the code's generator."""


class LanesOf(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


class _Vector(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesOf) -> None:
        lane = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(lane, LANES))  # type: ignore[no-untyped-call]


register_model(LanesOf)(_Vector)
_MASK = LanesOf(types.boolean)


def address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    """Of an element of a contiguous array, counted as if the array were flat."""
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    picks = ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order)
    return builder.shuffle_vector(vector, vector, picks)


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any, lanes: LanesOf) -> Any:
    """A plain number goes into every lane."""
    if isinstance(kind, LanesOf):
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

    return LanesOf(array.dtype)(array, types.intp), generate


@instruction
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        place = address(context, builder, array, *values[:2])
        builder.store(values[2], builder.bitcast(place, values[2].type.as_pointer()), align=1)

    return types.void(array, types.intp, LanesOf(array.dtype)), generate


@instruction
def gather(_: Any, array: Any, indices: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = context.get_value_type(signature.return_type)(ir.Undefined)
        for lane in map(ir.IntType(32), range(LANES)):
            index = builder.zext(builder.extract_element(values[1], lane), ir.IntType(64))
            element = builder.load(address(context, builder, array, values[0], index))
            lanes = builder.insert_element(lanes, element, lane)
        return lanes

    return LanesOf(array.dtype)(array, LanesOf(types.int32)), generate


@instruction
def spread(_: Any, number: Any) -> Any:
    """The same in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _as_lanes(context, builder, values[0], signature.args[0], signature.return_type)

    return LanesOf(number)(number), generate


@instruction
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    lanes = chosen if isinstance(chosen, LanesOf) else other

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values[1:], (chosen, other), strict=True)
        return builder.select(values[0], *(_as_lanes(context, builder, *p, lanes) for p in pairs))

    return lanes(_MASK, chosen, other), generate


@instruction
def bits(_: Any, mask: Any) -> Any:
    """With the first lane's in the lowest."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(LANES)), ir.IntType(64))

    return types.int64(_MASK), generate


@instruction
def lane_of(_: Any, lanes: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return lanes.dtype(lanes, types.intp), generate


def _conversion(dtype: Any, opcode: str) -> Any:
    """Makes the function that converts lanes of floating-point numbers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, opcode)(values[0], context.get_value_type(signature.return_type))

    return instruction(lambda _, lanes: (LanesOf(dtype)(lanes), generate))


to_single, to_double = _conversion(types.float32, "fptrunc"), _conversion(types.float64, "fpext")
to_whole = _conversion(types.int32, "fptosi")


def _reduction(name: str) -> Any:
    """Makes the function from lanes of whole numbers to one number."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return call(builder, f"vector.reduce.{name}.v{LANES}i32", ir.IntType(32), values[0])

    return instruction(lambda _, lanes: (types.int32(LanesOf(types.int32)), generate))


least, greatest = _reduction("smin"), _reduction("smax")


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """One of LLVM's own functions."""
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(get_or_insert_function(builder.module, kind, f"llvm.{name}"), arguments)


def _define(function: Any, build: Callable[..., Any], result: LanesOf | None = None) -> None:
    """Let `function` take lanes, by the code that `build(builder, first, second)` makes."""

    def typer(first: Any, second: Any) -> Any:
        kinds = {kind for kind in (first, second) if isinstance(kind, LanesOf)}
        return result or kinds.pop() if len(kinds) == 1 else None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = next(kind for kind in signature.args if isinstance(kind, LanesOf))
        pairs = zip(values, signature.args, strict=True)
        return build(builder, *(_as_lanes(context, builder, *pair, lanes) for pair in pairs))

    type_callable(function)(lambda _: typer)
    for operands in ((LanesOf, LanesOf), (LanesOf, types.Number), (types.Number, LanesOf)):
        lower_builtin(function, *operands)(generate)


def _is_whole(vector: Any) -> bool:
    return isinstance(vector.type.element, ir.IntType)


def _arithmetic(whole: str, floating: str = "") -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, whole if _is_whole(a) else floating)(a, b)


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: (builder.icmp_signed if _is_whole(a) else builder.fcmp_ordered)(
        symbol, a, b
    )


def _choice(symbol: str) -> Callable[..., Any]:
    """It takes the second if the first is not a number."""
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

type_callable(math.ceil)(lambda _: lambda lanes: lanes if lanes == LanesOf(types.float64) else None)
lower_builtin(math.ceil, LanesOf)(
    lambda context, builder, signature, values: call(
        builder, f"ceil.v{LANES}f64", values[0].type, values[0]
    )
)
