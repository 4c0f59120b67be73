"""Writing a text corpus as n-gram counts in the layout of Web 1T."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xopen import xopen

from nearsyn_spark.corpus.build.scan import scan
from nearsyn_spark.corpus.segment import UNKNOWN_ID, Segment
from nearsyn_spark.errors import InputError, UsageError
from nearsyn_spark.language.tokeniser import MARKERS
from nearsyn_spark.numeric.arrays import Array, columns, split_by
from nearsyn_spark.settings.sections import CorpusSettings, CountSettings
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.spark.flow import task_number
from nearsyn_spark.spark.progress import progress
from nearsyn_spark.stages.counts import stage
from nearsyn_spark.stages.counts.orders import ALL_SPANS
from nearsyn_spark.store.files import Files

BYTES_PER_WINDOW = 140
BATCH = 1 << 19


class Cutoffs(NamedTuple):
    order: int
    min_count: int
    min_word_count: int


class Spelling(NamedTuple):
    """The words and markers in byte order, and the share of all tokens that come before each."""

    words: pa.Array
    markers: Array
    before: Array


def write_ngrams(
    cluster: Cluster, paths: Sequence[str], output: str, store: str | None, cutoffs: Cutoffs, settings: CorpusSettings
) -> dict[str, str]:
    """Returns each order's folder."""
    output = cluster.resolve(output)
    files, scratch = cluster.files(output), f"{output}/.shards"
    if any(entry.path != scratch for entry in files.list(output)):
        raise UsageError(f"{output} is not empty: name a new folder")
    folders = {f"{order}gms": f"{output}/{order}gms" for order in range(1, cutoffs.order + 1)}
    try:
        with_shards = Store(cluster, store or scratch)
        with with_shards.locked():
            _write(with_shards, paths, files, output, cutoffs, settings)
    except BaseException:
        for folder in folders.values():  # Part of a corpus would pass for all of it.
            files.delete(folder)
        raise
    finally:
        files.delete(scratch)
    return folders


def _write(
    store: Store, paths: Sequence[str], files: Files, output: str, cutoffs: Cutoffs, settings: CorpusSettings
) -> None:
    cluster, corpus = store.cluster, scan(store, paths, settings)
    for item in corpus.pieces.values():
        if item.content not in ("text", "trees"):
            raise InputError(f"n-grams are counted from running text, and {item.source.name} holds {item.content}")
    segments = corpus.read([(stored, ALL_SPANS) for stored in corpus.segments])
    sentences, tokens = (sum(getattr(stored, name) for stored in corpus.segments) for name in ("rows", "tokens"))
    with progress("ngrams", cluster.tasks_done_and_total):
        limits = CountSettings(vocabulary=1 << 30, min_count=cutoffs.min_word_count)
        words = stage.vocabulary(segments, sum(stored.words for stored in corpus.segments), limits).drop_columns("id")
        marker_counts = [sentences, sentences, tokens - 2 * sentences - sum(words["count"].to_numpy())]
        markers = pa.table([[marker.upper() for marker in MARKERS], marker_counts], words.schema)
        unigrams = pa.concat_tables([markers, words]).sort_by("word").combine_chunks()
        counts, spelled = unigrams["count"].to_numpy(), unigrams["word"].chunk(0)
        seen = np.flatnonzero(counts)
        _write_rows(files, f"{output}/1gms/vocab.gz", spelled, [seen], counts[seen])
        if cutoffs.order == 1:
            return
        places = pc.index_in(markers["word"], spelled).to_numpy()
        shared = cluster.broadcast(Spelling(spelled, places, np.concatenate([[0], counts.cumsum()]) / max(tokens, 1)))
        partitions = cluster.partitions(tokens, BYTES_PER_WINDOW)
        written = (
            segments.flat_map(lambda item: _windows(item[0], shared.value, cutoffs.order, partitions))
            .shuffle(partitions)
            .pipe(lambda parcels: _write_partition(parcels, shared.value.words, files, output, cutoffs))
            .collect()
        )
    for order in range(2, cutoffs.order + 1):
        with files.create(f"{output}/{order}gms/{order}gm.idx") as index:
            index.write("".join(line for length, line in written if length == order).encode())


def _windows(segment: Segment, spelling: Spelling, order: int, partitions: int) -> Iterator[tuple[int, pa.Table]]:
    """The tokens from each position on, with -1 past the sentence's end, sent to tasks in spelling order."""
    ids = segment.ids_in(spelling.words)
    ids[ids < 0], ids[: len(MARKERS)] = spelling.markers[UNKNOWN_ID], spelling.markers
    tokens = np.pad(ids[segment.tokens], (0, order))
    remaining = np.repeat(segment.offsets[1:], segment.lengths) - np.arange(len(segment.tokens))
    for first in range(0, len(remaining), 4 * BATCH):
        starts = first + np.flatnonzero(remaining[first : first + 4 * BATCH] > 1)
        window = [np.where(step < remaining[starts], tokens[starts + step], np.int32(-1)) for step in range(order)]
        # By the second word too, so that `the` alone cannot overfill a task.
        low, high = spelling.before[window[0]], spelling.before[window[0] + 1]
        share = np.minimum(low + (high - low) * spelling.before[window[1]], high)
        partition = np.minimum((share * partitions).astype(np.int32), partitions - 1)
        yield from split_by(partition, pa.table(window, [str(step) for step in range(order)]))


def _write_partition(
    parcels: Iterable[pa.Table], words: pa.Array, files: Files, output: str, cutoffs: Cutoffs
) -> Iterator[tuple[int, str]]:
    """Yields each order with its line for the index."""
    empty = pa.table({str(step): pa.array([], pa.int32()) for step in range(cutoffs.order)})
    windows = columns(pa.concat_tables([empty, *parcels]), *empty.column_names)
    rows, prefix = np.arange(len(windows[0])), windows[0].astype(np.int64)
    for order in range(2, cutoffs.order + 1):
        last = windows[order - 1][rows]
        rows, keys = rows[last >= 0], (prefix * len(words) + last)[last >= 0]
        _, prefix, counts = np.unique(keys, return_inverse=True, return_counts=True)
        example = np.empty(len(counts), np.int64)
        example[prefix] = rows
        keep, name = counts >= cutoffs.min_count, f"{order}gm-{task_number():04}.gz"
        ngrams = [window[example[keep]] for window in windows[:order]]
        _write_rows(files, f"{output}/{order}gms/{name}", words, ngrams, counts[keep])
        if keep.any():
            yield order, f"{name}\t{' '.join(words[ids[0]].as_py() for ids in ngrams)}\n"


def _write_rows(files: Files, path: str, words: pa.Array, ngrams: list[Array], counts: Array) -> None:
    files.delete(path)  # An earlier attempt at this task may have left it.
    with files.create(path) as stream, xopen(stream, "wb", format="gz", threads=0) as packed:
        for start in range(0, len(counts), BATCH):
            text = pc.binary_join_element_wise(*(words.take(ids[start : start + BATCH]) for ids in ngrams), " ")
            lines = pc.binary_join_element_wise(
                text, "\t", pa.array(counts[start : start + BATCH]).cast(pa.string()), "\n", ""
            )
            packed.write(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()])
