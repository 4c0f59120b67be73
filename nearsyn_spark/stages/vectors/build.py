"""The `vectors` stage: a truncated SVD of the associations, by subspace iteration.

A is the matrix of associations with rows of unit length. Each task holds some of A's columns, and gives its
share of A·Aᵀ·Q; only Q, which has a row a word, passes through the driver.
"""

import math
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from scipy import linalg, sparse

from nearsyn_spark.language.stop_words import count_function_words
from nearsyn_spark.numeric.arrays import Array, columns, matrix_of, split_by
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.spark.parcels import Partition
from nearsyn_spark.spark.sums import Amounts, Total
from nearsyn_spark.stages.association.tables import Associations
from nearsyn_spark.stages.counts.tables import Vocabulary
from nearsyn_spark.stages.nodes import setting, table
from nearsyn_spark.stages.similarity.build.weights import Weights
from nearsyn_spark.stages.vectors.classes import word_classes
from nearsyn_spark.store import layouts

FINE_CLASSES = 400
BROAD_CLASSES = 24
BROAD_DIMENSIONS = 48
PASSES = 2
SPARE_DIMENSIONS = 16
# This is fixed, and not fitted to the cluster, so that float32 sums are always taken in the same order.
WEIGHTS_PER_TASK = 6_000_000
COLUMNS_AT_A_TIME = 1 << 14
# A direction with less than this share of the greatest squared singular value is rounding noise.
NOISE = 1e-12


@table(layouts.VECTORS)
def vectors(
    associations: Associations,
    vocabulary: Vocabulary,
    hidden_contexts: list[int] | None,
    dimensions: int = setting("vectors.dimensions"),
) -> pa.Table:
    """Hidden words have vectors, but are not counted as other words' contexts."""
    weights = Weights.of(associations).without_contexts(hidden_contexts or [])
    values = _word_vectors(weights, vocabulary.rows, dimensions)
    function_words = count_function_words(vocabulary.rows)
    return pa.table(
        {
            "id": np.arange(vocabulary.rows),
            "word": vocabulary.words,
            "vector": pa.FixedSizeListArray.from_arrays(values.ravel(), dimensions),
            "fine": word_classes(values, FINE_CLASSES, function_words),
            "broad": word_classes(_unit_rows(values[:, :BROAD_DIMENSIONS]), BROAD_CLASSES, function_words),
        }
    )


def _unit_rows(matrix: Array) -> Array:
    """A row of zeros stays so."""
    return matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-20)


def _word_vectors(weights: Weights, words: int, dimensions: int) -> Array:
    entries = weights.entries()
    groups = 2 * math.ceil((weights.size + 1) / WEIGHTS_PER_TASK / 2)
    lengths = _row_lengths(entries, words)

    def by_attribute(rows: pa.Table) -> Iterator[tuple[int, pa.Table]]:
        word, attribute, weight = columns(rows, "word", "attribute", "weight")
        scaled = pa.table({"word": word, "attribute": attribute, "weight": weight.astype(np.float32) / lengths[word]})
        return split_by(attribute % groups, scaled)

    basis = np.random.default_rng(0).standard_normal((words, min(words, dimensions + SPARE_DIMENSIONS)), np.float32)
    with entries.flat_map(by_attribute).shuffle(groups).kept() as by_columns:
        for _ in range(PASSES):
            basis = _orthonormal(_multiply(by_columns, groups, basis))
    result = np.zeros((words, dimensions), np.float32)
    result[:, : basis.shape[1]] = basis[:, :dimensions]
    return _unit_rows(result)


def _row_lengths(entries: Flow[pa.Table], words: int) -> Array:
    squares = entries.map(lambda rows: [Amounts(rows["word"].to_numpy(), rows["weight"].to_numpy() ** 2)])
    [sums] = squares.reduce(Total(words, np.float64))
    return np.sqrt(np.maximum(sums, np.finfo(float).tiny)).astype(np.float32)


def _multiply(by_columns: Flow[Partition], groups: int, basis: Array) -> Array:
    """A·Aᵀ·Q."""
    shared_basis = by_columns.cluster.broadcast(basis)
    words, width = basis.shape

    def partial_product(group: Partition) -> Iterator[tuple[int, pa.Table]]:
        product = _product(pa.concat_tables(group.tables), groups, shared_basis.value)
        rows = pa.FixedSizeListArray.from_arrays(product.ravel(), width)
        by_word = pa.table({"group": np.full(words, group.key, np.int32), "word": np.arange(words), "row": rows})
        return split_by(np.arange(words) * groups // words, by_word)

    def add(word_range: Partition) -> tuple[int, Array]:
        tables = sorted(word_range.tables, key=lambda rows: rows["group"][0].as_py())
        first = min(rows["word"][0].as_py() for rows in tables)
        last = max(rows["word"][-1].as_py() for rows in tables)
        total = np.zeros((last + 1 - first, width), np.float32)
        for rows in tables:
            total[rows["word"].to_numpy() - first] += matrix_of(rows["row"])
        return first, total

    result = np.zeros_like(basis)
    for first, rows in by_columns.flat_map(partial_product).shuffle(groups).map(add).collect():
        result[first : first + len(rows)] = rows
    shared_basis.unpersist()
    return result


def _product(entries: pa.Table, groups: int, basis: Array) -> Array:
    word, attribute, weight = columns(entries, "word", "attribute", "weight")
    shape = attribute.max() // groups + 1, len(basis)
    transposed = sparse.csr_array((weight, (attribute // groups, word)), shape=shape)
    total = np.zeros_like(basis)
    for start in range(0, transposed.shape[0], COLUMNS_AT_A_TIME):
        some_columns = transposed[start : start + COLUMNS_AT_A_TIME]
        total += some_columns.T @ (some_columns @ basis)
    return total


def _orthonormal(product: Array) -> Array:
    """The left singular vectors, strongest first, each with a fixed sign. Those of noise are zeroed."""
    wide = product.astype(float)
    squares, directions = linalg.eigh(wide.T @ wide) if product.size else (np.zeros(0), np.zeros((0, 0)))
    is_real = squares > NOISE * squares.max(initial=0)
    basis = wide @ (directions * is_real / np.sqrt(np.where(is_real, squares, 1)))[:, ::-1]
    return (basis * np.where((basis**3).sum(axis=0) < 0, -1, 1)).astype(np.float32)
