"""The `similar` stage: a block join. Words are dealt into blocks, each pair of blocks is searched by one task,
and only the top lists are shuffled. Pairs of words never are."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from nearsyn_spark.errors import ShallowSearch, UsageError
from nearsyn_spark.numeric.arrays import Array, columns, offsets_of, place_in_run, split_by, whole_runs
from nearsyn_spark.numeric.jit import kernel
from nearsyn_spark.numeric.plugins import Plugin, resolve
from nearsyn_spark.settings.sections import PatternSettings, SimilaritySettings
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.spark.flow import Flow, release_memory, task_number
from nearsyn_spark.stages.association.contexts import attribute_keys
from nearsyn_spark.stages.similarity import rerank
from nearsyn_spark.stages.similarity.finalists import Neighbours, insert_all
from nearsyn_spark.stages.similarity.measures import MEASURES, Measure
from nearsyn_spark.stages.similarity.scheme import Scheme, check_compiles
from nearsyn_spark.stages.similarity.search import HEURISTIC_DEPTH, nearest
from nearsyn_spark.store.scratch import Scratch

MOST_SHUFFLED_BLOCKS = 2
MAX_ATTRIBUTES = 100_000_000
BYTES_PER_WEIGHT = 24
BYTES_PER_NEIGHBOUR = 64


@dataclass(frozen=True)
class Vectors:
    """The `associations` table, and what is known of it without reading it."""

    rows: Flow[pa.Table]
    size: int
    relations: Sequence[str]
    context_ids: int
    attribute_cap: int = 0
    scratch: Scratch | None = None

    @property
    def attributes(self) -> int:
        return self.context_ids * len(self.relations)

    def without_contexts(self, ids: Sequence[int]) -> "Vectors":
        kept = np.isin(np.arange(self.context_ids), ids, invert=True)
        rows = self.rows.map(lambda rows: rows.filter(kept.take(rows["context_id"].to_numpy())))
        return replace(self, rows=rows) if ids else self

    def entries(self, signed: bool = True) -> Flow[pa.Table]:
        relations = self.relations
        if self.attributes >= MAX_ATTRIBUTES:
            raise UsageError(
                f"words × relations is {self.attributes:,}, past {MAX_ATTRIBUTES:,}: lower counts.vocabulary"
            )

        def convert(rows: pa.Table) -> pa.Table:
            keys, weights = attribute_keys(rows, relations).astype(np.int32), rows["weight"].to_numpy()
            entries = pa.table({"word": rows["word_id"], "attribute": keys, "weight": weights})
            usable = weights != 0 if signed else weights > 0
            return entries if usable.all() else entries.filter(usable)

        return self.rows.map(convert)


def spelling_order(words: pa.Array) -> Array:
    """Each word's place when the words are sorted."""
    return pc.rank(words).to_numpy().astype(np.int32) - 1


def block_count(cluster: Cluster, weights: int, words: int, k: int) -> int:
    """Enough that two blocks fit a worker, and that the cores finish together."""
    needed = 2 * (weights * BYTES_PER_WEIGHT + words * k * BYTES_PER_NEIGHBOUR) / cluster.worker_bytes
    blocks = max(min(math.ceil(needed), words), math.ceil(math.sqrt(2 * cluster.cores)))
    return blocks + blocks % 2


def _table_totals(entries: Flow[pa.Table], attributes: int, words: int, cap: int) -> tuple[Array, int]:
    def add(batches: Iterable[pa.Table]) -> Iterator[tuple[Array, Array, Array]]:
        # Extended precision, so that the rounded sums do not depend on how the rows were split.
        sums, lengths = np.zeros(attributes, np.longdouble), np.zeros(words, np.int64)
        for batch in batches:
            np.add.at(sums, batch["attribute"].to_numpy(), batch["weight"].to_numpy().astype(np.longdouble))
            lengths += np.bincount(batch["word"].to_numpy(), minlength=words)
        yield np.flatnonzero(sums), sums[sums != 0], lengths

    sums, lengths = np.zeros(attributes, np.longdouble), np.zeros(words, np.int64)
    for keys, own_sums, own_lengths in entries.pipe(add).collect():
        sums[keys] += own_sums
        lengths += own_lengths
    return sums.astype(float), cap or int(lengths.max(initial=1))


