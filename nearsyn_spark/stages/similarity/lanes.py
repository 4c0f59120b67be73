"""`Lanes`: a numba type for many float32 values held in vector registers.

It takes the arithmetic of a number, so a measure's plain `joint(x, y)` compiles for 64 words at once. LLVM
splits the vectors to fit whatever registers the CPU has.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from nearsyn_spark.stages.similarity.measures import rough_log2

FLOAT, INT = ir.FloatType(), ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Lanes({width})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(FLOAT, kind.width))


def _splat(builder: Any, value: Any, width: int) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, width)(ir.Undefined), value, INT(0))
    return builder.shuffle_vector(single, single, ir.VectorType(INT, width)(None))


def _operation(emit: Callable[..., Any]) -> Any:
    """An intrinsic on a tuple of lanes and numbers. Numbers are copied into every lane."""

    @intrinsic
    def apply(_context: Any, operands: Any) -> Any:
        lanes = next(kind for kind in operands if isinstance(kind, Lanes))

        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            def widened(kind: Any, value: Any) -> Any:
                if isinstance(kind, Lanes):
                    return value
                return _splat(builder, context.cast(builder, value, kind, types.float32), lanes.width)

            return emit(builder, *map(widened, operands, cgutils.unpack_tuple(builder, arguments[0])))

        return lanes(operands), generate

    return apply


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, x: Any) -> Any:
        signature = ir.FunctionType(x.type, [x.type])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{x.type.count}f32"), [x]
        )

    return emit


def _logarithm(degree: int, factor: float = 1.0) -> Callable[..., Any]:
    """The exponent plus a polynomial in the mantissa, since the library's logarithm is not vectorised.
    Degree 2 is within 0.007 of log2, and degree 6 within 3e-6."""
    fit = np.polynomial.Chebyshev.interpolate(lambda t: factor * np.log2(1 + t), degree, [0, 1])
    series = fit.convert(kind=np.polynomial.Polynomial).coef

    def emit(builder: Any, x: Any) -> Any:
        def constant(value: Any) -> Any:
            return _splat(builder, INT(value) if isinstance(value, int) else FLOAT(float(value)), x.type.count)

        def multiply_add(a: Any, b: Any, c: Any) -> Any:
            return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])

        bits = builder.bitcast(x, ir.VectorType(INT, x.type.count))
        exponent = builder.sitofp(builder.sub(builder.ashr(bits, constant(23)), constant(127)), x.type)
        mantissa = builder.bitcast(builder.or_(builder.and_(bits, constant(0x7FFFFF)), constant(0x3F800000)), x.type)
        t, total = builder.fsub(mantissa, constant(1.0)), constant(series[-1])
        for coefficient in series[-2::-1]:
            total = multiply_add(total, t, constant(coefficient))
        return multiply_add(exponent, constant(factor), total)

    return emit


def _arithmetic(name: str) -> Callable[..., Any]:
    return lambda builder, x, y: getattr(builder, name)(x, y, flags=["contract"])


def _choose(comparison: str) -> Callable[..., Any]:
    return lambda builder, x, y: builder.select(builder.fcmp_ordered(comparison, x, y), x, y)


def _teach(function: Any, emit: Callable[..., Any], operands: int) -> None:
    apply = _operation(emit)

    def unary(x: Any) -> Any:
        return (lambda x: apply((x,))) if isinstance(x, Lanes) else None

    def binary(x: Any, y: Any) -> Any:
        return (lambda x, y: apply((x, y))) if isinstance(x, Lanes) or isinstance(y, Lanes) else None

    overload(function, strict=False, jit_options={"forceinline": True})(unary if operands == 1 else binary)


for _functions, _emit, _operands in [
    ((operator.add, operator.iadd), _arithmetic("fadd"), 2),
    ((operator.sub, operator.isub), _arithmetic("fsub"), 2),
    ((operator.mul, operator.imul), _arithmetic("fmul"), 2),
    ((operator.truediv, operator.itruediv), _arithmetic("fdiv"), 2),
    ((min,), _choose("<"), 2),
    ((max,), _choose(">"), 2),
    ((operator.neg,), lambda builder, x: builder.fneg(x), 1),
    ((abs,), _llvm("fabs"), 1),
    ((math.sqrt, np.sqrt), _llvm("sqrt"), 1),
    ((math.log2, np.log2), _logarithm(6), 1),
    ((rough_log2,), _logarithm(2), 1),
    ((math.log, np.log), _logarithm(6, math.log(2)), 1),
]:
    for _function in _functions:
        _teach(_function, _emit, _operands)

# Each takes one tuple: (lanes, number) and (weights, values).
filled = _operation(lambda builder, _lanes, number: number)
where_present = _operation(
    lambda builder, x, y: builder.select(builder.fcmp_ordered("!=", x, x.type(None)), y, x.type(None))
)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, width: int) -> Any:
    start = builder.gep(context.make_array(kind)(context, builder, array).data, [index])
    return builder.bitcast(start, ir.VectorType(FLOAT, width).as_pointer())


@intrinsic(prefer_literal=True)
def load(_context: Any, array: Any, index: Any, width: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, arguments[0], arguments[1], width.literal_value), align=4)

    return Lanes(width.literal_value)(array, types.int64, width), generate


@intrinsic(prefer_literal=True)
def load_panel(_context: Any, panel: Any, index: Any, width: Any) -> Any:
    """Like `load`, but an array of uint16 holds the upper halves of floats: lane i beside lane i + width / 2."""
    lanes = width.literal_value

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, panel, arguments[0], arguments[1], lanes)
        if panel.dtype == types.float32:
            return builder.load(address, align=4)
        pairs = builder.load(builder.bitcast(address, ir.VectorType(INT, lanes // 2).as_pointer()), align=4)
        low = builder.shl(pairs, _splat(builder, INT(16), lanes // 2))
        high = builder.and_(pairs, _splat(builder, INT(-1 << 16), lanes // 2))
        both = builder.shuffle_vector(low, high, ir.VectorType(INT, lanes)(list(range(lanes))))
        return builder.bitcast(both, ir.VectorType(FLOAT, lanes))

    return Lanes(lanes)(panel, types.int64, width), generate


@intrinsic
def store(_context: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, array, arguments[0], arguments[1], lanes.width), align=4)

    return types.void(array, types.int64, lanes), generate


@intrinsic
def transpose_square(_context: Any, source: Any, start: Any, step: Any, target: Any, at: Any, stride: Any) -> Any:
    """Copy 8 rows of 8 values, `step` apart, to 8 columns in rows `stride` apart."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        def row(kind: Any, layout: Any, number: int) -> Any:
            array, first, gap = layout
            return _address(context, builder, kind, array, builder.add(first, builder.mul(gap, gap.type(number))), 8)

        rows = [builder.load(row(source, arguments[:3], number), align=4) for number in range(8)]
        for bit in (1, 2, 4):  # Swap this bit of the row's number with the same bit of the column's.
            low = [lane - bit + 8 if lane & bit else lane for lane in range(8)]
            high = [lane + 8 if lane & bit else lane + bit for lane in range(8)]
            rows = [
                builder.shuffle_vector(rows[n & ~bit], rows[n | bit], ir.VectorType(INT, 8)(high if n & bit else low))
                for n in range(8)
            ]
        for number, values in enumerate(rows):
            builder.store(values, row(target, arguments[3:], number), align=4)

    return types.void(source, types.int64, types.int64, target, types.int64, types.int64), generate


@intrinsic
def scatter_add(_context: Any, target: Any, places: Any, start: Any, lanes: Any) -> Any:
    """target[places[start + i]] += lanes[i]. Of lanes with the same place, only the first counts.

    All loads come before all stores: a CPU that may not speculate past a store would wait at each one.
    """

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        sums, indexes = (
            context.make_array(kind)(context, builder, arguments[at]).data for at, kind in enumerate((target, places))
        )
        first, numbers = builder.gep(indexes, [arguments[2]]), list(map(INT, range(lanes.width)))
        cells = [
            builder.gep(sums, [builder.zext(builder.load(builder.gep(first, [n])), ir.IntType(64))]) for n in numbers
        ]
        totals = [
            builder.fadd(builder.load(cell), builder.extract_element(arguments[3], n))
            for cell, n in zip(cells, numbers, strict=True)
        ]
        for total, cell in reversed(list(zip(totals, cells, strict=True))):
            builder.store(total, cell)

    return types.void(target, places, types.int64, lanes), generate
