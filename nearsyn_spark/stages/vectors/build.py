"""The `vectors` stage. svd.py gives the mathematics.

The SVD is taken of the FITTED_WORDS most frequent words alone, so no task and no driver ever holds more rows than
that. The other words' vectors are then summed from their attributes, and written, on the workers.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from nearsyn_spark.language.stop_words import count_function_words
from nearsyn_spark.numeric.arrays import Array, columns, matrix_of, split_by, whole_runs
from nearsyn_spark.settings.sections import Context
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.spark.parcels import Partition
from nearsyn_spark.spark.sums import Amounts, Total
from nearsyn_spark.stages.association.tables import Associations
from nearsyn_spark.stages.counts.tables import Vocabulary
from nearsyn_spark.stages.nodes import Rows, setting, table
from nearsyn_spark.stages.similarity.build.weights import Weights
from nearsyn_spark.stages.vectors.classes import Classes, find_classes
from nearsyn_spark.stages.vectors.svd import AttributeVectors, multiply_both_ways, orthonormalise, unit_rows
from nearsyn_spark.store import layouts

FINE_CLASSES = 400
BROAD_CLASSES = 24
BROAD_DIMENSIONS = 48
PASSES = 2
SPARE_DIMENSIONS = 16  # Subspace iteration finds its last few directions poorly.

# None of these depends on the cluster, so that float32 sums are always taken in the same order.
FITTED_WORDS = 1 << 16  # A matrix with a row for each takes 38 MB, which is half of a task's weights.
WEIGHTS_PER_TASK = 6_000_000
ATTRIBUTE_VECTOR_FLOATS = 1 << 24  # 64 MB, which every worker holds


class _Fit(NamedTuple):
    vectors: Array  # of the fitted words
    attribute_vectors: AttributeVectors | None  # if there are other words


@table(layouts.VECTORS)
def vectors(
    associations: Associations,
    vocabulary: Vocabulary,
    hidden_contexts: list[int] | None,
    context: Context,
    dimensions: int = setting("vectors.dimensions"),
) -> Rows:
    """Hidden words have vectors, but no other word's vector shows what stood by them.

    So they are not counted as contexts. Where contexts do not tell distances apart, a word shares attributes with
    those next to it, so their own rows must not shape the dimensions either.
    """
    hidden = hidden_contexts or []
    passive_ids = hidden if context in ("bag", "directional") else []

    def read_entries(keep_order: bool) -> Flow[pa.Table]:
        return Weights.of(associations, keep_order).without_contexts(hidden).entries()

    fit = _fit(read_entries(keep_order=False), vocabulary.rows, dimensions, passive_ids)
    function_words = count_function_words(vocabulary.rows)
    fine, fine_names = find_classes(fit.vectors, FINE_CLASSES, function_words)
    broad, broad_names = find_classes(_shorten(fit.vectors), BROAD_CLASSES, function_words)
    fitted_rows = _to_rows(0, vocabulary.words[:FITTED_WORDS], fit.vectors, fine_names, broad_names)
    if fit.attribute_vectors is None:
        return fitted_rows
    return _fold_in(read_entries(keep_order=True), fit.attribute_vectors, fitted_rows, vocabulary.words, fine, broad)


def _shorten(vectors: Array) -> Array:
    """Broad classes are found in the strongest dimensions alone."""
    return unit_rows(vectors[:, :BROAD_DIMENSIONS])


def _list_column(matrix: Array) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])


def _to_rows(first_id: int, words: pa.Array, vectors: Array, fine: Array, broad: Array) -> pa.Table:
    ids = first_id + np.arange(len(words))
    return pa.table({"id": ids, "word": words, "vector": _list_column(vectors), "fine": fine, "broad": broad})


def _widen(matrix: Array, dimensions: int) -> Array:
    """Cut off the spare dimensions; or add zeros, if there were fewer words than dimensions."""
    result = np.zeros((len(matrix), dimensions), np.float32)
    result[:, : matrix.shape[1]] = matrix[:, :dimensions]
    return result


def _fit(entries: Flow[pa.Table], all_words: int, dimensions: int, passive_ids: list[int]) -> _Fit:
    """Deal A's columns to tasks, and iterate. Only Q, which has a row for each fitted word, passes the driver.

    Passive words get a vector, but have no effect on any other.
    """
    words = min(all_words, FITTED_WORDS)
    if words < all_words:
        entries = entries.map(lambda rows: rows.filter(rows["word"].to_numpy() < words))
    lengths, weights = _measure_rows(entries, words)
    groups = 2 * math.ceil((weights + 1) / WEIGHTS_PER_TASK / 2)  # An even number keeps two cores busy.

    def by_attribute(rows: pa.Table) -> Iterator[tuple[int, pa.Table]]:
        word, attribute, weight = columns(rows, "word", "attribute", "weight")
        scaled = pa.table({"word": word, "attribute": attribute, "weight": weight.astype(np.float32) / lengths[word]})
        return split_by(attribute % groups, scaled)

    basis = np.random.default_rng(0).standard_normal((words, min(words, dimensions + SPARE_DIMENSIONS)), np.float32)
    with entries.flat_map(by_attribute).shuffle(groups).kept() as column_groups:
        for _ in range(PASSES):
            last_basis = basis
            last_basis[[word for word in passive_ids if word < words]] = 0
            basis, transform = orthonormalise(_multiply(column_groups, groups, last_basis))
        attribute_vectors = None
        if words < all_words:
            projection = _widen(last_basis @ transform.astype(np.float32), dimensions)
            attribute_vectors = _find_attribute_vectors(column_groups, groups, projection)
    return _Fit(unit_rows(_widen(basis, dimensions)), attribute_vectors)


def _measure_rows(entries: Flow[pa.Table], words: int) -> tuple[Array, int]:
    """Return the length of each word's row, and the number of weights in all."""

    def amounts(rows: pa.Table) -> list[Amounts]:
        word, weight = columns(rows, "word", "weight")
        return [Amounts(word, weight**2), Amounts(np.zeros(1, int), len(rows))]

    squares, [weights] = entries.map(amounts).reduce(Total(words, np.float64), Total(1, np.int64))
    return np.sqrt(np.maximum(squares, np.finfo(float).tiny)).astype(np.float32), int(weights)


