"""The scan: each corpus file is read once, ever, into a shard. Every later pass reads shards."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import msgspec
import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from nearsyn_spark.corpus import shards
from nearsyn_spark.corpus.build.shard_index import ShardIndex
from nearsyn_spark.corpus.build.verdicts import KnownVerdicts
from nearsyn_spark.corpus.discover import discover
from nearsyn_spark.corpus.formats import READER_MODULES
from nearsyn_spark.corpus.formats.text import split_long_rows, text_block
from nearsyn_spark.corpus.inputs import Input, log_left
from nearsyn_spark.corpus.lemma_language import choose_lemma_language
from nearsyn_spark.corpus.reading import REJECTS, Piece
from nearsyn_spark.corpus.segment import SENTENCES, Segment
from nearsyn_spark.corpus.segmenter import SegmentBuilder
from nearsyn_spark.corpus.shard_files import StoredSegment, read_segment
from nearsyn_spark.corpus.shards import Contents, PieceReport
from nearsyn_spark.corpus.word_counts import WordCounts, read_word_counts
from nearsyn_spark.errors import InputError, UsageError
from nearsyn_spark.language.morphology import has_dictionary
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.spark.cluster import Cluster, pack
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.store.files import Readable
from nearsyn_spark.store.tables import code_version, fingerprint

log = logging.getLogger("nearsyn")
T = TypeVar("T")
PIECE_BYTES = 32 << 20
BYTES_A_TOKEN = 4
TOKENS_A_WORD = 10  # Looking up a word of a segment's dictionary costs as much as this many tokens.
SETTINGS_NOT_IN_SHARDS = ("document", "bad_rows", "language", "include", "exclude")
FORMATS_WITH_YEARS = ("google-books", "syntactic-ngrams")


@dataclass
class Corpus:
    """The scanned corpus: what was found, and where its segments are."""

    store: Store
    fingerprint: str
    inputs: list[Input]
    pieces: dict[int, Input]  # By key, in the order of files and bytes.
    reports: dict[int, PieceReport]
    segments: list[StoredSegment]
    with_rejects: list[Contents]  # What the shards that have bad rows hold.
    lines_before: dict[int, int]  # For each piece of a split file but the first, the lines in the earlier ones.
    shard_index: ShardIndex
    lemma_language: str = ""  # That of the dictionary, if lemmas are counted.

    def read(
        self, segments: Sequence[tuple[StoredSegment, Any]], with_forms: bool = False
    ) -> Flow[tuple[Segment, Any]]:
        """Read segments, each with what its reader needs to know, dealt evenly to tasks."""
        return self._read_runs([[item] for item in segments], partial(read_segment, with_forms=with_forms))

    def read_word_counts(self, segments: Sequence[tuple[StoredSegment, Any]]) -> Flow[tuple[WordCounts, Any]]:
        """Read only the segments' dictionaries and counts."""
        return self._read_runs([[item] for item in segments], read_word_counts)

    def read_as_written(self, segments: Sequence[tuple[StoredSegment, Any]]) -> Flow[tuple[Segment, Any]]:
        """Read segments with their written forms. One task reads each piece of running text, from start to end."""
        runs: list[list[tuple[StoredSegment, Any]]] = []
        earlier_pieces: set[int] = set()
        for stored, known in segments:
            if stored.order != SENTENCES or earlier_pieces.isdisjoint(stored.pieces):
                runs.append([])
            runs[-1].append((stored, known))
            earlier_pieces = set(stored.pieces)
        return self._read_runs(runs, partial(read_segment, with_forms=True))

    def _read_runs(
        self, runs: Sequence[list[tuple[StoredSegment, Any]]], read: Callable[[Readable, StoredSegment], T]
    ) -> Flow[tuple[T, Any]]:
        cluster = self.store.cluster
        files = self.store.files
        tasks = cluster.partitions(sum(stored.tokens for run in runs for stored, _ in run), BYTES_A_TOKEN)
        dealt = pack(runs, lambda run: sum(stored.tokens + TOKENS_A_WORD * stored.words for stored, _ in run), tasks)
        by_task = [[item for run in its_runs for item in run] for its_runs in dealt]
        return Flow.of_tasks(cluster, by_task).map(lambda item: (read(files, item[0]), item[1]))

    def rejected(self) -> Counter[str]:
        """Count the bad rows by reason."""
        reasons: Counter[str] = Counter()
        for report in self.reports.values():
            reasons.update(report.rejected)
        return reasons

    def rejects(self) -> Flow[pa.Table]:
        """Read the bad rows, numbered from the start of their files."""
        files = self.store.files
        lines_before = self.lines_before

        def renumber(rows: pa.Table) -> pa.Table:
            offsets = np.array([lines_before.get(key, 0) for key in rows["piece"].to_pylist()], np.int64)
            numbers = pa.array(rows["row"].to_numpy() + offsets)
            return rows.drop_columns("row").append_column("row", numbers).select(REJECTS.names)

        tasks = Flow.of_tasks(self.store.cluster, [[contents] for contents in self.with_rejects])
        return tasks.flat_map(lambda contents: shards.read_rejects(files, contents)).map(renumber)


