"""Writing a text corpus as n-gram counts in the layout of Web 1T."""

from collections.abc import Iterator, Sequence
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
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.spark.parcels import Partition
from nearsyn_spark.stages.counts.build.counting import count_words
from nearsyn_spark.stages.counts.build.supply import Selection, StoredSupply
from nearsyn_spark.store.files import Files

BYTES_PER_WINDOW = 140
TOKENS_PER_BATCH = 1 << 21
ROWS_PER_BATCH = 1 << 19
ALL_WORDS = 1 << 30
PAST_THE_END = np.int32(-1)


class Cutoffs(NamedTuple):
    order: int
    min_count: int
    min_word_count: int


class Unigrams(NamedTuple):
    """The words and the markers, in the order of their bytes."""

    words: pa.Array
    counts: Array
    marker_ids: Array


class NgramFile(NamedTuple):
    order: int
    partition: int
    first_ngram: str  # This is empty if the file is.

    @property
    def name(self) -> str:
        return f"{self.order}gm-{self.partition:04}.gz"


def write_ngrams(
    cluster: Cluster, paths: Sequence[str], output: str, store: str | None, cutoffs: Cutoffs, settings: CorpusSettings
) -> dict[str, str]:
    """Gives each order's folder."""
    output = cluster.resolve(output)
    files = cluster.files(output)
    temporary_store = f"{output}/.shards"
    if any(entry.path != temporary_store for entry in files.list(output)):
        raise UsageError(f"{output} is not empty: name a new folder")
    folders = {f"{order}gms": f"{output}/{order}gms" for order in range(1, cutoffs.order + 1)}
    try:
        opened = Store(cluster, store or temporary_store)
        with opened.locked():
            selection = _running_text(opened, paths, settings)
            with cluster.activity.showing("ngrams"):
                _write_orders(selection, files, output, cutoffs)
    except BaseException:
        for folder in folders.values():  # Part of a corpus would pass for all of it.
            files.delete(folder)
        raise
    finally:
        files.delete(temporary_store)
    return folders


def _running_text(store: Store, paths: Sequence[str], settings: CorpusSettings) -> Selection:
    corpus = scan(store, paths, settings)
    for item in corpus.pieces.values():
        if item.content not in ("text", "trees"):
            raise InputError(f"n-grams are counted from running text, and {item.source.name} holds {item.content}")
    return StoredSupply(corpus).select()


def _count_unigrams(selection: Selection, min_count: int) -> Unigrams:
    words = count_words(selection.read_word_counts(), selection.dictionary_words, ALL_WORDS, min_count).drop_columns(
        "id"
    )
    sentences = selection.rows
    rare_tokens = selection.tokens - 2 * sentences - words["count"].to_numpy().sum()
    markers = pa.table([[marker.upper() for marker in MARKERS], [sentences, sentences, rare_tokens]], words.schema)
    unigrams = pa.concat_tables([markers, words]).sort_by("word")
    spellings = unigrams["word"].combine_chunks()
    return Unigrams(spellings, unigrams["count"].to_numpy(), pc.index_in(markers["word"], spellings).to_numpy())


def _write_orders(selection: Selection, files: Files, output: str, cutoffs: Cutoffs) -> None:
    unigrams = _count_unigrams(selection, cutoffs.min_word_count)
    seen = np.flatnonzero(unigrams.counts)
    _write_rows(files, f"{output}/1gms/vocab.gz", unigrams.words, [seen], unigrams.counts[seen])
    if cutoffs.order == 1:
        return

    segments = selection.read()
    shared = segments.cluster.broadcast(unigrams)
    partitions = segments.cluster.partitions(selection.tokens, BYTES_PER_WINDOW)
    windows = segments.flat_map(lambda item: _windows(item[0], shared.value, cutoffs.order, partitions))
    written = (
        windows.shuffle(partitions)
        .flat_map(lambda partition: _write_partition(partition, shared.value.words, files, output, cutoffs))
        .collect()
    )
    # A gap in the files' numbers would look like a lost file.
    for key in set(range(partitions)) - {file.partition for file in written}:
        written += _write_partition(Partition(key, []), unigrams.words, files, output, cutoffs)
    for order in range(2, cutoffs.order + 1):
        lines = [f"{file.name}\t{file.first_ngram}\n" for file in written if file.order == order and file.first_ngram]
        with files.create(f"{output}/{order}gms/{order}gm.idx") as index:
            index.write("".join(lines).encode())


