"""Several arrays as one cell of bytes. Parquet's own lists would cost more to read than parsing the corpus does."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import Array, offsets_of

ALIGNMENT = 8
WIDTH_BITS = 8  # An array's header is  length << WIDTH_BITS | the bytes of one element.
TYPE_OF_WIDTH = {1: "<u1", 2: "<u2", 4: "<i4", 8: "<i8"}


def pack(arrays: Iterable[Array]) -> bytes:
    """Write each array of integers as a header and then its elements, as narrow as they allow."""
    parts: list[bytes | memoryview] = []
    for values in arrays:
        greatest = values.max(initial=0)
        if greatest <= np.iinfo(np.uint16).max and values.min(initial=0) >= 0:
            values = values.astype(np.min_scalar_type(greatest), copy=False)
        header = len(values) << WIDTH_BITS | values.itemsize
        padding = bytes(-values.nbytes % ALIGNMENT)
        parts += [header.to_bytes(ALIGNMENT, "little"), np.ascontiguousarray(values).data, padding]
    return b"".join(parts)


def unpack(cell: pa.Buffer) -> list[Array]:
    """Return the arrays as views of the cell, in their narrow types."""
    data = memoryview(cell)
    arrays = []
    start = 0
    while start < len(data):
        length, width = divmod(int.from_bytes(data[start : start + ALIGNMENT], "little"), 1 << WIDTH_BITS)
        arrays.append(np.frombuffer(data, TYPE_OF_WIDTH[width], length, start + ALIGNMENT))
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
