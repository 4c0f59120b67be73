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

import nearsyn_spark.engine.jit  # noqa: F401  Makes an edit here renew the kernels' cache.

FLOAT, INT = ir.FloatType(), ir.IntType(32)
# A polynomial within 3e-6 of log2(1 + t) for t in [0, 1].
LOG2_SERIES = (
    np.polynomial.Chebyshev.interpolate(lambda t: np.log2(1 + t), 6, domain=[0, 1])
    .convert(kind=np.polynomial.Polynomial)
    .coef
)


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


def _log2(builder: Any, x: Any) -> Any:
    """The exponent, plus a polynomial in the mantissa: the library's logarithm is not vectorised."""
    width, bits = x.type.count, builder.bitcast(x, ir.VectorType(INT, x.type.count))

    def constant(value: Any) -> Any:
        return _splat(builder, value, width)

    exponent = builder.sitofp(builder.ashr(bits, constant(INT(23))), x.type)
    mantissa = builder.or_(builder.and_(bits, constant(INT(0x7FFFFF))), constant(INT(0x3F800000)))
    t = builder.fsub(builder.bitcast(mantissa, x.type), constant(FLOAT(1)))
    total = constant(FLOAT(float(LOG2_SERIES[-1])))
    for coefficient in LOG2_SERIES[-2::-1]:
        product = builder.fmul(total, t, flags=["contract"])
        total = builder.fadd(product, constant(FLOAT(float(coefficient))), flags=["contract"])
    return builder.fadd(total, builder.fsub(exponent, constant(FLOAT(127))))


def _log(builder: Any, x: Any) -> Any:
    return builder.fmul(_log2(builder, x), _splat(builder, FLOAT(math.log(2)), x.type.count))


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
    ((math.log2, np.log2), _log2, 1),
    ((math.log, np.log), _log, 1),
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
        return builder.load(
            _address(context, builder, array, arguments[0], arguments[1], width.literal_value), align=4
        )

    return Lanes(width.literal_value)(array, types.int64, width), generate


@intrinsic
def store(_context: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        builder.store(
            arguments[2], _address(context, builder, array, arguments[0], arguments[1], lanes.width), align=4
        )

    return types.void(array, types.int64, lanes), generate


@intrinsic
def transpose_square(
    _context: Any, source: Any, start: Any, step: Any, target: Any, at: Any, stride: Any
) -> Any:
    """Copy 8 rows of 8 values, `step` apart, to 8 columns in rows `stride` apart."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        def row(kind: Any, array: Any, first: Any, gap: Any, number: int) -> Any:
            return _address(
                context, builder, kind, array, builder.add(first, builder.mul(gap, gap.type(number))), 8
            )

        rows = [builder.load(row(source, *arguments[:3], number), align=4) for number in range(8)]
        for bit in (1, 2, 4):  # Swap this bit of the row's number with the same bit of the column's.
            low = [lane - bit + 8 if lane & bit else lane for lane in range(8)]
            high = [lane + 8 if lane & bit else lane + bit for lane in range(8)]
            rows = [
                builder.shuffle_vector(
                    rows[n & ~bit], rows[n | bit], ir.VectorType(INT, 8)(high if n & bit else low)
                )
                for n in range(8)
            ]
        for number, values in enumerate(rows):
            builder.store(values, row(target, *arguments[3:], number), align=4)

    return types.void(source, types.int64, types.int64, target, types.int64, types.int64), generate
