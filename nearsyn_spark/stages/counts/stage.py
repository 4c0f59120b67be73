"""The `count` stage: from segments to the vocabulary and the co-occurrence table."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.segment import Segment
from nearsyn_spark.numeric.arrays import Array, columns, dictionary_column, rebatch, split_by
from nearsyn_spark.numeric.hashing import hash_words
from nearsyn_spark.settings.sections import CountSettings
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.stages.counts import cells, pairs
from nearsyn_spark.stages.counts.cells import BYTES_PER_COUNT, KeyCounts, KeyPacking
from nearsyn_spark.stages.counts.phrases import Phrases

Segments = Flow[tuple[Segment, Any]]
BYTES_PER_WORD = 256


def with_phrases(segments: Segments, phrases: Sequence[str]) -> Segments:
    if not phrases:
        return segments
    trie = segments.cluster.broadcast(Phrases(phrases))
    return segments.map(lambda item: (trie.value.joined(item[0]), item[1]))


def _summed(tables: Iterable[pa.Table], places: int) -> pa.Table:
    schema = pa.schema([("word", pa.string()), *((str(place), pa.int64()) for place in range(places))])
    rows = pa.concat_tables([schema.empty_table(), *tables])
    sums = rows.group_by("word", use_threads=False).aggregate([(name, "sum") for name in schema.names[1:]])
    return pa.table([sums["word"], *(sums[f"{name}_sum"] for name in schema.names[1:])], schema).combine_chunks()


def _most_frequent(sums: pa.Table, settings: CountSettings) -> pa.Table:
    counts = np.max(columns(sums, *sums.column_names[1:]), axis=0)
    last_kept = np.sort(counts)[-settings.vocabulary :][:1].sum()
    likely = pa.table({"word": sums["word"], "count": counts}).filter(counts >= max(settings.min_count, last_kept))
    return likely.sort_by([("count", "descending"), ("word", "ascending")])[: settings.vocabulary]


def vocabulary(segments: Segments, dictionary_words: int, settings: CountSettings, places: int = 1) -> pa.Table:
    """`dictionary_words` is the summed size of the segments' dictionaries; `places` is the longest order."""
    cluster = segments.cluster
    limit, partitions = (cluster.worker_bytes // BYTES_PER_WORD, cluster.partitions(dictionary_words, BYTES_PER_WORD))
    sums = segments.map(lambda item: pairs.word_counts(*item, places)).pipe(
        lambda tables: (_summed([batch], places) for batch in rebatch(tables, limit))
    )
    if dictionary_words <= limit:
        words = _most_frequent(_summed(sums.collect(), places), settings)
    else:  # Too many for the driver, so each task picks the most frequent of its share.
        best = (
            sums.flat_map(lambda rows: split_by(hash_words(rows["word"].combine_chunks()) % partitions, rows))
            .shuffle(partitions)
            .pipe(lambda tables: [_most_frequent(_summed(tables, places), settings)])
        )
        words = _most_frequent(pa.concat_tables(best.collect()), settings)
    return words.add_column(0, "id", pa.array(np.arange(len(words), dtype=np.int32)))


def add_up(flows: Sequence[Flow[KeyCounts]], packing: KeyPacking, most_cells: int) -> Flow[KeyCounts]:
    """Totals by key, in order within and across tasks."""
    cluster = flows[0].cluster
    partitions = cluster.partitions(
        min(most_cells, packing.words * packing.others * packing.relations), BYTES_PER_COUNT // 2
    )
    splitters, limit = packing.splitters(partitions), cluster.worker_bytes // BYTES_PER_COUNT
    first, *others = (flow.pipe(lambda stream: cells.combine_and_address(stream, splitters, limit)) for flow in flows)
    return first.shuffle(partitions, *others).pipe(lambda parcels: cells.totals(parcels, limit))


def as_table(packing: KeyPacking, relations: Sequence[str], word: str, other: str) -> Callable[[KeyCounts], pa.Table]:
    def convert(totals: KeyCounts) -> pa.Table:
        words, others, codes = packing.unpack(totals[0])
        return pa.table(
            {word: words, other: others, "relation": dictionary_column(codes, relations), "count": totals[1]}
        )

    return convert


def distances(window: int) -> list[str]:
    return [str(distance) for distance in range(1, window + 1)]


def window_cooccurrence(segments: Segments, starts: int, words: pa.Array, window: int) -> Flow[pa.Table]:
    """`starts` is about how many tokens a pair can start at."""
    packing, shared = KeyPacking(len(words), len(words), window), segments.cluster.broadcast(words)
    found = segments.flat_map(lambda item: pairs.window_pairs(*item, shared.value, packing))
    return add_up([found], packing, starts * window).map(as_table(packing, distances(window), "first_id", "second_id"))


def dependency_labels(segments: Segments) -> list[str]:
    return sorted(set(segments.flat_map(lambda item: pairs.dependency_labels(item[0])).pipe(set).collect()))


def dependency_cooccurrence(segments: Segments, tokens: int, words: pa.Array, labels: list[str]) -> Flow[pa.Table]:
    packing, shared = KeyPacking(len(words), len(words), len(labels)), segments.cluster.broadcast(words)
    names = pa.array(labels, pa.string())
    found = segments.map(lambda item: pairs.dependency_pairs(item[0], shared.value, names, packing))
    return add_up([found], packing, tokens).map(as_table(packing, labels, "first_id", "second_id"))


def pattern_counts(segments: Segments, rows: int, words: pa.Array, patterns: list[str]) -> Flow[pa.Table]:
    packing, shared = KeyPacking(len(words), len(words), len(patterns)), segments.cluster.broadcast(words)
    found = segments.flat_map(lambda item: pairs.pattern_pairs(*item, shared.value, patterns, packing))
    return add_up([found], packing, rows).map(as_table(packing, patterns, "first_id", "second_id"))


def occurrences(
    segments: Segments, tokens: int, words: pa.Array, of_rows: Callable[[Segment], Array], groups: int, by_group: bool
) -> Flow[pa.Table]:
    """How often each word occurs in each group of rows."""
    packing = KeyPacking(groups, len(words), 1, by_frequency=False) if by_group else KeyPacking(len(words), groups, 1)
    shared, names = segments.cluster.broadcast(words), ("group_id", "word_id")

    def count(item: tuple[Segment, Any]) -> Iterator[KeyCounts]:
        segment = item[0]
        word_ids, of_tokens = (
            segment.ids_in(shared.value),
            np.repeat(of_rows(segment).astype(np.int32), segment.lengths),
        )
        for start in range(0, len(of_tokens), pairs.BATCH_CELLS):
            some = slice(start, start + pairs.BATCH_CELLS)
            ids, group = word_ids[segment.tokens[some]], of_tokens[some]
            keys = (packing.keys(group, ids, 0) if by_group else packing.keys(ids, group, 0))[ids >= 0]
            yield keys, np.ones(len(keys), np.int8)

    totals = add_up([segments.flat_map(count)], packing, tokens)
    return totals.map(as_table(packing, ["document"], *(names if by_group else names[::-1])))
