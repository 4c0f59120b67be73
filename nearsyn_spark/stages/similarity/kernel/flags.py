"""Listing the cells of an array that pass a test, with no branch for each cell.

A kernel first writes a flag for each cell, in a loop that compiles to vector instructions, and then lists the flags.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import inline

MASK_BITS = 64
u64 = np.uint64


def empty_flags(size: int) -> Array:
    """Return room for this many flags, and for the rest of their last mask."""
    return np.zeros(size + MASK_BITS, np.uint8)


@intrinsic
def _read_mask(_context: Any, flags: Any, start: Any) -> Any:
    """Return a number whose bit i is flags[start + i]."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first_cell = builder.gep(context.make_array(flags)(context, builder, arguments[0]).data, [arguments[1]])
        vector = ir.VectorType(ir.IntType(8), MASK_BITS)
        cells = builder.load(builder.bitcast(first_cell, vector.as_pointer()), align=1)
        return builder.bitcast(builder.icmp_unsigned("!=", cells, vector(None)), ir.IntType(MASK_BITS))

    return types.uint64(flags, types.int64), generate


@inline
def list_flagged(flags: Array, size: int, positions: Array) -> int:
    """List in `positions` which of the first `size` flags are set, and count them."""
    count = u64(0)
    for start in range(0, size, MASK_BITS):
        past_the_end = max(0, start + MASK_BITS - size)
        mask = _read_mask(flags, start) & (~u64(0) >> u64(past_the_end))
        while mask:
            positions[count] = u64(start) + trailing_zeros(mask)
            count += u64(1)
            mask &= mask - u64(1)  # Clears the lowest bit.
    return int(np.int64(count))
