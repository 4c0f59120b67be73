"""The head of a dot product in 16-bit integers, of which a register holds twice as many as of floats.

Each word's head weights are counted in a unit of its own, and rounded up to integers X and Y. Then

    Σ x·y  ≤  unit(u) · unit(v) · 2¹⁶ · Σ ⌈X·Y / 2¹⁶⌉

and the right side is 0 only if the left is. For n terms, the three roundings add less than n + 2·√n to the last sum.
No weight may be negative.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.similarity.kernel.lane_memory import first_cell_of, vector_at
from nearsyn_spark.stages.similarity.kernel.lanes import INT, splat

SHORT = ir.IntType(16)
SHORT_BYTES = 2
DIVISOR = 1 << 16  # A product keeps only its upper half.
GREATEST_INTEGER = 32_000  # A signed 16-bit number holds it, with room for rounding.
# With norms up to this, Cauchy and Schwarz keep a sum of MOST_TERMS below 2¹⁶: (64,000 + √2,048)² / 2¹⁶ + 2,048.
GREATEST_NORM = 64_000
MOST_TERMS = 2048


def _choose_units(greatest: Array, sums_of_squares: Array) -> Array:
    """Return for each word the least unit in which nothing overflows."""
    units = np.maximum(greatest / GREATEST_INTEGER, np.sqrt(sums_of_squares) / GREATEST_NORM)
    return units.astype(np.float32).clip(min=np.finfo(np.float32).tiny)


def round_columns(weights: Array) -> tuple[Array, Array]:
    """Return the integers and the units of a dense matrix that has a column for each word."""
    units = _choose_units(weights.max(axis=0), np.square(weights, dtype=np.float64).sum(axis=0))
    return np.ceil(weights / units).astype(np.int16), units


def round_rows(offsets: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Return the negated integers of compressed rows, their units times 2¹⁶, and their errors.

    A row's error, times the other word's unit, is the most by which their sum is too great.
    """
    lengths = np.diff(offsets)
    padded = np.append(weights, np.float32(0))  # `reduceat` reads a weight even for an empty row.
    greatest = np.maximum.reduceat(padded, offsets[:-1])
    units = _choose_units(greatest, np.add.reduceat(np.square(padded, dtype=np.float64), offsets[:-1]))
    integers = np.floor(weights / np.repeat(-units, lengths)).astype(np.int16)
    units *= DIVISOR
    return integers, units, units * (lengths + 2 * np.sqrt(lengths))


@intrinsic(prefer_literal=True)
def store_products(
    _context: Any, sums: Any, cell: Any, panel: Any, starts: Any, integers: Any, first: Any, end: Any, width: Any
) -> Any:
    """Set sums[cell + lane] = Σ ⌈X·Y / 2¹⁶⌉, with X = panel[starts[at] + lane] and Y = −integers[at], first ≤ at < end.

    Processors have an instruction for the upper half of a product. It rounds down, so one factor comes negated.
    """
    lanes = width.literal_value
    shorts = ir.VectorType(SHORT, lanes)
    ints = ir.VectorType(INT, lanes)

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first_sum = first_cell_of(context, builder, sums, arguments[0])
        first_x = first_cell_of(context, builder, panel, arguments[2])
        first_start = first_cell_of(context, builder, starts, arguments[3])
        first_y = first_cell_of(context, builder, integers, arguments[4])
        total = cgutils.alloca_once_value(builder, shorts(None))
        with cgutils.for_range(builder, start=arguments[5], count=arguments[6]) as loop:
            start = builder.zext(builder.load(builder.gep(first_start, [loop.index])), ir.IntType(64))
            x = builder.load(vector_at(builder, first_x, start, lanes, SHORT), align=SHORT_BYTES)
            y = splat(builder, builder.load(builder.gep(first_y, [loop.index])), lanes)
            product = builder.mul(builder.sext(x, ints), builder.sext(y, ints))
            upper_half = builder.trunc(builder.ashr(product, splat(builder, INT(16), lanes)), shorts)
            builder.store(builder.sub(builder.load(total), upper_half), total)
        builder.store(builder.load(total), vector_at(builder, first_sum, arguments[1], lanes, SHORT), align=SHORT_BYTES)

    return types.void(sums, types.int64, panel, starts, integers, types.int64, types.int64, width), generate