@kernel
def _place(words: Array, attributes: Array, weights: Array, free: Array, indices: Array, data: Array) -> None:
    for at, word in enumerate(words):
        indices[free[word]], data[free[word]] = attributes[at], weights[at]
        free[word] += 1


def _matrix(parcels: list[pa.Table], ids: Array, words: int, attributes: int) -> sparse.csr_array:
    """The rows of these words, in this order. Empties `parcels`, and never holds a third copy."""
    lengths = np.zeros(words, np.int64)
    for parcel in parcels:
        np.add.at(lengths, parcel["word"].to_numpy(), 1)
    offsets, free = offsets_of(lengths[ids]), np.zeros(words, np.int64)
    free[ids] = offsets[:-1]
    indices, data = np.empty(offsets[-1], np.int32), np.empty(offsets[-1])
    parcels.reverse()
    while parcels:
        _place(*columns(parcels.pop(), "word", "attribute", "weight"), free, indices, data)
        if len(parcels) % 256 == 0:
            release_memory()
    matrix = sparse.csr_array((data, indices, offsets.astype(np.int32)), shape=(len(ids), attributes))
    matrix.sort_indices()  # So that exact sums are always taken in one order.
    return matrix


def _paired(
    entries: Flow[pa.Table], blocks: int, pairs: list[tuple[int, int]], scratch: Scratch | None
) -> Flow[pa.Table]:
    """A task for each pair of blocks, with the entries of both.

    A shuffle holds a copy of each block for each of its pairs. Past a few blocks that would fill the disks, so
    each is written once and read by the tasks that need it.
    """
    by_block = entries.flat_map(lambda rows: split_by(rows["word"].to_numpy() % blocks, rows))
    if scratch is None or blocks <= MOST_SHUFFLED_BLOCKS:
        copies = by_block.flat_map(lambda own: ((task, own[1]) for task, pair in enumerate(pairs) if own[0] in pair))
        return copies.shuffle(len(pairs))
    paths = by_block.shuffle(blocks).pipe(lambda parcels: [scratch.write(parcels)]).collect()
    tasks = [[paths[block] for block in set(pair)] for pair in pairs]
    return Flow.of_tasks(entries.cluster, tasks).flat_map(scratch.read)


