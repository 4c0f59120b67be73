"""Looking at many bytes of a file at once, in kernels. The data must be followed by WINDOW readable bytes."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import inline, kernel

WINDOW = 64  # bytes, one for each bit of a mask
MASK_OF_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)


def _load(context: Any, builder: Any, signature: Any, arguments: Any, loaded_type: Any) -> Any:
    """Generate an unaligned read from an array and a position, which are the first two arguments."""
    base = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    pointer = builder.bitcast(builder.gep(base, [arguments[1]]), loaded_type.as_pointer())
    return builder.load(pointer, align=1)


@intrinsic
def eight_bytes(_context: Any, data: Any, position: Any) -> Any:
    """Read eight bytes from any position as one little-endian number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _load(context, builder, signature, arguments, ir.IntType(64))

    return types.uint64(data, types.int64), generate


@intrinsic
def bytes_below(_context: Any, data: Any, position: Any, limit: Any) -> Any:
    """Return a mask with bit i set if `data[position + i] < limit`. LLVM picks the processor's vector instructions."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        window_type = ir.VectorType(ir.IntType(8), WINDOW)
        window = _load(context, builder, signature, arguments, window_type)
        in_first_lane = builder.insert_element(window_type(None), arguments[2], ir.IntType(32)(0))
        limits = builder.shuffle_vector(in_first_lane, in_first_lane, ir.VectorType(ir.IntType(32), WINDOW)(None))
        return builder.bitcast(builder.icmp_unsigned("<", window, limits), ir.IntType(WINDOW))

    return types.uint64(data, types.int64, types.uint8), generate


@intrinsic
def _count_bits(_context: Any, mask: Any) -> Any:
    return types.int64(types.uint64), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


@inline
def _bytes_equal(data: Array, position: int, byte: int) -> np.uint64:
    return bytes_below(data, position, byte + 1) & ~bytes_below(data, position, byte)


@inline
def first_bytes(data: Array, position: int, count: int) -> np.uint64:
    """Read so many bytes, but at most eight, as one little-endian number."""
    return eight_bytes(data, position) & MASK_OF_BYTES[np.uint64(min(count, 8))]


@inline
def same_bytes(left: Array, left_at: int, right: Array, right_at: int, length: int) -> bool:
    for done in range(0, length, 8):
        if first_bytes(left, left_at + done, length - done) != first_bytes(right, right_at + done, length - done):
            return False
    return True


@kernel
def find_byte(data: Array, byte: int) -> Array:
    """Return the positions of a byte, which the last WINDOW bytes must not hold."""
    total = 0
    for window in range(0, len(data) - WINDOW, WINDOW):
        total += _count_bits(_bytes_equal(data, window, byte))
    positions = np.empty(total, np.int64)
    count = np.uint64(0)
    for window in range(0, len(data) - WINDOW, WINDOW):
        matches = _bytes_equal(data, window, byte)
        while matches:
            positions[count] = window + np.int64(trailing_zeros(matches))
            count += np.uint64(1)
            matches &= matches - np.uint64(1)  # Clears the lowest bit.
    return positions
