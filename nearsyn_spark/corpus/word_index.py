"""A segment's dictionary, cut into pages, with the blocks of the segment in which each word occurs.

A word's page follows from its spelling, so finding a word takes one small read.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.cells import join_strings, split_strings
from nearsyn_spark.corpus.segment import UNKNOWN_ID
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
    return np.diff(offsets_of(text)[offsets_of(lengths)]) % pages


def make_pages(words: pa.Array, tokens_by_block: Sequence[Array]) -> tuple[Array, Iterator[Page]]:
    """Return each word's new id, which is its place in the pages, and the pages. The markers keep their ids."""
    pages = count_pages(len(words))
    page_of_word = find_pages(words, pages)
    page_of_word[: UNKNOWN_ID + 1] = 0
    old_ids = np.argsort(page_of_word.astype(np.uint16), kind="stable")
    new_ids = np.empty(len(words), np.int32)
    new_ids[old_ids] = np.arange(len(words))

    words_by_block = [new_ids[_list_distinct(tokens, len(words))] for tokens in tokens_by_block]
    blocks_a_word = np.bincount(np.concatenate(words_by_block), minlength=len(words))
    starts = offsets_of(blocks_a_word)
    blocks = np.empty(starts[-1], np.min_scalar_type(len(tokens_by_block)))
    next_free = starts[:-1].copy()
    for block, ids in enumerate(words_by_block):
        blocks[next_free[ids]] = block
        next_free[ids] += 1

    def make_page(first: int, end: int) -> Page:
        return Page(
            first, words.take(old_ids[first:end]), blocks_a_word[first:end], blocks[starts[first] : starts[end]]
        )

    bounds = offsets_of(np.bincount(page_of_word, minlength=pages))
    return new_ids, map(make_page, bounds[:-1], bounds[1:])


def _list_distinct(tokens: Array, words: int) -> Array:
    is_there = np.zeros(words, bool)
    is_there[tokens] = True
    return np.flatnonzero(is_there)
