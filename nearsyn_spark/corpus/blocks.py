"""A block: about a megabyte of rows, as a reader hands them over."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.byte_scans import WINDOW, find_byte
from nearsyn_spark.numeric.arrays import Array

LINE_FEED = ord("\n")
PADDING = bytes(WINDOW)  # Lets kernels read so many bytes from any position.


@dataclass
class Block:
    """Rows as spans of `data`. A parser narrows the spans to the words, and fills in the rest."""

    data: Array
    starts: Array
    ends: Array
    numbers: Array  # Which row of its piece each is, from 1.
    counts: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    # In sentences that come as tokens a span is one word, and these put the words together.
    lengths: Array | None = None
    heads: Array | None = None
    label_spans: tuple[Array, Array] | None = None
    categories: pa.Array | None = None
    continues_record: bool = False  # Whether the first row is a further part of the last row before this block.

    @staticmethod
    def of_lines(text: bytes, first_number: int) -> "Block":
        """Make a row of each line. The text must end with a line feed and PADDING."""
        data = np.frombuffer(text, np.uint8)
        ends = find_byte(data, LINE_FEED)
        starts = np.concatenate([[0], ends[:-1] + 1])
        return Block(data, starts, ends, np.arange(first_number, first_number + len(ends)))

    @staticmethod
    def of_values(values: pa.Array, numbers: Array) -> "Block":
        """Make a row of each string. A null gives an empty row."""
        values = values.cast(pa.large_binary()).fill_null(b"")
        _, offsets, text = values.buffers()
        bounds = np.frombuffer(offsets, np.int64)[values.offset : values.offset + len(values) + 1]
        data = np.frombuffer(b"".join([text or b"", PADDING]), np.uint8)
        return Block(data, bounds[:-1].copy(), bounds[1:].copy(), numbers)

    def row(self, index: int | np.integer) -> bytes:
        return self.data[self.starts[index] : self.ends[index]].tobytes()

    def to_strings(self) -> pa.Array:
        """Copy the rows out. They must be valid UTF-8, and in the order of their places."""
        if not len(self.starts):
            return pa.array([], pa.large_string())
        bounds = np.stack([self.starts, self.ends], axis=1).reshape(-1)
        buffers = [None, pa.py_buffer(bounds), pa.py_buffer(self.data)]
        rows_and_gaps = pa.Array.from_buffers(pa.large_string(), len(bounds) - 1, buffers)
        return rows_and_gaps.take(np.arange(0, len(bounds), 2))

    def select(self, keep: Array) -> "Block":
        """Return the rows where `keep` is true."""
        if keep.all():
            return self
        counts = self.counts[keep] if len(self.counts) else self.counts
        categories = None if self.categories is None else self.categories.filter(keep)
        return Block(self.data, self.starts[keep], self.ends[keep], self.numbers[keep], counts, categories=categories)


def is_utf8(data: Array | bytes) -> bool:
    """Check the bytes without making a copy of them."""
    offsets = pa.py_buffer(np.array([0, len(data)], np.int64))
    try:
        pa.Array.from_buffers(pa.large_string(), 1, [None, offsets, pa.py_buffer(data)]).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True
