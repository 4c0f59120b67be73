"""The scan: each corpus file is read once, ever, into a shard. Every later pass reads shards."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from nearsyn_spark.corpus import shards
from nearsyn_spark.corpus.build.shard_index import ShardIndex
from nearsyn_spark.corpus.detect import Verdict
from nearsyn_spark.corpus.discover import Input, discover
from nearsyn_spark.corpus.formats import READERS
from nearsyn_spark.corpus.formats.text import text_block
from nearsyn_spark.corpus.reading import REJECTS, Piece
from nearsyn_spark.corpus.segment import Segment
from nearsyn_spark.corpus.segmenter import SegmentBuilder
from nearsyn_spark.corpus.shards import PieceReport, StoredSegment
from nearsyn_spark.errors import InputError, UsageError
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.spark.cluster import Cluster, pack
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.store.tables import code_version, fingerprint, read_row_groups

log = logging.getLogger("nearsyn")
PIECE_BYTES = 32 << 20


@dataclass
class Corpus:
    """The scanned corpus: what was found, and where its segments are."""

    store: Store
    fingerprint: str
    inputs: list[Input]
    pieces: dict[int, Input]  # in the order of files and bytes
    reports: dict[int, PieceReport]
    segments: list[StoredSegment]
    rejects_files: list[str]
    shard_index: ShardIndex

    def read(self, segments: Sequence[tuple[StoredSegment, Any]]) -> Flow[tuple[Segment, Any]]:
        """Segments, each with what its reader needs to know, dealt evenly to tasks."""
        cluster, files = self.store.cluster, self.store.files
        tasks = cluster.partitions(sum(stored.tokens for stored, _ in segments), 4)
        dealt = pack(segments, lambda item: item[0].tokens + 10 * item[0].words, tasks)
        return Flow.of_tasks(cluster, dealt).map(lambda item: (shards.read_segment(files, item[0]), item[1]))

    def rejected(self) -> Counter[str]:
        return sum((Counter(report.rejected) for report in self.reports.values()), Counter())

    def rejects(self) -> Flow[pa.Table]:
        files = self.store.files
        return (
            Flow.of_tasks(self.store.cluster, [[path] for path in self.rejects_files])
            .flat_map(lambda path: read_row_groups(files, path))
            .map(lambda rows: rows.select(REJECTS.names))
        )


def scan(store: Store, paths: Sequence[str], settings: CorpusSettings) -> Corpus:
    for_shards = {"document": "record", "bad_rows": 0.0, "language": "auto", "category": settings.category_field}
    read_with = fingerprint(code_version(__name__), msgspec.structs.replace(settings, **for_shards))
    inputs = _discovered(store, paths, settings, read_with)
    pieces = {piece.key: (piece, item) for item in inputs if item.content for piece in _pieces(item)}
    shard_index = ShardIndex(store, read_with)
    found = [
        shard.contents for shard in shard_index.holding({key: piece for key, (piece, _) in pieces.items()}, settings)
    ]
    corpus = Corpus(
        store,
        fingerprint(read_with, list(pieces)),
        inputs,
        {key: item for key, (_, item) in pieces.items()},
        {report.key: report for own in found for report in own.pieces},
        [stored for own in found for stored in own.segments],
        [own.rejects_file for own in found if own.rejects_file],
        shard_index,
    )
    _check_bad_rows(corpus, settings)
    return corpus


def _discovered(store: Store, paths: Sequence[str], settings: CorpusSettings, read_with: str) -> list[Input]:
    """Each file's format is recorded, so that it need not be opened to tell that again."""
    earlier = [table.facts["files"] for table in store.finished("formats") if table.facts["read_with"] == read_with]
    known = {verdict.source: verdict for own in earlier for verdict in msgspec.convert(own, list[Verdict])}
    inputs = discover([store.cluster.resolve(path) for path in paths], store.cluster.files, settings, known, store.path)
    _check_options(inputs, settings)
    facts = {"read_with": read_with, "files": [item.detected or Verdict(item.source) for item in inputs]}
    store.record("formats", facts)
    return inputs


def _check_options(inputs: list[Input], settings: CorpusSettings) -> None:
    readers = [READERS[item.verdict.reader] for item in inputs if item.verdict and item.content]
    if settings.years and not any(reader.format in ("google-books", "syntactic-ngrams") for reader in readers):
        raise UsageError("corpus.years is set, but no file of this corpus has years")
    if settings.volumes and any(reader.format != "google-books" for reader in readers):
        raise UsageError("corpus.volumes is set, but only Google Books has volumes")
    if settings.tagged and (plain := [reader.name for reader in readers if not reader.has_google_tags]):
        raise UsageError(f"corpus.tagged is set, but {plain[0]} files have no rows with Google's tags")


def _pieces(item: Input) -> Iterator[Piece]:
    assert item.verdict
    whole = Piece(item.source, item.verdict.reader, item.verdict.layout)
    if not item.verdict.splittable or item.source.size <= PIECE_BYTES:
        yield whole
        return
    for start in range(0, item.source.size, PIECE_BYTES):
        yield msgspec.structs.replace(whole, start=start, end=min(start + PIECE_BYTES, item.source.size))


def _check_bad_rows(corpus: Corpus, settings: CorpusSettings) -> None:
    if not (rejected := corpus.rejected()):
        return
    rows = sum(report.rows for report in corpus.reports.values())
    worst = max(corpus.reports.values(), key=lambda report: sum(report.rejected.values()))
    summary = (
        f"{rejected.total():,} of {rows:,} rows are bad, most of them in {corpus.pieces[worst.key].source.name} ("
        + "; ".join(f"{count:,}: {reason}" for reason, count in rejected.most_common())
        + ")"
    )
    if rejected.total() > settings.bad_rows * rows:
        raise InputError(f"{summary}, which is more than corpus.bad_rows={settings.bad_rows} allows")
    log.warning("%s; they are in the table rejects", summary)


def segments_of_texts(cluster: Cluster, texts: DataFrame, settings: CorpusSettings) -> Flow[Segment]:
    """The same segments from a DataFrame with one column of text."""

    def build(batches: Iterable[pa.Table]) -> Iterator[Segment]:
        builder = SegmentBuilder("text", shards.tokeniser_of(settings))
        for chunk in (chunk for batch in batches for chunk in batch.column(0).chunks):
            builder.add(0, text_block(chunk, np.arange(len(chunk))))
            if builder.is_full:
                yield from builder.flush()
        yield from builder.flush()

    return Flow.of_dataframe(cluster, texts).pipe(build)
