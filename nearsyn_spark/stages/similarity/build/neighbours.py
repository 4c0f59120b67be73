"""The all-pairs search, as a block join.

Words are dealt into blocks, each pair of blocks is searched by one task, and only the top lists are shuffled.
Pairs of words never are. Within the join, a word's label is its position in alphabetical order.
"""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.numeric.arrays import Array, columns, place_in_run, split_by
from nearsyn_spark.numeric.plugins import Plugin, resolve
from nearsyn_spark.spark.flow import Flow, release_memory
from nearsyn_spark.spark.parcels import Partition
from nearsyn_spark.stages.similarity import plan
from nearsyn_spark.stages.similarity.blocks import assemble_matrix, deal_into_blocks, drop_empty_columns
from nearsyn_spark.stages.similarity.build.weights import Weights
from nearsyn_spark.stages.similarity.kernel.kernel_measure import KernelMeasure, check_compiles
from nearsyn_spark.stages.similarity.kernel.neighbour_lists import merge_lists
from nearsyn_spark.stages.similarity.kernel.search import nearest
from nearsyn_spark.stages.similarity.measures import MEASURES, Measure
from nearsyn_spark.store.scratch import Scratch

log = logging.getLogger("nearsyn")
FEW_BLOCKS = 2  # Up to this many, the files of all their pieces cost less than a shuffle that joins the pieces.
BYTES_PER_MERGED_NEIGHBOUR = 256  # The stages after the merge take a range at a time too, and need this much.


@dataclass(frozen=True)
class Search:
    """What to search for. Without `queries`, every word's neighbours are found."""

    measure: Plugin[Measure]
    neighbours: int
    queries: Sequence[int] | None = None
    blocks: int = 0

    @staticmethod
    def exact(measure: str, neighbours: int) -> "Search":
        """Search by a built-in measure, whatever the thesaurus's settings are."""
        return Search(resolve("", measure, MEASURES), neighbours)


class MergedLists(NamedTuple):
    """The lists of one alphabetical range of words, and the ids of the words whose lists may lack a neighbour."""

    range_number: int
    rows: pa.Table
    doubtful: Array


def alphabetical_ranks(words: pa.Array) -> Array:
    """Return each word's position, from 0, when the words are sorted."""
    return pc.rank(words).to_numpy().astype(np.int32) - 1


def find_neighbours(weights: Weights, words: pa.Array, search: Search, scratch: Scratch | None) -> Flow[pa.Table]:
    """Return rows of `word_id`, `neighbour_id`, `rank` and `similarity`, with the words in alphabetical order.

    A block holds only a fraction of a word's neighbours, so each gives a shorter list. The merge can tell if one was
    too short, and such words are searched again in full. That needs `scratch`, to keep the other lists meanwhile.
    """
    if not search.measure.is_built_in:
        check_compiles(search.measure.value, search.measure.name)
    join = BlockJoin(weights, words, search, scratch)
    queries = np.arange(len(words)) if search.queries is None else np.unique(np.array(search.queries, int))
    if scratch is None or join.shortened_depth(queries) == search.neighbours:
        return join.run(queries, shortens_lists=False).map(lambda lists: lists.rows)

    def set_aside(lists: MergedLists) -> tuple[int, str | None, Array]:
        return lists.range_number, scratch.write([lists.rows]), lists.doubtful

    first_pass = join.run(queries, shortens_lists=True).map(set_aside).collect()
    doubtful = np.array([id for _, _, ids in first_pass for id in ids.tolist()], int)
    corrections = {}
    if len(doubtful):
        log.info("searching again for %d of %d words, whose neighbours crowd one block", len(doubtful), len(queries))
        second_pass = join.run(doubtful, shortens_lists=False).map(set_aside).collect()
        corrections = {range_number: path for range_number, path, _ in second_pass}
    labels = join.labels

    def read_back(task: tuple[str | None, Array, str | None]) -> Iterable[pa.Table]:
        path, replaced_ids, correction_path = task
        if not len(replaced_ids):
            return scratch.read(path)
        rows = pa.concat_tables(scratch.read(path))
        rows = rows.filter(np.isin(rows["word_id"].to_numpy(), replaced_ids, invert=True))
        rows = pa.concat_tables([rows, *scratch.read(correction_path)])
        return [rows.take(np.argsort(labels.value[rows["word_id"].to_numpy()], kind="stable"))]

    tasks = [[(path, ids, corrections.get(range_number))] for range_number, path, ids in first_pass]
    return Flow.of_tasks(join.cluster, tasks).flat_map(read_back)


