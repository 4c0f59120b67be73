"""The `vectors` stage: a truncated SVD of the associations, by subspace iteration.

A is the matrix of associations with rows of unit length. Each task holds some of A's columns, and gives its
share of A·Aᵀ·Q; only Q, which has a row a word, passes through the driver.
"""

import math
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
from scipy import linalg, sparse

from nearsyn_spark.language.stop_words import count_function_words
from nearsyn_spark.numeric.arrays import Array, columns, split_by
from nearsyn_spark.spark.flow import Flow, task_number
from nearsyn_spark.stages.similarity.stage import Vectors
from nearsyn_spark.stages.vectors.classes import word_classes

FINE_CLASSES, BROAD_CLASSES, BROAD_DIMENSIONS = 400, 24, 48
PASSES = 2
SPARE_DIMENSIONS = 16
# Fixed, not fitted to the cluster, so that float32 sums are always taken in the same order.
WEIGHTS_A_TASK = 6_000_000
COLUMNS_AT_A_TIME = 1 << 14


def _lengths(entries: Flow[pa.Table], words: int) -> Array:
    def squares(rows: pa.Table) -> Array:
        word, weight = columns(rows, "word", "weight")
        return np.bincount(word, weight**2, words)

    total = sum(entries.pipe(lambda batches: [sum(map(squares, batches), np.zeros(words))]).collect(), np.zeros(words))
    return np.sqrt(np.maximum(total, np.finfo(float).tiny)).astype(np.float32)


def _product(parcels: list[pa.Table], groups: int, basis: Array) -> Array:
    word, attribute, weight = columns(pa.concat_tables(parcels), "word", "attribute", "weight")
    transposed = sparse.csr_array(
        (weight, (attribute // groups, word)), shape=(attribute.max() // groups + 1, len(basis))
    )
    total = np.zeros_like(basis)
    for start in range(0, transposed.shape[0], COLUMNS_AT_A_TIME):
        some = transposed[start : start + COLUMNS_AT_A_TIME]
        total += some.T @ (some @ basis)
    return total


def word_vectors(vectors: Vectors, words: int, dimensions: int) -> Array:
    """A vector of unit length for each word; zeros for a word with no attributes."""
    entries = vectors.entries()
    groups = 2 * math.ceil((vectors.size + 1) / WEIGHTS_A_TASK / 2)
    lengths = _lengths(entries, words)

    def by_attribute(rows: pa.Table) -> Iterator[tuple[int, pa.Table]]:
        word, attribute, weight = columns(rows, "word", "attribute", "weight")
        scaled = pa.table({"word": word, "attribute": attribute, "weight": weight.astype(np.float32) / lengths[word]})
        return split_by(attribute % groups, scaled)

    basis = np.random.default_rng(0).standard_normal((words, min(words, dimensions + SPARE_DIMENSIONS)), np.float32)
    with entries.flat_map(by_attribute).shuffle(groups).kept() as by_columns:
        for _ in range(PASSES):
            basis = _orthonormal(_multiplied(by_columns, groups, basis))
    result = np.zeros((words, dimensions), np.float32)
    result[:, : basis.shape[1]] = basis[:, :dimensions]
    return result / np.maximum(np.linalg.norm(result, axis=1, keepdims=True), 1e-20)


def vector_table(vectors: Vectors, vocabulary: pa.Table, dimensions: int) -> pa.Table:
    values = word_vectors(vectors, len(vocabulary), dimensions)
    alone, strongest = count_function_words(len(values)), values[:, :BROAD_DIMENSIONS]
    return pa.table(
        {
            "id": vocabulary["id"],
            "word": vocabulary["word"],
            "vector": pa.FixedSizeListArray.from_arrays(values.ravel(), dimensions),
            "fine": word_classes(values, FINE_CLASSES, alone),
            "broad": word_classes(
                strongest / np.maximum(np.linalg.norm(strongest, axis=1, keepdims=True), 1e-20), BROAD_CLASSES, alone
            ),
        }
    )


def _multiplied(by_columns: Flow[pa.Table], groups: int, basis: Array) -> Array:
    shared, words = by_columns.cluster.broadcast(basis), len(basis)

    def shares(parcels: Iterable[pa.Table]) -> Iterator[tuple[int, pa.Table]]:
        if held := list(parcels):
            product = _product(held, groups, shared.value)
            rows = pa.FixedSizeListArray.from_arrays(product.ravel(), product.shape[1])
            table = pa.table({"group": np.full(words, task_number(), np.int32), "word": np.arange(words), "row": rows})
            yield from split_by(np.arange(words) * groups // words, table)

    def add(parcels: Iterable[pa.Table]) -> Iterator[tuple[int, Array]]:
        if held := sorted(parcels, key=lambda rows: rows["group"][0].as_py()):
            first = min(rows["word"][0].as_py() for rows in held)
            last = max(rows["word"][-1].as_py() for rows in held)
            total = np.zeros((last + 1 - first, shared.value.shape[1]), np.float32)
            for rows in held:
                total[rows["word"].to_numpy() - first] += (
                    rows["row"].chunk(0).flatten().to_numpy().reshape(len(rows), -1)
                )
            yield first, total

    result = np.zeros_like(basis)
    for first, rows in by_columns.pipe(shares).shuffle(groups).pipe(add).collect():
        result[first : first + len(rows)] = rows
    shared.unpersist()
    return result


def _orthonormal(product: Array) -> Array:
    """The left singular vectors, strongest first, each with a fixed sign. Those of noise are zeroed."""
    wide = product.astype(float)
    squares, directions = linalg.eigh(wide.T @ wide) if product.size else (np.zeros(0), np.zeros((0, 0)))
    real = squares > 1e-12 * squares.max(initial=0)
    basis = wide @ (directions * real / np.sqrt(np.where(real, squares, 1)))[:, ::-1]
    return (basis * np.where((basis**3).sum(axis=0) < 0, -1, 1)).astype(np.float32)
