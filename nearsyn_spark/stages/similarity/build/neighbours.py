"""The all-pairs search, as a block join.

Words are dealt into blocks, each pair of blocks is searched by one task, and only the top lists are shuffled.
Pairs of words never are.
"""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from nearsyn_spark.numeric.arrays import Array, columns, offsets_of, place_in_run, split_by
from nearsyn_spark.numeric.jit import kernel
from nearsyn_spark.numeric.plugins import Plugin, resolve
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.spark.flow import Flow, release_memory
from nearsyn_spark.spark.parcels import Partition
from nearsyn_spark.spark.sums import Amounts, Total
from nearsyn_spark.stages.similarity.build.weights import Weights
from nearsyn_spark.stages.similarity.kernel_measure import KernelMeasure, check_compiles
from nearsyn_spark.stages.similarity.measures import MEASURES, Measure
from nearsyn_spark.stages.similarity.neighbour_lists import Neighbours, insert_all
from nearsyn_spark.stages.similarity.search import HEURISTIC_DEPTH, nearest
from nearsyn_spark.store.scratch import Scratch

log = logging.getLogger("nearsyn")
MOST_SHUFFLED_BLOCKS = 2
BYTES_PER_WEIGHT = 24
BYTES_PER_NEIGHBOUR = 64
TABLES_BETWEEN_RELEASES = 256
# A block keeps its mean share of a word's neighbours, and this many standard deviations more.
SPARE_DEVIATIONS = 6


@dataclass(frozen=True)
class Search:
    """What to search for. Without `queries`, every word's neighbours are found."""

    measure: Plugin[Measure]
    neighbours: int
    queries: Sequence[int] | None = None
    heuristic: int = 0
    blocks: int = 0

    @staticmethod
    def exact(measure: str, neighbours: int) -> "Search":
        """By a built-in measure, whatever the thesaurus's settings are."""
        return Search(resolve("", measure, MEASURES), neighbours)


class MergedLists(NamedTuple):
    """The lists of one range of words, and the words whose lists may lack a neighbour."""

    range_number: int
    rows: pa.Table
    doubtful: Array


def spelling_order(words: pa.Array) -> Array:
    """Each word's place when the words are sorted."""
    return pc.rank(words).to_numpy().astype(np.int32) - 1


def block_count(cluster: Cluster, weights: int, words: int, depth: int) -> int:
    """Enough that two blocks fit a worker, and that the cores finish together."""
    for_memory = 2 * (weights * BYTES_PER_WEIGHT + words * depth * BYTES_PER_NEIGHBOUR) / cluster.worker_bytes
    for_cores = math.sqrt(2 * cluster.cores)
    blocks = max(min(math.ceil(for_memory), words), math.ceil(for_cores))
    return blocks + blocks % 2


def find_neighbours(weights: Weights, words: pa.Array, search: Search, scratch: Scratch | None) -> Flow[pa.Table]:
    """Rows of `word_id`, `neighbour_id`, `rank` and `similarity`, in the order of the words' spelling.

    A block holds only its share of a word's neighbours, so each gives a shorter list. The merge can tell if one was
    too short, and such words are searched again in full. That needs `scratch`, to keep the other lists meanwhile.
    """
    if not search.measure.is_built_in:
        check_compiles(search.measure.value, search.measure.name)
    if scratch is None or search.heuristic:
        return _search(weights, words, search, scratch, shallow=False).map(lambda lists: lists.rows)

    def set_aside(lists: MergedLists) -> tuple[int, str | None, Array]:
        return lists.range_number, scratch.write([lists.rows]), lists.doubtful

    first_pass = _search(weights, words, search, scratch, shallow=True).map(set_aside).collect()
    doubtful = [word for _, _, some in first_pass for word in some.tolist()]
    corrections = {}
    if doubtful:
        log.info("searching again for %d words, of whose neighbours one block holds more than its share", len(doubtful))
        second_pass = _search(weights, words, replace(search, queries=doubtful), scratch, shallow=False)
        corrections = {number: path for number, path, _ in second_pass.map(set_aside).collect()}
    spelling = weights.rows.cluster.broadcast(spelling_order(words))

    def read_back(task: tuple[str | None, Array, str | None]) -> Iterator[pa.Table]:
        path, replaced_words, correction = task
        for rows in scratch.read(path):
            if len(replaced_words):
                kept = rows.filter(np.isin(rows["word_id"].to_numpy(), replaced_words, invert=True))
                rows = pa.concat_tables([kept, *scratch.read(correction)])
                rows = rows.take(np.argsort(spelling.value[rows["word_id"].to_numpy()], kind="stable"))
            yield rows

    tasks = [[(path, some, corrections.get(number))] for number, path, some in first_pass]
    return Flow.of_tasks(weights.rows.cluster, tasks).flat_map(read_back)