def scan(store: Store, paths: Sequence[str], settings: CorpusSettings, outputs: Sequence[str] = ()) -> Corpus:
    """Find the corpus's files, and read those that no shard holds yet. The job's `outputs` are never corpus."""
    read_with = _how_files_are_read(settings)
    inputs = _find_inputs(store, paths, settings, outputs, read_with)
    lemma_language = ""
    if settings.unit != "form":
        lemma_language = choose_lemma_language(inputs, settings, store.cluster.files)
        settings = msgspec.structs.replace(settings, language=lemma_language)
        read_with = fingerprint(read_with, lemma_language)
    pieces = {}
    inputs_of_pieces = {}
    for item in inputs:
        for piece in _cut_into_pieces(item):
            key = piece.key
            pieces[key] = piece
            inputs_of_pieces[key] = item
    shard_index = ShardIndex(store, read_with)
    contents = [shard.contents for shard in shard_index.holding(pieces, settings)]
    reports = {report.key: report for shard in contents for report in shard.pieces}
    corpus = Corpus(
        store=store,
        fingerprint=fingerprint(read_with, list(pieces)),
        inputs=inputs,
        pieces=inputs_of_pieces,
        reports=reports,
        segments=[stored for shard in contents for stored in shard.segments],
        with_rejects=[shard for shard in contents if shard.rejects_file],
        lines_before=_count_lines_before(pieces, reports),
        shard_index=shard_index,
        lemma_language=lemma_language,
    )
    _leave_textless_documents(corpus)
    _check_bad_rows(corpus, settings)
    return corpus


def _leave_textless_documents(corpus: Corpus) -> None:
    """Leave the documents that turned out to have no text, such as scans, as if their names had told."""
    textless = []
    for report in [report for report in corpus.reports.values() if report.left]:
        del corpus.reports[report.key]
        item = corpus.pieces.pop(report.key)
        item.leave(report.left, may_hold_text=True)
        textless.append(item)
    if textless and not corpus.pieces:
        raise InputError(f"nothing to read: {textless[0].source.name} is {textless[0].reason}")
    log_left(textless)


def _how_files_are_read(settings: CorpusSettings) -> str:
    """Return a name for the code and the settings that decide what a shard holds of a file."""
    as_default = {name: getattr(CorpusSettings(), name) for name in SETTINGS_NOT_IN_SHARDS}
    effective = msgspec.structs.replace(settings, category=settings.category_field, **as_default)
    tokeniser = shards.tokeniser_of(settings)  # The language counts only where it changes this.
    return fingerprint([code_version(module) for module in (__name__, *READER_MODULES)], effective, tokeniser)


