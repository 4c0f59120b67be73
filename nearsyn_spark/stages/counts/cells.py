"""Adding up counts by integer key, in a task and across the cluster."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import Array, columns
from nearsyn_spark.numeric.jit import kernel

KeyCounts = tuple[Array, Array]
# Keys, counts, their copies while sorting, and room for uneven partitions.
BYTES_PER_COUNT = 104


@dataclass(frozen=True)
class KeyPacking:
    """Packs (word, other, relation) into one key that sorts in that order."""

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
        rest = keys & (1 << self.word_shift) - 1
        parts = keys >> self.word_shift, rest >> self.relation_bits, rest & (1 << self.relation_bits) - 1
        words, others, relations = (part.astype(np.int32) for part in parts)
        return words, others, relations

    def splitters(self, partitions: int) -> Array:
        """Ranges of words with about equally many cells. Where ids are frequency ranks, Zipf's law tells."""
        load = np.cumsum((np.arange(self.words) + self.words / 500 + 1) ** (-0.75 * self.by_frequency))
        firsts = np.searchsorted(load, load[-1:].sum() * np.arange(1, partitions) / partitions)
        return firsts.astype(np.int64) << self.word_shift


@kernel
def _add_runs(packed: Array, count_bits: int, least: int, counts: Array, sums: Array) -> int:
    """Leaves the distinct keys in `packed`. Counts are `least` plus the keys' low bits, or else `counts`."""
    size, previous, total = 0, -1, 0
    for at in range(len(packed)):
        key = packed[at] >> count_bits
        count = least + (packed[at] & (1 << count_bits) - 1) if count_bits else counts[at]
        is_new = key != previous
        size += is_new
        total = count + total * (not is_new)
        packed[np.uint64(size - 1)], sums[np.uint64(size - 1)], previous = key, total, key
    return size


def add_up(cells: list[KeyCounts]) -> KeyCounts:
    """Each key once, in order, with its total. Empties `cells`, to free their memory."""
    keys = np.concatenate([keys for keys, _ in cells], dtype=np.int64)
    counts = np.concatenate([counts for _, counts in cells], dtype=np.int64)
    cells.clear()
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
        order, count_bits = keys.argsort(), 0
        keys, counts = keys[order], counts[order]
    size = _add_runs(keys, count_bits, least, counts, counts)
    return keys[:size], counts[:size]


def combine_and_address(stream: Iterable[KeyCounts], splitters: Array, limit: int) -> Iterator[tuple[int, pa.Table]]:
    """Add up about `limit` cells at a time, and cut the sums into the partitions' ranges."""

    def addressed(held: list[KeyCounts]) -> Iterator[tuple[int, pa.Table]]:
        keys, counts = add_up(held)
        narrowest = np.min_scalar_type(min(-counts.max(initial=0) - 1, counts.min(initial=0)))
        table = pa.table({"key": keys, "count": counts.astype(narrowest)})
        bounds = [0, *np.searchsorted(keys, splitters), len(keys)]
        for partition, start in enumerate(bounds[:-1]):
            yield partition, table.slice(start, bounds[partition + 1] - start)

    held: list[KeyCounts] = []
    size = 0
    for cells in stream:
        held.append(cells)
        size += len(cells[0])
        if size >= limit:
            yield from addressed(held)
            size = 0
    if held:
        yield from addressed(held)


def totals(parcels: Iterable[pa.Table], limit: int) -> Iterator[KeyCounts]:
    """One partition's sums, in order, a million at a time."""
    held: list[KeyCounts] = []
    size = 0
    for parcel in parcels:
        keys, counts = columns(parcel, "key", "count")
        held.append((keys, counts))
        size += len(keys)
        if size >= limit:
            held = [add_up(held)]
            size = min(len(held[0][0]), limit // 2)
    if held:
        keys, counts = add_up(held)
        for start in range(0, len(keys), 1 << 20):
            yield keys[start : start + (1 << 20)], counts[start : start + (1 << 20)]
