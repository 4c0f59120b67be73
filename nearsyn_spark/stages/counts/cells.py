"""Adding up counts by integer key, in a task and across the cluster."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import kernel
from nearsyn_spark.stages.counts.ranges import distinct_partners, first_words_of_ranges

KeyCounts = tuple[Array, Array]
# Keys, counts, their copies while sorting, and room for uneven partitions.
BYTES_PER_COUNT = 104


@dataclass(frozen=True)
class KeyPacking:
    """Packs (word, other, relation) into one key that sorts in that order. The fields say how many there are."""

    words: int
    others: int
    relations: int
    by_frequency: bool = True  # whether the words' ids are ranks of frequency

    @property
    def relation_bits(self) -> int:
        return (self.relations - 1).bit_length()

    @property
    def word_shift(self) -> int:
        return self.relation_bits + (self.others - 1).bit_length()

    def keys(self, words: Array, others: Array, relations: Array | int) -> Array:
        keys = words.astype(np.int64)
        keys <<= self.word_shift - self.relation_bits
        keys |= others
        keys <<= self.relation_bits
        keys |= relations
        return keys

    def unpack(self, keys: Array) -> tuple[Array, Array, Array]:
        words = (keys >> self.word_shift).astype(np.int32)
        others_and_relations = keys & ((1 << self.word_shift) - 1)
        others = (others_and_relations >> self.relation_bits).astype(np.int32)
        relations = (keys & ((1 << self.relation_bits) - 1)).astype(np.int32)
        return words, others, relations

    def splitters(self, partitions: int, occurrences: int) -> Array:
        """Return the keys that part the words into ranges with about equally many cells, for so many occurrences."""
        if self.by_frequency:
            loads = distinct_partners(self.words, self.others, occurrences / max(self.relations, 1))
        else:
            loads = np.ones(self.words)
        first_words = first_words_of_ranges(loads, partitions)
        return first_words.astype(np.int64) << self.word_shift


@kernel
def _add_runs(keys: Array, counts: Array, count_bits: int, least: int) -> int:
    """Move each distinct key of a sorted array, and its total count, to the front. Return how many there are.

    With `count_bits`, a count is not read from `counts`: it is `least` plus that many low bits of its key.
    """
    size = 0
    previous = -1
    total = 0
    for at in range(len(keys)):
        key = keys[at] >> count_bits
        count = least + (keys[at] & ((1 << count_bits) - 1)) if count_bits else counts[at]
        is_new = key != previous
        size += is_new
        total = count + total * (not is_new)  # A branch here would often be mispredicted.
        keys[np.uint64(size - 1)] = key
        counts[np.uint64(size - 1)] = total
        previous = key
    return size


def add_up(cells: list[KeyCounts]) -> KeyCounts:
    """Return each key once, in order, with its total. This empties `cells`, to free their memory."""
    keys = np.concatenate([keys for keys, _ in cells], dtype=np.int64)
    counts = np.concatenate([counts for _, counts in cells], dtype=np.int64)
    cells.clear()
    if len(keys) != len(counts):
        raise ValueError("each key needs a count")
    least = int(counts.min(initial=0))  # Rows that have left the corpus count against a pair.
    count_bits = (int(counts.max(initial=1)) - least).bit_length()
    if count_bits + int(keys.max(initial=0)).bit_length() < 64:
        # Sorting one array in place is several times faster than sorting by another.
        keys <<= count_bits
        keys += counts
        if least:
            keys -= least
        keys.sort()
    else:
        count_bits = 0
        order = keys.argsort()
        keys = keys[order]
        counts = counts[order]
    if len(keys) and keys[0] < 0:
        raise IndexError("a key is negative, so one of its ids is")
    size = _add_runs(keys, counts, count_bits, least)
    return keys[:size], counts[:size]


def _add_up_and_cut(cells: list[KeyCounts], splitters: Array) -> Iterator[tuple[int, pa.Table]]:
    keys, counts = add_up(cells)
    # A signed type that holds -n - 1 holds n too.
    narrowest_type = np.min_scalar_type(min(-counts.max(initial=0) - 1, counts.min(initial=0)))
    table = pa.table({"key": keys, "count": counts.astype(narrowest_type)})
    bounds = [0, *np.searchsorted(keys, splitters), len(keys)]
    for partition, (start, end) in enumerate(pairwise(bounds)):
        if end > start:
            yield partition, table.slice(start, end - start)


def combine_and_address(stream: Iterable[KeyCounts], splitters: Array, limit: int) -> Iterator[tuple[int, pa.Table]]:
    """Add up about `limit` cells at a time, and yield the sums with the partitions whose ranges hold them."""
    held: list[KeyCounts] = []
    size = 0
    for keys, counts in stream:
        held.append((keys, counts))
        size += len(keys)
        if size >= limit:
            yield from _add_up_and_cut(held, splitters)
            size = 0
    if held:
        yield from _add_up_and_cut(held, splitters)
