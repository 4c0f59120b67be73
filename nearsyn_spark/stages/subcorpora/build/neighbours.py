"""Each subcorpus's own thesaurus, by the cosine of positive PMI. Its size is bounded, so that one task can make it."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from nearsyn_spark.numeric.arrays import Array, columns, place_in_run, run_starts, split_by, strongest, whole_runs
from nearsyn_spark.settings.sections import AssociationSettings
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.spark.parcels import Partition
from nearsyn_spark.stages.association.contexts import Marginals, attribute_keys
from nearsyn_spark.stages.association.measures import Cells, ppmi
from nearsyn_spark.stages.similarity.build.neighbours import Search
from nearsyn_spark.stages.similarity.kernel.kernel_measure import KernelMeasure
from nearsyn_spark.stages.similarity.kernel.search import nearest
from nearsyn_spark.stages.subcorpora import WORDS_WITH_NEIGHBOURS
from nearsyn_spark.stages.tables import BuiltTable

CONTEXTS_A_WORD = 1000  # the most frequent; with WORDS_WITH_NEIGHBOURS, a task's rows then take at most 160 MB


def find_neighbours_within(
    subcorpora: int,
    counts: BuiltTable,
    contexts: BuiltTable,
    attributes: BuiltTable,
    relations: Sequence[str],
    words: pa.Array,
    min_count: int,
    neighbours: int,
) -> Flow[pa.Table]:
    context_rows = contexts.scan(keep_order=True).pipe(lambda batches: whole_runs(batches, "key"))
    chosen_keys = context_rows.cluster.broadcast(_choose_keys(counts, words, min_count))
    spellings = context_rows.cluster.broadcast(words)

    def commonest_contexts(rows: pa.Table) -> Iterator[tuple[int, pa.Table]]:
        rows = rows.filter(np.isin(rows["key"].to_numpy(), chosen_keys.value))
        key, subcorpus, count = columns(rows, "key", "subcorpus", "count")
        starts = run_starts(key)
        word_totals = np.repeat(np.add.reduceat(count, starts), np.diff(starts, append=len(key)))
        entries = {
            "word_id": rows["word_id"],
            "attribute": attribute_keys(rows, relations).astype(np.int32),
            "count": count.astype(np.float32),
            "word_total": word_totals.astype(np.float32),
        }
        is_kept = strongest(key, count, CONTEXTS_A_WORD)
        return split_by(subcorpus[is_kept], pa.table(entries).filter(is_kept))

    def search(partition: Partition) -> Iterator[pa.Table]:
        entries: list[pa.Table] = []
        totals: list[pa.Table] = []
        for rows in partition.tables:
            (entries if "attribute" in rows.column_names else totals).append(rows)
        if not entries:
            return
        ids, matrix = _weigh(entries, pa.concat_tables(totals), relations)
        if len(ids) > 1:
            yield _list_nearest(partition.key, ids, matrix, spellings.value, neighbours)

    totals = attributes.scan().flat_map(lambda rows: split_by(rows["subcorpus"].to_numpy(), rows))
    return context_rows.flat_map(commonest_contexts).shuffle(max(subcorpora, 1), totals).flat_map(search)


def _choose_keys(counts: BuiltTable, words: pa.Array, min_count: int) -> Array:
    """Return the keys of each subcorpus's most frequent words that have a letter."""
    by_subcorpus = counts.scan(keep_order=True).pipe(lambda batches: whole_runs(batches, "subcorpus"))
    has_letter = pc.match_substring_regex(words, r"\pL").to_numpy(zero_copy_only=False)
    shared = by_subcorpus.cluster.broadcast(has_letter)

    def choose(rows: pa.Table) -> Array:
        rows = rows.filter((rows["count"].to_numpy() >= min_count) & shared.value[rows["word_id"].to_numpy()])
        subcorpus, word, count = columns(rows, "subcorpus", "word_id", "count")
        keys = subcorpus * len(shared.value) + word
        return keys[strongest(subcorpus, count, WORDS_WITH_NEIGHBOURS)]

    return np.concatenate([np.zeros(0, np.int32), *by_subcorpus.map(choose).collect()])


def _weigh(
    entries: Iterable[pa.Table], attributes: pa.Table, relations: Sequence[str]
) -> tuple[Array, sparse.csr_array]:
    """Return the ids of the words that have any positive PMI, and a row of it for each."""
    # In order, so that the sum of the smoothed counts does not depend on the order in which they arrived.
    attributes = attributes.take(attribute_keys(attributes, relations).argsort())
    marginals = Marginals(attributes, relations, AssociationSettings())
    pieces = []
    for rows in entries:
        word, attribute, count, word_total = columns(rows, "word_id", "attribute", "count", "word_total")
        place = marginals.keys.searchsorted(attribute).astype(np.int32)
        cells = Cells(
            O=count.astype(float),
            R=word_total.astype(float),
            C=marginals.counts[place],
            N=marginals.total,
            smoothed=marginals.smoothed[place],
            shift=marginals.shift,
        )
        weight = ppmi(cells)
        pieces.append((word[weight > 0], place[weight > 0], weight[weight > 0]))
    word, place, weight = map(np.concatenate, zip(*pieces, strict=True))
    ids = np.unique(word)
    row = ids.searchsorted(word).astype(np.int32)
    return ids, sparse.csr_array((weight, (row, place)), (len(ids), len(marginals.keys)))


def _list_nearest(subcorpus: int, ids: Array, matrix: sparse.csr_array, words: pa.Array, neighbours: int) -> pa.Table:
    cosine = Search.exact("cosine", neighbours).measure
    best = nearest(matrix, KernelMeasure(cosine.value, cosine.digest), neighbours, ids, overwrite=True)
    rows, neighbour_ids, similarities = best.flattened()
    lists = {
        "key": subcorpus * len(words) + ids[rows],
        "subcorpus": np.full(len(rows), subcorpus),
        "word": words.take(ids[rows]),
        "neighbour": words.take(neighbour_ids),
        "rank": place_in_run(rows) + 1,
        "similarity": similarities,
    }
    return pa.table(lists)
