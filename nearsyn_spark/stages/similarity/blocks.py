"""Blocks of words, as they travel between tasks, and as the matrix that one task searches.

Word w is in block w mod B. Ids go by frequency, so the blocks are alike. A block travels as tables of runs: a row has
a `word` and lists of some of its `attributes` and `weights`, which takes 12 bytes a weight.
"""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from nearsyn_spark.errors import UsageError
from nearsyn_spark.numeric.arrays import Array, check_indexes, columns, offsets_of, run_starts, split_by
from nearsyn_spark.numeric.jit import kernel

WEIGHTS_BETWEEN_RELEASES = 1 << 22  # They take about 50 MB.
INDEXES_AT_A_TIME = 1 << 20


def deal_into_blocks(entries: pa.Table, shape: tuple[int, int], blocks: int) -> Iterator[tuple[int, pa.Table]]:
    """Turn rows of `word`, `attribute` and `weight` into runs, and yield each block with its runs."""
    words, attributes, weights = columns(entries, "word", "attribute", "weight")
    try:
        check_indexes(words, shape[0])
        check_indexes(attributes, shape[1])
    except IndexError:
        raise UsageError("the associations name words or contexts that are not in this vocabulary") from None
    starts = run_starts(words)
    bounds = pa.array(np.append(starts, len(words)), pa.int32())
    runs = {
        "word": words[starts],
        "attributes": pa.ListArray.from_arrays(bounds, attributes),
        "weights": pa.ListArray.from_arrays(bounds, weights),
    }
    return split_by(words[starts] % blocks, pa.table(runs))


@kernel
def _copy_runs(
    rows: Array, lengths: Array, attributes: Array, weights: Array, next_free: Array, indices: Array, data: Array
) -> None:
    """Append each run to its row of a matrix. `next_free` has the place where each row now ends."""
    source = np.uint64(0)
    for run, row in enumerate(rows):
        for target in range(np.uint64(next_free[row]), np.uint64(next_free[row] + lengths[run])):
            indices[target] = attributes[source]
            data[target] = weights[source]
            source += np.uint64(1)
        next_free[row] += lengths[run]


def assemble_matrix(
    tables: list[pa.Table], ids: Array, shape: tuple[int, int], release_memory: Callable[[], None]
) -> sparse.csr_array:
    """Return a matrix with a row for each of `ids`. This empties `tables`, so that their memory can be released."""
    row_of_word = np.full(shape[0], -1, np.int32)
    row_of_word[ids] = np.arange(len(ids))

    def rows_and_lengths(runs: pa.Table) -> tuple[Array, Array]:
        rows = row_of_word[runs["word"].to_numpy()]
        check_indexes(rows, len(ids))
        return rows, np.array(pc.list_value_length(runs["weights"]))

    row_lengths = np.zeros(len(ids), np.int32)
    for rows, lengths in map(rows_and_lengths, tables):
        np.add.at(row_lengths, rows, lengths)
    offsets = offsets_of(row_lengths)
    next_free = offsets[:-1].copy()
    indices = np.empty(offsets[-1], np.int32)
    data = np.empty(offsets[-1])
    tables.reverse()
    copied = 0
    while tables:
        runs = tables.pop()
        attributes = pc.list_flatten(runs["attributes"]).to_numpy()
        weights = pc.list_flatten(runs["weights"]).to_numpy()
        _copy_runs(*rows_and_lengths(runs), attributes, weights, next_free, indices, data)
        copied += len(weights)
        if copied >= WEIGHTS_BETWEEN_RELEASES or not tables:
            release_memory()
            copied = 0
    # SciPy would widen the indices to match 64-bit offsets.
    narrow_offsets = offsets.astype(np.int32) if offsets[-1] <= np.iinfo(np.int32).max else offsets
    matrix = sparse.csr_array((data, indices, narrow_offsets), shape=(len(ids), shape[1]))
    matrix.sort_indices()  # So that exact sums are always taken in one order.
    return matrix


def drop_empty_columns(matrix: sparse.csr_array) -> tuple[sparse.csr_array, Array]:
    """Return the matrix with only the columns that have a weight, and their old numbers. The old matrix is spoilt."""
    ordered = np.sort(matrix.indices)
    present = ordered[run_starts(ordered)]
    for start in range(0, matrix.nnz, INDEXES_AT_A_TIME):
        indices = matrix.indices[start : start + INDEXES_AT_A_TIME]
        indices[:] = np.searchsorted(present, indices)
    return sparse.csr_array((matrix.data, matrix.indices, matrix.indptr), (matrix.shape[0], len(present))), present