def _read_columns(group: Partition, groups: int, words: int) -> sparse.csr_array:
    """Return a group's columns of A as rows. Its row r is the attribute r · groups + the group's key."""
    in_order = sorted(group.tables, key=lambda rows: rows["word"][0].as_py())  # This spares SciPy sorting each row.
    word, attribute, weight = columns(pa.concat_tables(in_order), "word", "attribute", "weight")
    return sparse.csr_array((weight, (attribute // groups, word)), shape=(attribute.max() // groups + 1, words))


def _multiply(column_groups: Flow[Partition], groups: int, basis: Array) -> Array:
    """Return A·Aᵀ·Q. The groups' products are added on the workers, a range of words in each task."""
    shared_basis = column_groups.cluster.broadcast(basis)
    words, width = basis.shape

    def multiply_group(group: Partition) -> Iterator[tuple[int, pa.Table]]:
        product = multiply_both_ways(_read_columns(group, groups, words), shared_basis.value)
        ids = np.arange(words)
        by_word = pa.table({"group": np.full(words, group.key, np.int32), "word": ids, "row": _list_column(product)})
        return split_by(ids * groups // words, by_word)

    def add_groups(word_range: Partition) -> tuple[int, Array]:
        tables = sorted(word_range.tables, key=lambda rows: rows["group"][0].as_py())
        first = min(rows["word"][0].as_py() for rows in tables)
        last = max(rows["word"][-1].as_py() for rows in tables)
        total = np.zeros((last + 1 - first, width), np.float32)
        for rows in tables:
            total[rows["word"].to_numpy() - first] += matrix_of(rows["row"])
        return first, total

    result = np.zeros_like(basis)
    for first, rows in column_groups.flat_map(multiply_group).shuffle(groups).map(add_groups).collect():
        result[first : first + len(rows)] = rows
    shared_basis.unpersist()
    return result


def _find_attribute_vectors(column_groups: Flow[Partition], groups: int, projection: Array) -> AttributeVectors:
    """Return Aᵀ·`projection` for the attributes that the most fitted words have, as many from each group."""
    shared_projection = column_groups.cluster.broadcast(projection)
    words, dimensions = projection.shape
    attributes_a_group = max(ATTRIBUTE_VECTOR_FLOATS // dimensions // groups, 1)

    def project_group(group: Partition) -> AttributeVectors:
        transposed = _read_columns(group, groups, words)
        sizes = np.diff(transposed.indptr)
        commonest = np.argsort(-sizes, kind="stable")[: min(attributes_a_group, np.count_nonzero(sizes))]
        return AttributeVectors(commonest * groups + group.key, transposed[commonest] @ shared_projection.value)

    none = AttributeVectors(np.zeros(0, int), projection[:0])
    attributes, values = map(np.concatenate, zip(none, *column_groups.map(project_group).collect(), strict=True))
    shared_projection.unpersist()
    order = np.argsort(attributes)
    return AttributeVectors(attributes[order], values[order])


def _fold_in(
    entries: Flow[pa.Table],
    attribute_vectors: AttributeVectors,
    fitted_rows: pa.Table,
    words: pa.Array,
    fine: Classes,
    broad: Classes,
) -> Flow[pa.Table]:
    """Return the whole table, a task for each range of FITTED_WORDS ids. The first range is `fitted_rows`.

    A word's sum is taken where its weights are read, so each vector is shuffled once.
    """
    shared_vectors = entries.cluster.broadcast(attribute_vectors)
    dimensions = attribute_vectors.vectors.shape[1]
    range_size = len(fitted_rows)

    def sum_words(rows: pa.Table) -> Iterator[tuple[int, pa.Table]]:
        for key, in_range in split_by(rows["word"].to_numpy() // range_size, rows):
            if key > 0:
                ids, sums = shared_vectors.value.add_up(*columns(in_range, "word", "attribute", "weight"))
                yield key, pa.table({"id": ids, "sum": _list_column(sums)})

    def write_range(word_range: Partition) -> pa.Table:
        sums = np.zeros((range_size, dimensions), np.float32)
        first_id = word_range.key * range_size
        from_driver = []
        for rows in word_range.tables:
            if "sum" in rows.column_names:
                sums[rows["id"].to_numpy() - first_id] += matrix_of(rows["sum"])
            else:
                from_driver.append(rows)
        known = pa.concat_tables(from_driver).sort_by("id")
        if word_range.key == 0:
            return known
        vectors = unit_rows(sums[: len(known)])
        return _to_rows(first_id, known["word"], vectors, fine.classify(vectors), broad.classify(_shorten(vectors)))

    # The driver sends each range its words, so that one without any weights has its row too.
    spelled = pa.table({"id": np.arange(len(words)), "word": words})
    ranges = [fitted_rows] + [spelled.take(ids) for ids in _split_ids(range_size, len(words))]
    sent_words = Flow.of_tasks(entries.cluster, [list(enumerate(ranges))])
    summed = entries.pipe(lambda batches: whole_runs(batches, "word")).flat_map(sum_words)
    return summed.shuffle(len(ranges), sent_words).map(write_range)


def _split_ids(range_size: int, words: int) -> list[Array]:
    """Return the ids of each range but the first."""
    return [np.arange(start, min(start + range_size, words)) for start in range(range_size, words, range_size)]
