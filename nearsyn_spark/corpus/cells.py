"""Several arrays as one cell of bytes. Parquet's own lists would cost more to read than parsing the corpus does."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import Array, offsets_of

ALIGNMENT = 8
WIDTH_BITS = 8  # An array's header is  length << WIDTH_BITS | the bytes of one element.
TYPE_OF_WIDTH = {1: "<u1", 2: "<u2", 4: "<i4", 8: "<i8"}
# Numbers of this width are stored as their low bytes, then their middle ones, then their high ones. LZ4 then takes
# under half of the time, for the same size.
SPLIT_WIDTH = 3


def pack(arrays: Iterable[Array]) -> bytes:
    """Write each array of integers as a header and then its elements, as narrow as they allow."""
    parts: list[bytes | memoryview] = []
    for values in arrays:
        width, elements = _narrow(values)
        header = len(values) << WIDTH_BITS | width
        padding = bytes(-elements.nbytes % ALIGNMENT)
        parts += [header.to_bytes(ALIGNMENT, "little"), np.ascontiguousarray(elements).data, padding]
    return b"".join(parts)


def _narrow(values: Array) -> tuple[int, Array]:
    """Return how many bytes each of the values is stored in, and what is stored."""
    greatest = int(values.max(initial=0))
    if greatest >> 8 * SPLIT_WIDTH or values.min(initial=0) < 0:
        return values.itemsize, values
    if greatest <= np.iinfo(np.uint16).max:
        narrow = values.astype(np.min_scalar_type(greatest), copy=False)
        return narrow.itemsize, narrow
    return SPLIT_WIDTH, np.concatenate([(values >> 8 * byte).astype(np.uint8) for byte in range(SPLIT_WIDTH)])


def _widen(data: memoryview, length: int, width: int) -> Array:
    if width != SPLIT_WIDTH:
        return np.frombuffer(data, TYPE_OF_WIDTH[width], length)
    low, middle, high = np.frombuffer(data, np.uint8, width * length).reshape(width, length)
    values = high.astype(np.int32)
    for next_bytes in (middle, low):
        values <<= 8
        values |= next_bytes
    return values


def unpack(cell: pa.Buffer) -> list[Array]:
    """Return the arrays in their narrow types. Most are views of the cell."""
    data = memoryview(cell)
    arrays = []
    start = 0
    while start < len(data):
        length, width = divmod(int.from_bytes(data[start : start + ALIGNMENT], "little"), 1 << WIDTH_BITS)
        arrays.append(_widen(data[start + ALIGNMENT :], length, width))
        size = length * width
        start += ALIGNMENT + size + -size % ALIGNMENT
    return arrays


def split_strings(strings: pa.Array) -> tuple[Array, Array]:
    """Return the length of each string in bytes, and those bytes."""
    _, offsets, text = strings.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(strings) + 1, strings.offset * np.dtype(np.int32).itemsize)
    return np.diff(bounds), np.frombuffer(text or b"", np.uint8)[bounds[0] : bounds[-1]]


def join_strings(lengths: Array, text: Array) -> pa.Array:
    """Undo `split_strings`."""
    bounds = offsets_of(lengths).astype(np.int32)
    return pa.StringArray.from_buffers(len(lengths), pa.py_buffer(bounds), pa.py_buffer(text))