def _search(
    weights: Weights, words: pa.Array, search: Search, scratch: Scratch | None, shallow: bool
) -> Flow[MergedLists]:
    cluster = weights.rows.cluster
    measure = search.measure
    wanted = search.neighbours
    heuristic = search.heuristic
    attributes = weights.attributes
    entries = weights.entries(measure.value.signed)
    totals = _table_totals(entries, weights, len(words)) if measure.value.needs_table_totals else None
    depth = wanted * HEURISTIC_DEPTH if heuristic else wanted
    blocks = search.blocks or block_count(cluster, weights.size, len(words), depth // 2 if shallow else depth)
    kept = _shallow_depth(wanted, blocks) if shallow else wanted
    # A block against itself is half the work, so those tasks come last and fill the gaps.
    block_pairs = [*combinations(range(blocks), 2), *((block, block) for block in range(blocks))]
    is_query = np.ones(len(words), bool) if search.queries is None else np.isin(np.arange(len(words)), search.queries)
    shared = cluster.broadcast((spelling_order(words), is_query, totals))
    ranges = cluster.partitions(len(words) * wanted, 4 * BYTES_PER_NEIGHBOUR)
    words_per_range = max(1, math.ceil(len(words) / ranges))

    def search_blocks(partition: Partition) -> Iterator[tuple[int, pa.Table]]:
        if not (tables := list(partition.tables)):
            return
        first, second = block_pairs[partition.key]
        spelling, is_query, totals = shared.value
        ids = np.flatnonzero(np.isin(np.arange(len(spelling)) % blocks, (first, second)))
        ids = ids[np.argsort(~is_query[ids], kind="stable")]
        best = nearest(
            _matrix(tables, ids, len(spelling), attributes),
            KernelMeasure(measure.value, measure.digest),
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
        ends_list = place_in_run(row) == kept - 1
        lists = pa.table({"word": word, "neighbour": neighbour, "score": score, "ends_list": ends_list})
        yield from split_by(word // words_per_range, lists)

    def merge(partition: Partition) -> MergedLists:
        first_word = partition.key * words_per_range
        best = Neighbours.empty(words_per_range, wanted)
        highest_cut = np.full(words_per_range, -np.inf)
        for lists in partition.tables:
            word, neighbour, score, ends_list = columns(lists, "word", "neighbour", "score", "ends_list")
            insert_all(best, word - first_word, neighbour, score)
            np.maximum.at(highest_cut, word[ends_list] - first_word, score[ends_list])
        # A list that was cut above the last neighbour kept may have hidden a better one.
        is_doubtful = np.isfinite(highest_cut) & ((best.sizes < wanted) | (highest_cut >= best.scores[:, -1]))
        doubtful = np.flatnonzero(is_doubtful & (kept < wanted))
        row, neighbour, score = best.flattened()
        ids = np.argsort(shared.value[0]).astype(np.int32)
        rows = {
            "word_id": ids[row + first_word],
            "neighbour_id": ids[neighbour],
            "rank": place_in_run(row) + 1,
            "similarity": score,
        }
        return MergedLists(partition.key, pa.table(rows), ids[doubtful + first_word])

    return _pair_blocks(entries, blocks, block_pairs, scratch).flat_map(search_blocks).shuffle(ranges).map(merge)


def _shallow_depth(neighbours: int, blocks: int) -> int:
    mean = neighbours / blocks
    return min(neighbours, math.ceil(mean + SPARE_DEVIATIONS * math.sqrt(mean * (1 - 1 / blocks))))


def _table_totals(entries: Flow[pa.Table], weights: Weights, words: int) -> tuple[Array, int]:
    """The sum of each attribute's weights, and the most attributes that a word has or may have."""

    def amounts(rows: pa.Table) -> list[Amounts]:
        word, attribute, weight = columns(rows, "word", "attribute", "weight")
        return [Amounts(attribute, weight), Amounts(word, 1)]

    # Extended precision, so that the rounded sums do not depend on how the rows were split.
    sums, lengths = entries.map(amounts).reduce(Total(weights.attributes, np.longdouble), Total(words, np.int64))
    return sums.astype(float), weights.attribute_cap or int(lengths.max(initial=1))


@kernel
def _place(words: Array, attributes: Array, weights: Array, next_free: Array, indices: Array, data: Array) -> None:
    for at, word in enumerate(words):
        indices[next_free[word]] = attributes[at]
        data[next_free[word]] = weights[at]
        next_free[word] += 1


def _matrix(tables: list[pa.Table], ids: Array, words: int, attributes: int) -> sparse.csr_array:
    """The rows of these words, in this order. It empties `tables`, so as never to hold a third copy."""
    lengths = np.zeros(words, np.int64)
    for entries in tables:
        np.add.at(lengths, entries["word"].to_numpy(), 1)
    offsets = offsets_of(lengths[ids])
    next_free = np.zeros(words, np.int64)
    next_free[ids] = offsets[:-1]
    indices = np.empty(offsets[-1], np.int32)
    data = np.empty(offsets[-1])
    tables.reverse()
    while tables:
        _place(*columns(tables.pop(), "word", "attribute", "weight"), next_free, indices, data)
        if len(tables) % TABLES_BETWEEN_RELEASES == 0:
            release_memory()
    matrix = sparse.csr_array((data, indices, offsets.astype(np.int32)), shape=(len(ids), attributes))
    matrix.sort_indices()  # So that exact sums are always taken in one order.
    return matrix


def _pair_blocks(
    entries: Flow[pa.Table], blocks: int, block_pairs: list[tuple[int, int]], scratch: Scratch | None
) -> Flow[Partition]:
    """A task for each pair of blocks, keyed by its place in `block_pairs`, with the entries of both.

    A shuffle holds a copy of each block for each of its pairs. Past a few blocks that would fill the disks, so
    each is written once and read by the tasks that need it.
    """
    by_block = entries.flat_map(lambda rows: split_by(rows["word"].to_numpy() % blocks, rows))

    def copies(keyed: tuple[int, pa.Table]) -> Iterable[tuple[int, pa.Table]]:
        block, rows = keyed
        return [(number, rows) for number, pair in enumerate(block_pairs) if block in pair]

    if scratch is None or blocks <= MOST_SHUFFLED_BLOCKS:
        return by_block.flat_map(copies).shuffle(len(block_pairs))

    paths = dict(by_block.shuffle(blocks).map(lambda block: (block.key, scratch.write(block.tables))).collect())

    def read_pair(number: int) -> Partition:
        return Partition(
            number, (rows for block in set(block_pairs[number]) for rows in scratch.read(paths.get(block)))
        )

    return Flow.of_tasks(entries.cluster, [[number] for number in range(len(block_pairs))]).map(read_pair)
