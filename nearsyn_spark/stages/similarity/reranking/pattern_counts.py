"""How often two lemmas fill the patterns, as the reranker reads it."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import kernel

# Counts are taken per this many occurrences of the words, so that a larger corpus weighs the same.
TYPICAL_COUNT = 3000


class LemmaPatterns(NamedTuple):
    """Each matrix counts two lemmas in either order, and has the rows of the lemmas that are being reranked."""

    glossed: sparse.csr_array
    opposed: sparse.csr_array


def frequency_of_pairs(pair_counts: Array, first_counts: Array, second_counts: Array) -> Array:
    """frequency = ln(1 + count), where the count of two frequent words is scaled down to TYPICAL_COUNT"""
    return np.log1p(pair_counts * TYPICAL_COUNT / np.maximum(np.sqrt(first_counts * second_counts), TYPICAL_COUNT))


def read_frequencies(pair_counts: sparse.csr_array, counts: Array, lemmas: Array, others: Array) -> Array:
    """Give `frequency_of_pairs` for these pairs of lemmas, of which most have no count."""
    frequencies = read_cells(pair_counts, lemmas, others)
    seen = np.flatnonzero(frequencies)
    frequencies[seen] = frequency_of_pairs(frequencies[seen], counts[lemmas[seen]], counts[others[seen]])
    return frequencies


def read_cells(matrix: sparse.csr_array, rows: Array, columns: Array) -> Array:
    """Return matrix[rows, columns]. Equal rows should come together: each is spread out, rather than searched."""
    offsets = matrix.indptr.astype(np.int32, copy=False)
    indexes = matrix.indices.astype(np.int32, copy=False)
    return _read_by_row(offsets, indexes, matrix.data, matrix.shape[1], rows, columns)


@kernel
def _read_by_row(offsets: Array, indexes: Array, values: Array, width: int, rows: Array, columns: Array) -> Array:
    cells = np.empty(len(rows))
    spread = np.zeros(width, np.float32)
    for pair in range(len(rows)):
        row = rows[pair]
        if pair == 0 or row != rows[pair - 1]:
            for at in range(offsets[row], offsets[row + 1]):
                spread[indexes[at]] = values[at]
        cells[pair] = spread[columns[pair]]
        if pair + 1 == len(rows) or row != rows[pair + 1]:
            for at in range(offsets[row], offsets[row + 1]):
                spread[indexes[at]] = 0
    return cells
