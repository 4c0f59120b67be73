"""Counting on Spark: words by their spelling, and pairs by an integer key."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import columns, dictionary_column, rebatch, split_by
from nearsyn_spark.numeric.hashing import hash_words
from nearsyn_spark.spark.flow import FEW_TASKS, Flow
from nearsyn_spark.stages.counts import cells, pairs
from nearsyn_spark.stages.counts.build.supply import SegmentCounts
from nearsyn_spark.stages.counts.cells import BYTES_PER_COUNT, KeyCounts, KeyPacking
from nearsyn_spark.stages.counts.totals import sum_partition

BYTES_PER_WORD = 256  # Measured on 13.6 million words, none of which repeats: the hash table is copied as it grows.


def count_words(
    segments: SegmentCounts, dictionary_words: int, most_words: int, min_count: int, order: int = 1
) -> pa.Table:
    """Return the `most_words` most frequent words, with their ids and counts.

    `dictionary_words` is the summed size of the segments' dictionaries, which bounds the rows to be added up.
    Words are counted at each of the first `order` places of an n-gram: see `pairs.supplied_words`.
    """
    cluster = segments.cluster
    words_per_batch = cluster.worker_bytes // BYTES_PER_WORD

    def sum_batches(tables: Iterable[pa.Table]) -> Iterable[pa.Table]:
        return (_sum_by_word([batch], order) for batch in rebatch(tables, words_per_batch))

    def most_frequent(tables: Iterable[pa.Table]) -> pa.Table:
        return _most_frequent(_sum_by_word(tables, order), most_words, min_count)

    def most_frequent_of_all(tables: Iterable[pa.Table]) -> pa.Table:
        """No word is in two of the tables."""
        best = pa.schema({"word": pa.string(), "count": pa.int64()}).empty_table()
        for batch in rebatch(tables, words_per_batch):
            best = _most_frequent(pa.concat_tables([best, batch]), most_words, min_count)
        return best

    sums = segments.map(lambda counts_and_spans: pairs.supplied_words(*counts_and_spans, order)).pipe(sum_batches)
    if segments.tasks <= FEW_TASKS and dictionary_words <= words_per_batch:
        words = most_frequent(sums.collect())
    else:  # Each task picks the most frequent of some of the words, and one task the most frequent of those.
        partitions = cluster.partitions(dictionary_words, BYTES_PER_WORD)
        by_hash = sums.flat_map(lambda rows: split_by(hash_words(rows["word"].combine_chunks()) % partitions, rows))
        # All the finalists get the key 0, which brings them to one task.
        finalists = by_hash.shuffle(partitions).map(lambda partition: (0, most_frequent(partition.tables)))
        winners = finalists.shuffle(1).map(lambda partition: most_frequent_of_all(partition.tables))
        words = most_frequent_of_all(winners.collect())
    return words.add_column(0, "id", pa.array(np.arange(len(words), dtype=np.int32)))


def _sum_by_word(tables: Iterable[pa.Table], order: int) -> pa.Table:
    """The tables have a word, and its count at each place of an n-gram."""
    places = [str(place) for place in range(order)]
    schema = pa.schema([("word", pa.string()), *((place, pa.int64()) for place in places)])
    rows = pa.concat_tables([schema.empty_table(), *tables])
    encoded = rows["word"].dictionary_encode().combine_chunks()  # With the sums below, twice as quick as `group_by`.
    word_ids = encoded.indices.to_numpy().astype(np.intp)
    sums = np.zeros((order, len(encoded.dictionary)), np.int64)
    for place, sums_at_place in zip(places, sums, strict=True):
        np.add.at(sums_at_place, word_ids, rows[place].to_numpy())
    return pa.table([encoded.dictionary, *sums], schema)


def _most_frequent(sums: pa.Table, most_words: int, min_count: int) -> pa.Table:
    """A word's count is the greatest of its sums (see `pairs.supplied_words`). Ties go by spelling."""
    counts = np.max(columns(sums, *sums.column_names[1:]), axis=0)
    if len(counts) > most_words:  # Sorting numbers first spares sorting most of the strings.
        min_count = max(min_count, np.sort(counts)[-most_words])
    frequent = pa.table({"word": sums["word"], "count": counts}).filter(counts >= min_count)
    return frequent.sort_by([("count", "descending"), ("word", "ascending")])[:most_words]


def sum_by_key(flows: Sequence[Flow[KeyCounts]], packing: KeyPacking, most_keys: int) -> Flow[KeyCounts]:
    """Each key's total, in the order of the keys within and across tasks."""
    cluster = flows[0].cluster
    possible_keys = packing.words * packing.others * packing.relations
    # About half of the keys repeat, and are merged before the shuffle.
    partitions = cluster.partitions(min(most_keys, possible_keys), BYTES_PER_COUNT // 2)
    splitters = packing.splitters(partitions, most_keys)
    keys_per_batch = cluster.worker_bytes // BYTES_PER_COUNT
    first, *others = (
        flow.pipe(lambda stream: cells.combine_and_address(stream, splitters, keys_per_batch)) for flow in flows
    )
    return first.shuffle(partitions, *others).flat_map(
        lambda partition: sum_partition(partition.tables, keys_per_batch)
    )


def unpacker(
    packing: KeyPacking, relations: Sequence[str], word_column: str = "first_id", other_column: str = "second_id"
) -> Callable[[KeyCounts], pa.Table]:
    """A function that turns totals into rows of two ids, a relation and a count."""

    def unpack(totals: KeyCounts) -> pa.Table:
        keys, counts = totals
        words, others, relation_numbers = packing.unpack(keys)
        relation = dictionary_column(relation_numbers, relations)
        return pa.table({word_column: words, other_column: others, "relation": relation, "count": counts})

    return unpack


def distances(window: int) -> list[str]:
    """The names of a window's relations."""
    return [str(distance) for distance in range(1, window + 1)]
