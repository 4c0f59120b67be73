"""Small operations on NumPy and Arrow arrays that several stages share."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

Array = npt.NDArray[Any]


def offsets_of(lengths: Array) -> Array:
    """Return where each run of these lengths begins, and then where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def run_starts(ordered: Array) -> Array:
    """Return where each run of equal values begins."""
    changes = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=changes[1:])
    return np.flatnonzero(changes)


def place_in_run(ordered: Array) -> Array:
    """Return 0 for the first of each run of equal values, 1 for the second, and so on."""
    starts = run_starts(ordered)
    return np.arange(len(ordered)) - np.repeat(starts, np.diff(starts, append=len(ordered)))


def ranges(starts: Array, lengths: Array) -> Array:
    """Return `arange(start, start + length)` for each pair, end to end."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def positions_in(values: pa.Array | pa.ChunkedArray, known: pa.Array | Sequence[str]) -> Array:
    """Return the position of each string in `known`, or -1."""
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    if pa.types.is_dictionary(values.type):
        return positions_in(values.dictionary, known)[values.indices.to_numpy()]
    known = known if isinstance(known, pa.Array) else pa.array(known, pa.string())
    return pc.index_in(values, value_set=known).fill_null(-1).to_numpy()


def take(values: Array, places: Array) -> Array:
    """Return `values[places]`, without the 64-bit copy of `places` that NumPy would make first."""
    return pc.take(values, places, boundscheck=False).to_numpy()


def dictionary_column(codes: Array, names: pa.Array | Sequence[str]) -> pa.DictionaryArray:
    """Return the strings `names[codes]`, without copying any."""
    names = names if isinstance(names, pa.Array) else pa.array(names, pa.string())
    return pa.DictionaryArray.from_arrays(codes.astype(np.int32, copy=False), names, safe=False)


def columns(table: pa.Table, *names: str) -> list[Array]:
    return [table[name].to_numpy() for name in names]


def matrix_of(lists: pa.ChunkedArray) -> Array:
    """Return a column of lists of one length as a matrix, with a row for each list."""
    values = lists.combine_chunks().flatten().to_numpy()
    return values.reshape(len(lists), -1 if len(lists) else 1)


def rebatch(tables: Iterable[pa.Table], rows: int) -> Iterator[pa.Table]:
    """Yield the same rows in fewer tables, each but the last of at least `rows`."""
    held: list[pa.Table] = []
    count = 0
    for table in tables:
        held.append(table)
        count += len(table)
        if count >= rows:
            yield pa.concat_tables(held)
            held = []
            count = 0
    if count:
        yield pa.concat_tables(held)


def split_by(partition: Array, table: pa.Table) -> Iterator[tuple[int, pa.Table]]:
    """Yield each partition with its rows, in their present order."""
    if np.any(partition[1:] < partition[:-1]):
        # NumPy sorts 16-bit keys by radix.
        order = np.argsort(partition.astype(np.min_scalar_type(partition.max())), kind="stable")
        partition = partition[order]
        table = table.take(order)
    starts = run_starts(partition)
    for start, length in zip(starts, np.diff(starts, append=len(partition)), strict=True):
        yield int(partition[start]), table.slice(start, length)


def whole_runs(tables: Iterable[pa.Table], key: str) -> Iterator[pa.Table]:
    """Yield the same rows, cut only where `key` changes."""
    held: list[pa.Table] = []
    for table in filter(len, tables):
        values = table[key].to_numpy()
        last_run = int(run_starts(values)[-1])
        if last_run > 0:
            yield pa.concat_tables([*held, table[:last_run]])
            held = []
        held.append(table[last_run:])
    if held:
        yield pa.concat_tables(held)


def strongest(groups: Array, weights: Array, limit: int) -> Array:
    """Return a mask of the `limit` greatest weights in each run of `groups`. Among equals the earlier wins."""
    keep = np.ones(len(groups), bool)
    bounds = np.append(run_starts(groups), len(groups))
    for run in np.flatnonzero(np.diff(bounds) > limit):
        span = slice(bounds[run], bounds[run + 1])
        threshold = np.partition(weights[span], -limit)[-limit]
        keep[span] = weights[span] > threshold
        tied = span.start + np.flatnonzero(weights[span] == threshold)
        room = limit - np.count_nonzero(keep[span])
        keep[tied[:room]] = True
    return keep


def fitting_cap(sizes: Array, budget: int, cap: int, least: int = 1) -> int:
    """Return `cap`, lowered by tenths until the capped sizes add up to no more than `budget`."""
    while cap > least and np.minimum(sizes, cap).sum() > budget:
        cap = cap * 9 // 10
    return cap


def check_indexes(indexes: Array, size: int) -> None:
    """Raise IndexError unless all are from 0 to below `size`. A kernel would write out of bounds instead."""
    if len(indexes) and not 0 <= indexes.min() <= indexes.max() < size:
        raise IndexError(f"indexes from {indexes.min()} to {indexes.max()} do not fit a size of {size}")
