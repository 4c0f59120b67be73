"""A segment's dictionary, cut into pages, with the blocks of the segment in which each word occurs.

A word's page follows from its spelling, so finding a word takes one small read.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.cells import join_strings, split_strings
from nearsyn_spark.numeric.arrays import Array, offsets_of

WORDS_A_PAGE = 10_000  # With their blocks they take about 200 kB.


class Page(NamedTuple):
    first_id: int
    words: pa.Array
    blocks_a_word: Array
    blocks: Array  # Those of the first word, then those of the second, and so on.

    def to_arrays(self) -> list[Array]:
        return [np.array([self.first_id]), *split_strings(self.words), self.blocks_a_word, self.blocks]

    @staticmethod
    def of_arrays(arrays: Sequence[Array]) -> "Page":
        [first_id], lengths, text, blocks_a_word, blocks = arrays
        return Page(int(first_id), join_strings(lengths, text), blocks_a_word, blocks)


def count_pages(words: int) -> int:
    return 1 + words // WORDS_A_PAGE


def find_pages(words: pa.Array, pages: int) -> Array:
    """Return each word's page: the sum of its bytes, modulo the number of pages."""
    lengths, text = split_strings(words)
    running_sums = np.zeros(len(text) + 1, np.uint32)  # They may wrap around, since only their differences count.
    np.cumsum(text, dtype=np.uint32, out=running_sums[1:])
    return np.diff(running_sums[offsets_of(lengths)]) % pages
