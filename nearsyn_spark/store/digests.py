"""A digest of a table's rows that does not depend on their order, or on how they are cut into files.

    digest = Σ mix(Σ hash(value) × its column's multiplier) over the rows, modulo 2⁶⁴

It tells equal tables from different ones. It is no defence against someone who wants two tables to collide.
"""

import zlib
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import Array

MODULUS = 1 << 64
GOLDEN = 0x9E3779B97F4A7C15  # 2⁶⁴ over the golden ratio. It is odd, so multiplying by its powers loses nothing.
MIXER = np.uint64(0xBF58476D1CE4E5B9)  # SplitMix64's first multiplier.
NULL = np.uint64(0x94D049BB133111EB)  # Any value that is unlikely as data would do.
ROWS_AT_ONCE = 1 << 15  # Their hashes stay in the processor's cache.


def digest_rows(rows: pa.Table) -> int:
    batches = rows.to_batches(ROWS_AT_ONCE)
    return add_digests(int(_hash_rows(batch.columns).sum()) for batch in batches)


def add_digests(digests: Iterable[int]) -> int:
    """Return the digest of several sets of rows together."""
    return sum(digests) % MODULUS


def _mix(hashes: Array) -> Array:
    """Scramble in place, so that a sum of hashes changes when two rows swap a value."""
    hashes ^= hashes >> np.uint64(32)
    hashes *= MIXER
    hashes ^= hashes >> np.uint64(29)
    return hashes


def _hash_rows(columns: Sequence[pa.Array]) -> Array:
    hashes = np.full(len(columns[0]), NULL)
    for number, column in enumerate(columns, 1):
        multiplier = np.uint64(pow(GOLDEN, number, MODULUS))
        hashes += np.multiply(_hash_values(column), multiplier, dtype=np.uint64, casting="unsafe")
    return _mix(hashes)


def _hash_values(values: pa.Array) -> Array:
    """Return an integer for each value. A number stands for itself, by its bits."""
    if values.null_count:
        hashes = np.full(len(values), NULL)
        hashes[values.is_valid().to_numpy(zero_copy_only=False)] = _hash_values(values.drop_null())
        return hashes
    if pa.types.is_string(values.type):
        values = values.dictionary_encode()
    if pa.types.is_dictionary(values.type):
        strings = values.dictionary.cast(pa.binary()).to_pylist()
        return np.fromiter(map(zlib.crc32, strings), np.uint64, len(strings)).take(values.indices.to_numpy())
    if pa.types.is_list(values.type):
        return _hash_lists(values)
    if pa.types.is_struct(values.type):
        return _hash_rows(values.flatten())
    numbers = values.to_numpy(zero_copy_only=False)
    return numbers.view(f"u{numbers.itemsize}")


def _hash_lists(lists: pa.ListArray) -> Array:
    """Hash each item together with its place in its list, and add up each list's."""
    offsets = lists.offsets.to_numpy() - lists.offsets[0].as_py()
    places = np.arange(offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets))
    running_sums = np.zeros(len(places) + 1, np.uint64)
    np.cumsum(_hash_rows([pa.array(places), lists.flatten()]), out=running_sums[1:])
    return np.diff(running_sums[offsets])
