"""Gives each reranking task the rows of `patterns` that concern its words, so that none reads the whole table."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import Array, columns, split_by
from nearsyn_spark.spark.cluster import Broadcast, Cluster
from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store.scratch import Scratch

ROWS_PER_RANGE = 1_000_000  # about 20 MB


class PatternRanges(NamedTuple):
    """The rows of `patterns`, by alphabetical range of words. A row is in the range of each of its two words."""

    range_of_word: Broadcast[Array]
    read: Callable[[int], list[pa.Table]]

    def pair_with(self, lists: Iterable[pa.Table]) -> Iterator[tuple[pa.Table, list[pa.Table]]]:
        """Yield the lists, which are in alphabetical order, cut between ranges and each with its range's rows."""
        loaded_range = None
        for batch in lists:
            for range_number, rows in split_by(self.range_of_word.value[batch["word_id"].to_numpy()], batch):
                if range_number != loaded_range:
                    loaded_range = range_number
                    patterns = self.read(range_number)
                yield rows, patterns


def split_patterns(
    cluster: Cluster, patterns: BuiltTable, alphabetical_rank: Array, scratch: Scratch | None
) -> PatternRanges:
    """Broadcast a small table whole. Shuffle a larger one, and write each range to a file."""
    words = len(alphabetical_rank)
    if scratch is None or patterns.rows <= ROWS_PER_RANGE:
        whole = cluster.broadcast(patterns.read().combine_chunks())
        return PatternRanges(cluster.broadcast(np.zeros(words, np.int8)), lambda _: [whole.value])

    ranges = math.ceil(2 * patterns.rows / ROWS_PER_RANGE)
    range_of_word = cluster.broadcast(alphabetical_rank // math.ceil(words / ranges))

    def address(rows: pa.Table) -> Iterator[tuple[int, pa.Table]]:
        first, second = (range_of_word.value[ids] for ids in columns(rows, "first_id", "second_id"))
        yield from split_by(first, rows)
        yield from split_by(second[second != first], rows.filter(second != first))

    by_range = patterns.scan().flat_map(address).shuffle(ranges)
    paths = dict(by_range.map(lambda partition: (partition.key, scratch.write(partition.tables))).collect())

    def read(range_number: int) -> list[pa.Table]:
        tables = list(scratch.read(paths.get(range_number)))
        return [pa.concat_tables(tables).combine_chunks()] if tables else []

    return PatternRanges(range_of_word, read)