class BlockJoin:
    """What the passes of one search have in common. It stays on the driver, so no task's function may refer to it."""

    def __init__(self, weights: Weights, words: pa.Array, search: Search, scratch: Scratch | None) -> None:
        self.cluster = weights.rows.cluster
        self.weights = weights
        self.search = search
        self.scratch = scratch
        self.shape = len(words), weights.attributes
        self.labels = self.cluster.broadcast(alphabetical_ranks(words))
        measure = search.measure.value
        totals = weights.table_totals(len(words), measure.signed) if measure.needs_table_totals else None
        self.table_totals = self.cluster.broadcast(totals)

    def _size(self, queries: Array) -> plan.Size:
        words, attributes = self.shape
        return plan.Size(words, len(queries), attributes, self.weights.size, self.search.neighbours)

    def _count_blocks(self, queries: Array, shortens_lists: bool) -> int:
        size = self._size(queries)
        return self.search.blocks or plan.count_blocks(
            size, self.cluster.worker_bytes, self.cluster.cores, shortens_lists
        )

    def shortened_depth(self, queries: Array) -> int:
        return plan.shortened_depth(self._size(queries), self._count_blocks(queries, shortens_lists=True))

    def run(self, queries: Array, shortens_lists: bool) -> Flow[MergedLists]:
        """Search every pair of blocks for these words' neighbours, and merge the lists."""
        blocks = self._count_blocks(queries, shortens_lists)
        depth = self.shortened_depth(queries) if shortens_lists else self.search.neighbours
        # A block against itself is half the work, so those tasks come last and fill the gaps.
        block_pairs = [*combinations(range(blocks), 2), *((block, block) for block in range(blocks))]
        lists = self._search_pairs(self._bring_together(blocks, block_pairs), blocks, block_pairs, queries, depth)
        return self._merge(lists)

    def _bring_together(self, blocks: int, block_pairs: list[tuple[int, int]]) -> Flow[Partition]:
        """Start a task for each pair of blocks, keyed by its position in `block_pairs`, with the runs of both.

        A shuffle holds a copy of each block for each of its pairs. That is slow and may fill the disks, so if there is
        a scratch folder, each is written there once and read by the tasks that need it.
        """
        shape = self.shape
        scratch = self.scratch
        entries = self.weights.entries(self.search.measure.value.signed)
        by_block = entries.flat_map(lambda rows: deal_into_blocks(rows, shape, blocks))

        def copy_for_each_pair(keyed: tuple[int, pa.Table]) -> list[tuple[int, pa.Table]]:
            block, runs = keyed
            return [(number, runs) for number, pair in enumerate(block_pairs) if block in pair]

        if scratch is None:
            return by_block.flat_map(copy_for_each_pair).shuffle(len(block_pairs))

        if blocks <= FEW_BLOCKS:
            pieces = by_block.map(lambda keyed: Partition(keyed[0], [keyed[1]]))
        else:
            pieces = by_block.shuffle(blocks)
        files = pieces.map(lambda piece: (piece.key, scratch.write(piece.tables))).collect()

        def read_pair(number: int) -> Partition:
            pair_paths = [path for block, path in files if block in block_pairs[number]]
            return Partition(number, (runs for path in pair_paths for runs in scratch.read(path)))

        return Flow.of_tasks(self.cluster, [[number] for number in range(len(block_pairs))]).map(read_pair)

    def _search_pairs(
        self, pairs: Flow[Partition], blocks: int, block_pairs: list[tuple[int, int]], queries: Array, depth: int
    ) -> Flow[pa.Table]:
        """Return each query's list from each block, as rows of `word`, `neighbour`, `score` and `is_cut_here`."""
        shape = self.shape
        measure = self.search.measure
        is_shortened = depth < self.search.neighbours
        all_labels = self.labels
        all_totals = self.table_totals
        is_query = self.cluster.broadcast(np.isin(np.arange(shape[0]), queries))

        def search_pair(partition: Partition) -> Iterator[pa.Table]:
            tables = list(partition.tables)
            first, second = block_pairs[partition.key]
            ids = np.union1d(np.arange(first, shape[0], blocks), np.arange(second, shape[0], blocks))
            query_count = int(is_query.value[ids].sum())
            if not tables or not query_count:
                return
            ids = ids[np.argsort(~is_query.value[ids], kind="stable")]
            labels = all_labels.value[ids]
            totals = all_totals.value
            matrix = assemble_matrix(tables, ids, shape, release_memory)
            if matrix.shape[1] > matrix.nnz:  # The search's arrays by attribute would outweigh the matrix.
                matrix, attributes = drop_empty_columns(matrix)
                totals = totals and totals._replace(by_attribute=totals.by_attribute[attributes])
            best = nearest(
                matrix,
                KernelMeasure(measure.value, measure.digest),
                depth,
                labels,
                in_second_block=None if first == second else ids % blocks == second,
                queries=query_count,
                table_totals=totals,
                overwrite=True,
            )
            del matrix
            rows, neighbours, scores = best.flattened()
            is_cut_here = np.zeros(len(rows), bool)
            is_cut_here[np.cumsum(best.sizes)[best.sizes == depth] - 1] = is_shortened
            yield pa.table({"word": labels[rows], "neighbour": neighbours, "score": scores, "is_cut_here": is_cut_here})

        return pairs.flat_map(search_pair)

    def _merge(self, lists: Flow[pa.Table]) -> Flow[MergedLists]:
        """Bring each word's lists together, in a task for each range of labels. Every pass has the same ranges."""
        words = self.shape[0]
        wanted = self.search.neighbours
        all_labels = self.labels
        ranges = self.cluster.partitions(words * wanted, BYTES_PER_MERGED_NEIGHBOUR)
        words_per_range = max(1, math.ceil(words / ranges))

        def merge_range(partition: Partition) -> MergedLists:
            first_label = partition.key * words_per_range
            pieces = (columns(rows, "word", "neighbour", "score", "is_cut_here") for rows in partition.tables)
            best, is_doubtful = merge_lists(pieces, first_label, words_per_range, wanted)
            id_of_label = np.empty(words, np.int32)
            id_of_label[all_labels.value] = np.arange(words)
            rows, neighbours, scores = best.flattened()
            merged = {
                "word_id": id_of_label[first_label + rows],
                "neighbour_id": id_of_label[neighbours],
                "rank": (place_in_run(rows) + 1).astype(np.int32),
                "similarity": scores,
            }
            return MergedLists(partition.key, pa.table(merged), id_of_label[first_label + np.flatnonzero(is_doubtful)])

        by_range = lists.flat_map(lambda rows: split_by(rows["word"].to_numpy() // words_per_range, rows))
        return by_range.shuffle(ranges).map(merge_range)


def with_spellings(lists: Flow[pa.Table], words: pa.Array) -> Flow[pa.Table]:
    """Add the columns `word` and `neighbour` to lists by id."""
    shared_words = lists.cluster.broadcast(words)

    def spell(rows: pa.Table) -> pa.Table:
        rows = rows.append_column("word", shared_words.value.take(rows["word_id"]))
        return rows.append_column("neighbour", shared_words.value.take(rows["neighbour_id"]))

    return lists.map(spell)