def _find_inputs(
    store: Store, paths: Sequence[str], settings: CorpusSettings, outputs: Sequence[str], read_with: str
) -> list[Input]:
    resolve = store.cluster.resolve
    known = KnownVerdicts(store, settings, read_with)
    paths = list(map(resolve, paths))
    inputs = discover(paths, store.cluster.files, settings, known.examine, store.path, list(map(resolve, outputs)))
    _check_options(inputs, settings)
    known.save()
    log_left(inputs)
    return inputs


def _check_options(inputs: list[Input], settings: CorpusSettings) -> None:
    readers = [item.reader for item in inputs if item.reader]
    if settings.years and not any(reader.format in FORMATS_WITH_YEARS for reader in readers):
        raise UsageError("corpus.years is set, but no file of this corpus has years")
    undated = [
        reader for reader in readers if reader.content not in ("text", "trees") and reader.format != "google-books"
    ]
    if settings.period and undated:
        raise UsageError(f"corpus.period is set, but it is for text and Google Books, and not for {undated[0].format}")
    if settings.volumes and any(reader.format != "google-books" for reader in readers):
        raise UsageError("corpus.volumes is set, but only Google Books has volumes")
    untagged = [reader.name for reader in readers if not reader.has_google_tags]
    if settings.tagged and untagged:
        raise UsageError(f"corpus.tagged is set, but {untagged[0]} files have no rows with Google's tags")


def _cut_into_pieces(item: Input) -> Iterator[Piece]:
    if not item.verdict or item.reason:
        return
    whole = Piece(item.source, item.verdict.reader, item.verdict.layout)
    if not item.verdict.splittable or item.source.size <= PIECE_BYTES:
        yield whole
        return
    for start in range(0, item.source.size, PIECE_BYTES):
        yield msgspec.structs.replace(whole, start=start, end=min(start + PIECE_BYTES, item.source.size))


def _count_lines_before(pieces: dict[int, Piece], reports: dict[int, PieceReport]) -> dict[int, int]:
    lines_before = {}
    lines = 0
    for key, piece in pieces.items():
        if piece.start:
            lines_before[key] = lines
        else:
            lines = 0
        if key in reports:  # A dry run reads nothing.
            lines += reports[key].lines
    return lines_before


def _check_bad_rows(corpus: Corpus, settings: CorpusSettings) -> None:
    rejected = corpus.rejected()
    if not rejected:
        return
    rows = sum(report.rows for report in corpus.reports.values())
    worst = max(corpus.reports.values(), key=lambda report: sum(report.rejected.values()))
    worst_file = corpus.pieces[worst.key].source.name
    reasons = "; ".join(f"{count:,}: {reason}" for reason, count in rejected.most_common())
    summary = f"{rejected.total():,} of {rows:,} rows are bad, most of them in {worst_file} ({reasons})"
    if rejected.total() > settings.bad_rows * rows:
        raise InputError(f"{summary}, which is more than corpus.bad_rows={settings.bad_rows} allows")
    log.warning("%s; they are in the table rejects", summary)


def segments_of_texts(cluster: Cluster, texts: DataFrame, settings: CorpusSettings) -> Flow[Segment]:
    """Make the same segments from a DataFrame with one column of text."""
    if settings.unit != "form" and (settings.unit != "lemma" or not has_dictionary(settings.language)):
        raise UsageError("a DataFrame's text has no tags, and its lemmas need a corpus.language that has a dictionary")

    def build(batches: Iterable[pa.Table]) -> Iterator[Segment]:
        builder = SegmentBuilder("text", shards.tokeniser_of(settings), lemmatiser=shards.lemmatiser_of(settings))
        for chunk in (chunk for batch in batches for chunk in batch.column(0).chunks):
            for block in split_long_rows(text_block(chunk, np.arange(len(chunk)), unwrap=settings.unwrap)):
                builder.add(piece=0, block=block)  # With no files, all the text is one piece.
                if builder.is_full:
                    yield from builder.flush()
        yield from builder.flush()

    return Flow.of_dataframe(cluster, texts).pipe(build)
