"""The words and pairs in a segment.

A row gives what starts at its first token: its other tokens come first in other rows. Only near the end of a
sentence do they not, so a row that ends a sentence gives all that it holds. A whole sentence is such a row.
`spans` has bit s set if this segment supplies what spans s tokens (see orders.py).
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.segment import END_ID, Segment, widths_of
from nearsyn_spark.corpus.word_counts import WordCounts, count_segment
from nearsyn_spark.numeric.arrays import Array, positions_in
from nearsyn_spark.numeric.jit import inline, kernel
from nearsyn_spark.stages.counts.cells import KeyCounts, KeyPacking

BATCH_CELLS = 1 << 19
LONGEST_SPAN = 62  # The highest bit of `spans`, which stands for every longer span too.


@inline
def _supplies(spans: int, span: int) -> bool:
    return (spans >> min(span, LONGEST_SPAN)) & 1 == 1


def word_counts(segment: Segment, spans: int, places: int) -> pa.Table:
    return supplied_words(count_segment(segment), spans, places)


def supplied_words(counted: WordCounts, spans: int, places: int) -> pa.Table:
    """Return the words that a segment supplies, with a column of counts for each of so many places in a row.

    The columns are named "0", "1", ... None can exceed the true count, and the caller takes the greatest.
    """
    by_place = counted.by_place[:places]
    occurs = np.logical_or.reduce([counts != 0 for counts in by_place])
    is_supplied = (spans >> np.minimum(widths_of(counted.words), LONGEST_SPAN, dtype=np.int64)) & 1 == 1
    columns = {str(place): by_place[place if place < len(by_place) else 0] for place in range(places)}
    return pa.table({"word": counted.words, **columns}).filter(occurs & is_supplied)


@kernel
def _window_pairs(
    tokens: Array,
    offsets: Array,
    weights: Array,
    ids: Array,
    widths: Array,
    spans: int,
    window: int,
    shifts: tuple[int, int],
    cursor: Array,
    keys: Array,
    counts: Array,
) -> int:
    """Fill in the next batch of pairs, return its size, and move `cursor`, which holds a row and a token, past it.

    Two words with `gap` tokens between them have the key  first << shifts[0] | second << shifts[1] | gap.
    """
    size = 0
    latest = np.empty(window, np.int64)  # for each gap, the cell that was last written
    for gap in range(window):  # `np.zeros` would take longer to compile.
        latest[gap] = 0
    keys[0] = -1
    for row in range(cursor[0], len(weights)):
        start = offsets[row]
        end = offsets[row + 1]
        end_of_first_words = end if tokens[end - 1] == END_ID else start + 1
        for at in range(max(start, cursor[1]), end_of_first_words):
            if size + window > BATCH_CELLS:
                cursor[0] = row
                cursor[1] = at
                return size
            word = np.uint32(tokens[np.uint64(at)])
            if ids[word] < 0:
                continue
            span = widths[word]
            key_of_word = np.int64(ids[word]) << shifts[0]
            for gap in range(min(window, end - at - 1)):
                other = np.uint32(tokens[np.uint64(at + gap + 1)])
                if other <= END_ID:
                    break
                span += widths[other]
                if ids[other] >= 0 and _supplies(spans, span):
                    key = key_of_word | (np.int64(ids[other]) << shifts[1]) | gap
                    if keys[np.uint64(latest[gap])] == key:  # Sorted n-grams repeat a pair in row after row.
                        counts[np.uint64(latest[gap])] += weights[row]
                    else:
                        keys[np.uint64(size)] = key
                        counts[np.uint64(size)] = weights[row]
                        latest[gap] = size
                        size += 1
    cursor[0] = len(weights)
    return size


def window_pairs(segment: Segment, spans: int, vocabulary: pa.Array, packing: KeyPacking) -> Iterator[KeyCounts]:
    """Yield the pairs of words within the window, which is `packing.relations` tokens."""
    segment.check_rows()
    rows = segment.tokens, segment.offsets, segment.weights
    ids = segment.ids_in(vocabulary)
    widths = segment.widths()
    shifts = packing.word_shift, packing.relation_bits
    cursor = np.zeros(2, np.int64)
    while cursor[0] < len(segment.weights):
        keys = np.empty(BATCH_CELLS, np.int64)
        counts = np.empty(BATCH_CELLS, np.int64)
        size = _window_pairs(*rows, ids, widths, spans, packing.relations, shifts, cursor, keys, counts)
        yield keys[:size], counts[:size]


def pattern_pairs(
    segment: Segment, spans: int, vocabulary: pa.Array, packing: KeyPacking, patterns: list[str]
) -> Iterator[KeyCounts]:
    """Yield the words that fill X and Y in patterns such as `either X or Y`. A pattern's number is its relation."""
    tokens = segment.tokens
    ids = segment.ids_in(vocabulary)
    literals = sorted({word for pattern in patterns for word in pattern.split()} - {"X", "Y"})
    token_of = dict(zip(literals, positions_in(pa.array(literals, pa.string()), segment.words).tolist(), strict=True))

    @cache
    def occurrences(literal: str) -> Array:
        return np.flatnonzero(tokens == token_of[literal])

    def find_starts(parts: list[str]) -> Array:
        (first_offset, first), *others = [(offset, word) for offset, word in enumerate(parts) if word in token_of]
        starts = occurrences(first) - first_offset
        starts = starts[(starts >= 0) & (starts + len(parts) <= len(tokens))]
        for offset, literal in others:
            starts = starts[tokens[starts + offset] == token_of[literal]]
        return starts

    for relation, pattern in enumerate(patterns):
        parts = pattern.split()
        if not (spans >> len(parts)) & 1:
            continue
        starts = find_starts(parts)
        x = ids[tokens[starts + parts.index("X")]]
        y = ids[tokens[starts + parts.index("Y")]]
        rows = np.searchsorted(segment.offsets, starts, "right") - 1
        row_ends = segment.offsets[rows + 1]
        is_given_by_row = (starts == segment.offsets[rows]) | (tokens[row_ends - 1] == END_ID)
        keep = is_given_by_row & (starts + len(parts) <= row_ends) & (x >= 0) & (y >= 0) & (x != y)
        yield packing.keys(x[keep], y[keep], relation), segment.weights[rows[keep]]


def dependency_labels(segment: Segment) -> list[str]:
    return segment.words.take(np.unique(segment.labels[segment.heads != 0])).to_pylist()


def dependency_pairs(segment: Segment, vocabulary: pa.Array, labels: pa.Array, packing: KeyPacking) -> KeyCounts:
    """Return each head with its dependent. A label's position in `labels` is its relation."""
    ids = segment.ids_in(vocabulary)[segment.tokens]
    dependents = np.flatnonzero(segment.heads)
    heads = dependents + segment.heads[dependents]
    in_vocabulary = (ids[heads] >= 0) & (ids[dependents] >= 0)
    heads = heads[in_vocabulary]
    dependents = dependents[in_vocabulary]
    relations = segment.ids_in(labels)[segment.labels[dependents]]
    weights = np.repeat(segment.weights, segment.lengths)[heads]
    return packing.keys(ids[heads], ids[dependents], relations), weights
