"""Turning a segment into the cells that shard_files.py describes and reads."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numba.cpython.unsafe.numbers import trailing_zeros

from nearsyn_spark.corpus import cells
from nearsyn_spark.corpus.segment import ARRAYS, UNKNOWN_ID, WORD_ARRAYS, Segment
from nearsyn_spark.corpus.shard_files import BLOCK_ARRAYS, Outline
from nearsyn_spark.corpus.word_counts import count_segment
from nearsyn_spark.corpus.word_index import Page, count_pages, find_pages
from nearsyn_spark.numeric.arrays import Array, offsets_of
from nearsyn_spark.numeric.jit import kernel

BLOCK_TOKENS = 1 << 16  # A full segment then has under 256 blocks, so that the index names one by a byte.
BLOCKS_A_MASK = 64


def encode_segment(segment: Segment) -> Iterator[bytes]:
    """Yield a segment's cells."""
    word_counts = count_segment(segment)  # It also checks the tokens, which the kernel below trusts.
    row_bounds = segment.cut_rows(BLOCK_TOKENS)
    token_bounds = segment.offsets[row_bounds]
    old_ids, pages = _make_pages(segment.words, segment.tokens, token_bounds)
    new_ids = np.empty(len(old_ids), np.int32)
    new_ids[old_ids] = np.arange(len(old_ids))
    word_of_form = np.zeros(len(segment.written), np.int32)
    for first, end in pairwise(token_bounds):  # NumPy widens the indexes, and a block's then stay in the cache.
        word_of_form[segment.forms[first:end].astype(np.intp)] = segment.tokens[first:end]

    yield cells.pack(Outline(segment.pieces, segment.piece_rows, np.diff(row_bounds)))
    yield cells.pack([new_ids[word_of_form]])
    yield cells.pack(cells.split_strings(segment.written))
    for page in pages:
        yield cells.pack(page.to_arrays())
    for rows, tokens in zip(pairwise(row_bounds), pairwise(token_bounds), strict=True):
        spans = {"row": slice(*rows), "token": slice(*tokens)}
        block = {name: getattr(segment, name)[spans[ARRAYS[name]["per"]]] for name in BLOCK_ARRAYS}
        yield cells.pack(new_ids[values] if name in WORD_ARRAYS else values for name, values in block.items())
    yield cells.pack(counts[old_ids] for counts in word_counts.by_place)


def _make_pages(words: pa.Array, tokens: Array, token_bounds: Array) -> tuple[Array, Iterator[Page]]:
    """Return the words' ids in the order of the pages, and the pages. The markers stay first."""
    pages = count_pages(len(words))
    page_of_word = find_pages(words, pages)
    page_of_word[: UNKNOWN_ID + 1] = 0
    old_ids = np.argsort(page_of_word.astype(np.uint16), kind="stable")
    blocks_a_word, blocks = _list_blocks(tokens, token_bounds, old_ids)
    starts = offsets_of(blocks_a_word)

    def make_page(first: int, end: int) -> Page:
        return Page(
            first, words.take(old_ids[first:end]), blocks_a_word[first:end], blocks[starts[first] : starts[end]]
        )

    bounds = offsets_of(np.bincount(page_of_word, minlength=pages))
    return old_ids, map(make_page, bounds[:-1], bounds[1:])


def _list_blocks(tokens: Array, token_bounds: Array, words: Array) -> tuple[Array, Array]:
    """Return in how many blocks each of the words occurs, and those blocks, word after word."""
    masks = np.zeros((len(token_bounds) // BLOCKS_A_MASK + 1, len(words)), np.uint64)
    _mark_blocks(tokens, token_bounds, masks)
    masks = masks.T.take(words, axis=0)
    blocks_a_word = np.bitwise_count(masks).sum(axis=1, dtype=np.int64)
    blocks = np.empty(blocks_a_word.sum(), np.int32)
    _list_set_bits(masks, blocks)
    return blocks_a_word, blocks


@kernel
def _mark_blocks(tokens: Array, token_bounds: Array, masks: Array) -> None:
    """Set bit b % 64 of masks[b // 64, word] if the word occurs in block b."""
    for block in range(len(token_bounds) - 1):
        group = np.uint64(block // BLOCKS_A_MASK)
        bit = np.uint64(1) << np.uint64(block % BLOCKS_A_MASK)
        for at in range(token_bounds[block], token_bounds[block + 1]):
            masks[group, np.uint32(tokens[np.uint64(at)])] |= bit


@kernel
def _list_set_bits(masks: Array, blocks: Array) -> None:
    """Fill `blocks` with the numbers of the bits that are set in each row of masks."""
    size = 0
    for word in range(masks.shape[0]):
        for group in range(masks.shape[1]):
            mask = masks[word, group]
            while mask:
                blocks[size] = group * BLOCKS_A_MASK + np.int64(trailing_zeros(mask))
                size += 1
                mask &= mask - np.uint64(1)  # Clears the lowest bit.