def _windows(segment: Segment, unigrams: Unigrams, order: int, partitions: int) -> Iterator[tuple[int, pa.Table]]:
    """The `order` tokens from each position on, each window keyed by its place in the order of spelling."""
    ids = segment.ids_in(unigrams.words)
    ids[ids < 0] = unigrams.marker_ids[UNKNOWN_ID]
    ids[: len(MARKERS)] = unigrams.marker_ids
    tokens = np.pad(ids[segment.tokens], (0, order))
    left_in_sentence = np.repeat(segment.offsets[1:], segment.lengths) - np.arange(len(segment.tokens))
    share_before = np.concatenate([[0], unigrams.counts.cumsum()]) / unigrams.counts.sum()
    for first in range(0, len(left_in_sentence), TOKENS_PER_BATCH):
        starts = first + np.flatnonzero(left_in_sentence[first : first + TOKENS_PER_BATCH] > 1)
        room = left_in_sentence[starts]
        window = [np.where(step < room, tokens[starts + step], PAST_THE_END) for step in range(order)]
        # The second word places a window within its first word's share, so that `the` alone cannot overfill a task.
        low = share_before[window[0]]
        high = share_before[window[0] + 1]
        place = np.minimum(low + (high - low) * share_before[window[1]], high)
        partition = np.minimum((place * partitions).astype(np.int32), partitions - 1)
        yield from split_by(partition, pa.table(window, [str(step) for step in range(order)]))


def _write_partition(
    partition: Partition, words: pa.Array, files: Files, output: str, cutoffs: Cutoffs
) -> Iterator[NgramFile]:
    """Count each order from the one before: an n-gram is the number of its prefix, and its last word."""
    empty = pa.table({str(step): pa.array([], pa.int32()) for step in range(cutoffs.order)})
    windows = columns(pa.concat_tables([empty, *partition.tables]), *empty.column_names)
    rows = np.arange(len(windows[0]))
    numbers = windows[0].astype(np.int64)
    for order in range(2, cutoffs.order + 1):
        last_words = windows[order - 1][rows]
        is_whole = last_words != PAST_THE_END
        rows = rows[is_whole]
        keys = (numbers * len(words) + last_words)[is_whole]
        _, numbers, counts = np.unique(keys, return_inverse=True, return_counts=True)
        example_rows = np.empty(len(counts), np.int64)
        example_rows[numbers] = rows
        is_kept = counts >= cutoffs.min_count
        ngrams = [window[example_rows[is_kept]] for window in windows[:order]]
        first_ngram = " ".join(words[ids[0]].as_py() for ids in ngrams) if is_kept.any() else ""
        file = NgramFile(order, partition.key, first_ngram)
        _write_rows(files, f"{output}/{order}gms/{file.name}", words, ngrams, counts[is_kept])
        yield file


def _write_rows(files: Files, path: str, words: pa.Array, ngrams: list[Array], counts: Array) -> None:
    """Any attempt at a task writes the same rows, and puts them in place whole, so a late one does no harm."""
    with files.replace(path) as stream, xopen(stream, "wb", format="gz", threads=0) as packed:
        for start in range(0, len(counts), ROWS_PER_BATCH):
            batch = slice(start, start + ROWS_PER_BATCH)
            text = pc.binary_join_element_wise(*(words.take(ids[batch]) for ids in ngrams), " ")
            lines = pc.binary_join_element_wise(text, "\t", pa.array(counts[batch]).cast(pa.string()), "\n", "")
            size = pc.sum(pc.binary_length(lines)).as_py()
            packed.write(lines.buffers()[2][:size])
