"""Eight floats that numba adds, multiplies and divides in one instruction.

LLVM's own vectoriser gains little on loops as short as a list of topics, and may reorder sums.
These operations compile for any processor and round the same way on all of them.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import extending, types
from numba.core import cgutils

# numba's annotations do not describe its extension API well enough to check against.
_extending: Any = extending
_cgutils: Any = cgutils
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = _extending.intrinsic

LANES = 8
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):
    pass


_LANES = _LanesType("lanes")
_extending.register_model(_LanesType)(
    lambda manager, kind: _extending.models.PrimitiveModel(manager, kind, _VECTOR)
)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array_type, index_types = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    index = [
        context.cast(builder, value, kind, types.intp)
        for value, kind in zip(
            _cgutils.unpack_tuple(builder, arguments[1]), index_types, strict=True
        )
    ]
    pointer = _cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(pointer, _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """`load(array, (i, j))` is `array[i, j : j + 8]`, of a C-ordered float32 array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _LANES(array, index), emit


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`store(array, (i, j), lanes)` is `array[i, j : j + 8] = lanes`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.none(array, index, lanes), emit


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """`spread(x)` is eight copies of `x`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = _VECTOR(ir.Undefined)
        for lane in range(LANES):
            lanes = builder.insert_element(lanes, arguments[0], ir.IntType(32)(lane))
        return lanes

    return _LANES(types.float32), emit


@intrinsic
def remainders(_: Any, weights: Any, shares: Any) -> Any:
    """A share of the sum of `weights`, less, in each lane, the weights of the lanes before it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def arrange(lanes: Any, order: list[int]) -> Any:
            """The lanes in another order, where lane 8 is a zero."""
            mask = ir.VectorType(ir.IntType(32), LANES)(order)
            return builder.shuffle_vector(lanes, _VECTOR([0.0] * LANES), mask)

        sums = arguments[0]
        for order in ([8, 0, 8, 2, 8, 4, 8, 6], [8, 8, 1, 1, 8, 8, 5, 5], [8, 8, 8, 8, 3, 3, 3, 3]):
            sums = builder.fadd(sums, arrange(sums, order))
        target = builder.fmul(arrange(sums, [7] * LANES), arguments[1])
        return builder.fsub(target, arrange(sums, [8, 0, 1, 2, 3, 4, 5, 6]))

    return _LANES(weights, shares), emit


@intrinsic
def count_below(_: Any, lanes: Any, limits: Any) -> Any:
    """`count_below(lanes, limits)` is `(lanes < limits).sum()`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        below = builder.bitcast(builder.fcmp_ordered("<", *arguments), ir.IntType(LANES))
        return builder.zext(builder.ctpop(below), ir.IntType(64))

    return types.int64(lanes, limits), emit


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    _extending.type_callable(operation)(lambda _: lambda a, b: _LANES if a == b == _LANES else None)
    _extending.lower_builtin(operation, _LANES, _LANES)(
        lambda context, builder, signature, arguments: getattr(builder, instruction)(*arguments)
    )


_define(operator.add, "fadd")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
