"""`Lanes`: a numba type for many float32 values held in vector registers.

It takes the arithmetic of a number, so a measure's plain `joint(x, y)` compiles for 64 words at once. LLVM
splits the vectors to fit whatever registers the processor has. lane_memory.py loads and stores them.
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

FLOAT = ir.FloatType()
INT = ir.IntType(32)
# The layout of a float32.
MANTISSA_BITS = 23
EXPONENT_BIAS = 127

# Writes the LLVM instructions of one operation, given a builder and the operands, and returns the result.
Emitter = Callable[..., Any]


class Lanes(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Lanes({width})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: Lanes) -> None:
        super().__init__(manager, lanes_type, ir.VectorType(FLOAT, lanes_type.width))


def splat(builder: Any, value: Any, width: int) -> Any:
    """Emit a vector that has this value in every lane."""
    in_first_lane = builder.insert_element(ir.VectorType(value.type, width)(ir.Undefined), value, INT(0))
    all_from_first = ir.VectorType(INT, width)(None)
    return builder.shuffle_vector(in_first_lane, in_first_lane, all_from_first)


def _make_operation(emit: Emitter) -> Any:
    """Make a function for kernels that takes one tuple of lanes and numbers. Numbers are copied into every lane."""

    @intrinsic
    def operation(_context: Any, operand_types: Any) -> Any:
        lanes_type = next(operand_type for operand_type in operand_types if isinstance(operand_type, Lanes))

        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            def widen(operand_type: Any, operand: Any) -> Any:
                if isinstance(operand_type, Lanes):
                    return operand
                return splat(builder, context.cast(builder, operand, operand_type, types.float32), lanes_type.width)

            operands = cgutils.unpack_tuple(builder, arguments[0])
            return emit(builder, *map(widen, operand_types, operands))

        return lanes_type(operand_types), generate

    return operation


def _llvm_function(name: str) -> Emitter:
    def emit(builder: Any, x: Any) -> Any:
        signature = ir.FunctionType(x.type, [x.type])
        function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{x.type.count}f32")
        return builder.call(function, [x])

    return emit


def _logarithm(degree: int, factor: float = 1.0) -> Emitter:
    """Emit factor·log2(x), since the library's logarithm is not vectorised.

    With x = 2^e·(1 + t), log2(x) = e + log2(1 + t), and a polynomial in t stands for the second term. One of degree 2
    is within 0.007, and one of degree 6 within 3e-6.
    """
    fit = np.polynomial.Chebyshev.interpolate(lambda t: factor * np.log2(1 + t), degree, [0, 1])
    highest, *lower_coefficients = fit.convert(kind=np.polynomial.Polynomial).coef[::-1]

    def emit(builder: Any, x: Any) -> Any:
        def integers(value: int) -> Any:
            return splat(builder, INT(value), x.type.count)

        def floats(value: float) -> Any:
            return splat(builder, FLOAT(float(value)), x.type.count)

        def multiply_add(a: Any, b: Any, c: Any) -> Any:
            return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])

        bits = builder.bitcast(x, ir.VectorType(INT, x.type.count))
        biased_exponent = builder.ashr(bits, integers(MANTISSA_BITS))
        exponent = builder.sitofp(builder.sub(biased_exponent, integers(EXPONENT_BIAS)), x.type)
        mantissa = builder.and_(bits, integers((1 << MANTISSA_BITS) - 1))
        one_plus_t = builder.bitcast(builder.or_(mantissa, integers(EXPONENT_BIAS << MANTISSA_BITS)), x.type)
        t = builder.fsub(one_plus_t, floats(1))
        polynomial = floats(highest)
        for coefficient in lower_coefficients:
            polynomial = multiply_add(polynomial, t, floats(coefficient))
        return multiply_add(exponent, floats(factor), polynomial)

    return emit


def _arithmetic(instruction: str) -> Emitter:
    """The flag lets LLVM fuse a multiplication with an addition."""
    return lambda builder, x, y: getattr(builder, instruction)(x, y, flags=["contract"])


def _first_if(comparison: str) -> Emitter:
    return lambda builder, x, y: builder.select(builder.fcmp_ordered(comparison, x, y), x, y)


def _overload_unary(emit: Emitter, *functions: Any) -> None:
    operation = _make_operation(emit)

    def choose_body(x: Any) -> Any:
        return (lambda x: operation((x,))) if isinstance(x, Lanes) else None

    for function in functions:
        overload(function, strict=False, jit_options={"forceinline": True})(choose_body)


def _overload_binary(emit: Emitter, *functions: Any) -> None:
    operation = _make_operation(emit)

    def choose_body(x: Any, y: Any) -> Any:
        return (lambda x, y: operation((x, y))) if isinstance(x, Lanes) or isinstance(y, Lanes) else None

    for function in functions:
        overload(function, strict=False, jit_options={"forceinline": True})(choose_body)


_overload_binary(_arithmetic("fadd"), operator.add, operator.iadd)
_overload_binary(_arithmetic("fsub"), operator.sub, operator.isub)
_overload_binary(_arithmetic("fmul"), operator.mul, operator.imul)
_overload_binary(_arithmetic("fdiv"), operator.truediv, operator.itruediv)
_overload_binary(_first_if("<"), min)
_overload_binary(_first_if(">"), max)
_overload_unary(lambda builder, x: builder.fneg(x), operator.neg)
_overload_unary(_llvm_function("fabs"), abs)
_overload_unary(_llvm_function("sqrt"), math.sqrt, np.sqrt)
_overload_unary(_logarithm(degree=6), math.log2, np.log2)
_overload_unary(_logarithm(degree=6, factor=math.log(2)), math.log, np.log)
_overload_unary(_logarithm(degree=2), rough_log2)


def _emit_where_present(builder: Any, weights: Any, values: Any) -> Any:
    zeros = weights.type(None)
    return builder.select(builder.fcmp_ordered("!=", weights, zeros), values, zeros)


# filled((lanes, number)) is as wide as `lanes`, and has the number in every lane.
filled = _make_operation(lambda _builder, _lanes, number: number)
# where_present((weights, values)) has the values, but 0 in each lane whose weight is 0.
where_present = _make_operation(_emit_where_present)
