"""How often each word of a segment's dictionary occurs. A shard keeps this, so a vocabulary needs no pass over tokens.

A row gives its first word, since its other words come first in other rows. Only near the end of a sentence do they
not, so a row that ends a sentence gives all of its words. That is the count at place 0.

Without 1-grams, it misses the words that never begin a row. So n-grams also have a count for each later place.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.segment import END_ID, UNKNOWN_ID, Segment
from nearsyn_spark.corpus.shard_files import SegmentCells, StoredSegment, read_segment
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import kernel
from nearsyn_spark.store.files import Readable
from nearsyn_spark.store.parts import open_part


class WordCounts(NamedTuple):
    words: pa.Array
    by_place: list[Array]  # For each place, a count for each word.


@kernel
def _count(tokens: Array, lengths: Array, weights: Array, widths: Array, has_phrases: bool, counts: Array) -> None:
    """Fill counts[word, place]. A token's place is the number of the corpus's tokens before it in its row."""
    places = counts.shape[1]
    start = 0
    for row, length in enumerate(lengths):
        ends_sentence = tokens[start + length - 1] == END_ID
        weight = weights[row]
        place = 0
        for at in range(start, start + length):
            word = np.uint32(tokens[np.uint64(at)])
            counts[word, 0] += weight * (ends_sentence or place == 0)
            if 0 < place < places:
                counts[word, np.uint64(place)] += weight
            place += widths[word] if has_phrases else 1  # Otherwise each count would wait for this random read.
        start += length


def count_segment(segment: Segment) -> WordCounts:
    segment.check_rows()
    widths = segment.widths()
    counts = np.zeros((len(widths), max(segment.order, 1)), np.int64)
    _count(segment.tokens, segment.lengths, segment.weights, widths, widths.max() > 1, counts)
    counts[: UNKNOWN_ID + 1] = 0  # The markers are not words.
    return WordCounts(segment.words, list(counts.T))


def read_word_counts(files: Readable, stored: StoredSegment) -> WordCounts:
    """Read the counts of `stored.pieces`. A segment that also holds the old version of a file is counted again."""
    with open_part(files, stored.file) as parquet:
        reader = SegmentCells(parquet, stored)
        outline = reader.read_outline()
        if len(outline.pieces) == len(stored.pieces):
            return WordCounts(reader.read_words(), reader.read_counts(outline))
    return count_segment(read_segment(files, stored))
