"""The words and pairs in a segment.

A row gives what starts at its first token: its other tokens come first in other rows. Only near the end of a
sentence do they not, so a row that ends a sentence gives all that it holds. A whole sentence is such a row.
`spans` has bit s set if this segment supplies what spans s tokens (see orders.py).
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.segment import END_ID, UNKNOWN_ID, Segment
from nearsyn_spark.numeric.arrays import Array, positions_in
from nearsyn_spark.numeric.jit import inline, kernel
from nearsyn_spark.stages.counts.cells import KeyCounts, KeyPacking

BATCH_CELLS = 1 << 19


@inline
def _supplies(spans: int, span: int) -> bool:
    return spans >> min(span, 62) & 1 == 1


@kernel
def _count_words(tokens: Array, lengths: Array, weights: Array, widths: Array, spans: int, places: int) -> Array:
    counts, start = np.zeros((len(widths), places), np.int64), 0
    for row, length in enumerate(lengths):
        ends_sentence, place = tokens[start + length - 1] == END_ID, 0
        for at in range(start, start + length):
            word = np.uint32(tokens[np.uint64(at)])
            weight = weights[row] * _supplies(spans, widths[word])
            counts[word, 0] += weight * (ends_sentence or place == 0)
            if 0 < place < places:
                counts[word, np.uint64(place)] += weight
            place += widths[word]
        start += length
    return counts


def word_counts(segment: Segment, spans: int, places: int) -> pa.Table:
    """Column "0" follows the rule above. Without 1-grams, that misses words which never begin a row, so
    columns "1", "2", ... count the later places. None can exceed the true count; the greatest is taken."""
    own = min(places, max(segment.order, 1))
    counts = _count_words(segment.tokens, segment.lengths, segment.weights, segment.widths(), spans, own)
    counts[: UNKNOWN_ID + 1] = 0
    by_place = {str(place): counts[:, place if place < own else 0] for place in range(places)}
    return pa.table({"word": segment.words, **by_place}).filter(counts.any(axis=1))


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
) -> KeyCounts:
    """The next batch of pairs from `cursor`, which is a row and a token."""
    keys, counts = np.empty(BATCH_CELLS, np.int64), np.empty(BATCH_CELLS, np.int64)
    size, latest = 0, np.zeros(window, np.uint64)
    keys[0] = -1
    for row in range(cursor[0], len(weights)):
        start, end = offsets[row], offsets[row + 1]
        for at in range(max(start, cursor[1]), end if tokens[end - 1] == END_ID else start + 1):
            if size + window > BATCH_CELLS:
                cursor[0], cursor[1] = row, at
                return keys[:size], counts[:size]
            word = np.uint32(tokens[np.uint64(at)])
            if ids[word] < 0:
                continue
            span, first = widths[word], np.int64(ids[word]) << shifts[0]
            for gap in range(min(window, end - at - 1)):
                other = np.uint32(tokens[np.uint64(at + gap + 1)])
                if other <= END_ID:
                    break
                span += widths[other]
                if ids[other] >= 0 and _supplies(spans, span):
                    key = first | np.int64(ids[other]) << shifts[1] | gap
                    if keys[latest[gap]] == key:  # Sorted n-grams repeat a pair in row after row.
                        counts[latest[gap]] += weights[row]
                    else:
                        keys[np.uint64(size)], counts[np.uint64(size)], latest[gap] = key, weights[row], size
                        size += 1
    cursor[0] = len(weights)
    return keys[:size], counts[:size]


def window_pairs(segment: Segment, spans: int, vocabulary: pa.Array, packing: KeyPacking) -> Iterator[KeyCounts]:
    arrays = segment.tokens, segment.offsets, segment.weights, segment.ids_in(vocabulary), segment.widths()
    cursor = np.zeros(2, np.int64)
    while cursor[0] < len(segment.weights):
        yield _window_pairs(*arrays, spans, packing.relations, (packing.word_shift, packing.relation_bits), cursor)


def pattern_pairs(
    segment: Segment, spans: int, vocabulary: pa.Array, patterns: list[str], packing: KeyPacking
) -> Iterator[KeyCounts]:
    """The words that fill X and Y in patterns such as `either X or Y`."""
    tokens, offsets, ids = segment.tokens, segment.offsets, segment.ids_in(vocabulary)
    literals = sorted({word for pattern in patterns for word in pattern.split()} - {"X", "Y"})
    local = dict(zip(literals, positions_in(pa.array(literals, pa.string()), segment.words).tolist(), strict=True))
    places_of = cache(lambda word: np.flatnonzero(tokens == local[word]))
    for relation, parts in enumerate(map(str.split, patterns)):
        if not spans >> len(parts) & 1:
            continue
        fixed = [(at, word) for at, word in enumerate(parts) if word in local]
        starts = places_of(fixed[0][1]) - fixed[0][0]
        starts = starts[(starts >= 0) & (starts + len(parts) <= len(tokens))]
        for at, word in fixed[1:]:
            starts = starts[tokens[starts + at] == local[word]]
        rows = np.searchsorted(offsets, starts, "right") - 1
        x, y, ends = (ids[tokens[starts + parts.index("X")]], ids[tokens[starts + parts.index("Y")]], offsets[rows + 1])
        counts_here = (starts == offsets[rows]) | (tokens[ends - 1] == END_ID)
        keep = counts_here & (starts + len(parts) <= ends) & (x >= 0) & (y >= 0) & (x != y)
        yield packing.keys(x[keep], y[keep], relation), segment.weights[rows[keep]]


def dependency_labels(segment: Segment) -> list[str]:
    return segment.words.take(np.unique(segment.labels[segment.heads != 0])).to_pylist()


def dependency_pairs(segment: Segment, vocabulary: pa.Array, labels: pa.Array, packing: KeyPacking) -> KeyCounts:
    ids, dependents = segment.ids_in(vocabulary)[segment.tokens], np.flatnonzero(segment.heads)
    heads = dependents + segment.heads[dependents]
    known = (ids[heads] >= 0) & (ids[dependents] >= 0)
    heads, dependents = heads[known], dependents[known]
    relations = segment.ids_in(labels)[segment.labels[dependents]]
    return packing.keys(ids[heads], ids[dependents], relations), np.repeat(segment.weights, segment.lengths)[heads]