def neighbours(
    vectors: Vectors,
    words: pa.Array,
    measure: Plugin[Measure],
    k: int,
    settings: SimilaritySettings,
    queries: Sequence[int] | None,
    shallow: bool = False,
) -> Flow[pa.Table]:
    """Columns `word_id`, `neighbour_id`, `rank` and `similarity`, in the order of the words' spelling.

    A block holds only its share of a word's neighbours, so with `shallow` each gives a shorter list. If one
    was too short, which the merge can tell, the flow raises ShallowSearch.
    """
    cluster, attributes, heuristic = vectors.rows.cluster, vectors.attributes, settings.heuristic
    if not measure.is_built_in:
        check_compiles(measure.value, settings.measure)
    entries, totals = vectors.entries(measure.value.signed), None
    if measure.value.needs_table_totals:
        totals = _table_totals(entries, attributes, len(words), vectors.attribute_cap)
    depth = k * (HEURISTIC_DEPTH if heuristic else 1)
    blocks = settings.blocks or block_count(cluster, vectors.size, len(words), depth // 2 if shallow else depth)
    share = k / blocks
    kept = min(k, math.ceil(share + 6 * math.sqrt(share * (1 - 1 / blocks)))) if shallow and not heuristic else k
    # A block against itself is half the work, so those tasks come last and fill the gaps.
    pairs = [*combinations(range(blocks), 2), *((block, block) for block in range(blocks))]
    is_query = np.ones(len(words), bool) if queries is None else np.isin(np.arange(len(words)), queries)
    shared = cluster.broadcast((spelling_order(words), is_query, totals))
    outputs = cluster.partitions(len(words) * k, 4 * BYTES_PER_NEIGHBOUR)
    words_an_output = max(1, math.ceil(len(words) / outputs))

    def search(parcels: Iterable[pa.Table]) -> Iterator[tuple[int, pa.Table]]:
        if not (held := list(parcels)):
            return
        (first, second), (spelling, is_query, totals) = pairs[task_number()], shared.value
        ids = np.flatnonzero(np.isin(np.arange(len(spelling)) % blocks, (first, second)))
        ids = ids[np.argsort(~is_query[ids], kind="stable")]
        best = nearest(
            _matrix(held, ids, len(spelling), attributes),
            Scheme(measure.value, measure.digest),
            kept,
            spelling[ids],
            in_second_block=None if first == second else ids % blocks == second,
            queries=int(is_query[ids].sum()),
            table_totals=totals,
            heuristic=heuristic,
            overwrite=True,
        )
        row, neighbour, score = best.flattened()
        word = spelling[ids][row]
        yield from split_by(
            word // words_an_output,
            pa.table(
                {"word": word, "neighbour": neighbour, "score": score, "ends_list": place_in_run(row) == kept - 1}
            ),
        )

    def merge(parcels: Iterable[pa.Table]) -> Iterator[pa.Table]:
        best, base = Neighbours.empty(words_an_output, k), task_number() * words_an_output
        best_cut = np.full(words_an_output, -np.inf)
        for parcel in parcels:
            word, neighbour, score, ends_list = columns(parcel, "word", "neighbour", "score", "ends_list")
            insert_all(best, word - base, neighbour, score)
            np.maximum.at(best_cut, word[ends_list] - base, score[ends_list])
        if kept < k and np.any(np.isfinite(best_cut) & ((best.sizes < k) | (best_cut >= best.scores[:, -1]))):
            raise ShallowSearch("one block holds more than its share of a word's neighbours")
        row, neighbour, score = best.flattened()
        ids = np.argsort(shared.value[0]).astype(np.int32)
        yield pa.table(
            {
                "word_id": ids[row + base],
                "neighbour_id": ids[neighbour],
                "rank": place_in_run(row) + 1,
                "similarity": score,
            }
        )

    return _paired(entries, blocks, pairs, vectors.scratch).pipe(search).shuffle(outputs).pipe(merge)


def exact_neighbours(vectors: Vectors, words: pa.Array, measure: str, k: int, shallow: bool = False) -> Flow[pa.Table]:
    """By a built-in measure, whatever the thesaurus's settings are."""
    return neighbours(vectors, words, resolve("", measure, MEASURES), k, SimilaritySettings(), None, shallow)


def hubness(lists: Flow[pa.Table], words: int) -> Array:
    """Each word's mean similarity to its nearest words. `lists` is in order within each task."""
    result = np.zeros(words)
    for word, mean in (
        lists.pipe(lambda batches: whole_runs(batches, "word_id")).map(rerank.mean_similarities).collect()
    ):
        result[word] = mean
    return result


def reranked(
    candidates: Flow[pa.Table],
    lexicon: rerank.Lexicon,
    patterns: Callable[[], Iterable[pa.Table]],
    groups: PatternSettings,
    k: int,
) -> Flow[pa.Table]:
    shared = candidates.cluster.broadcast(lexicon)
    whole_lists = candidates.pipe(lambda batches: whole_runs(batches, "word_id"))
    return whole_lists.map(lambda rows: rerank.reranked(rows, shared.value, patterns(), groups, k))


def spelled(lists: Flow[pa.Table], words: pa.Array) -> Flow[pa.Table]:
    shared = lists.cluster.broadcast(words)

    def spell(rows: pa.Table) -> pa.Table:
        for name in ("word", "neighbour"):
            rows = rows.append_column(name, shared.value.take(rows[f"{name}_id"]))
        return (
            rows if "antonym" in rows.column_names else rows.append_column("antonym", pa.nulls(len(rows), pa.bool_()))
        )

    return lists.map(spell)
