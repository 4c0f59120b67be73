"""The scan: each corpus file is read once, ever, into a shard. Every later pass reads shards."""

import logging
import math
import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from nearsyn_spark.corpus import shards
from nearsyn_spark.corpus.builder import SegmentBuilder
from nearsyn_spark.corpus.detect import Verdict
from nearsyn_spark.corpus.discover import Input, discover
from nearsyn_spark.corpus.formats import READERS
from nearsyn_spark.corpus.formats.text import text_block
from nearsyn_spark.corpus.reading import REJECTS, Piece
from nearsyn_spark.corpus.segment import Segment
from nearsyn_spark.corpus.shards import PieceReport, Stored, TaskReport
from nearsyn_spark.engine.cluster import Cluster, pack
from nearsyn_spark.engine.flow import Flow, task_number
from nearsyn_spark.errors import InputError, UsageError
from nearsyn_spark.settings import CorpusSettings
from nearsyn_spark.store.builder import Store
from nearsyn_spark.store.tables import Part, Table, fingerprint, read_row_groups

log = logging.getLogger("nearsyn")
SHARD_VERSION = 1
PIECE_BYTES = 32 << 20
TASK_BYTES = 256 << 20


class ShardFacts(msgspec.Struct):
    read_with: str
    verdicts: list[Verdict]
    tasks: list[TaskReport]


@dataclass
class Corpus:
    """The scanned corpus: what was found, and where its segments are."""

    store: Store
    fingerprint: str
    inputs: list[Input]
    pieces: dict[int, Input]  # in the order of files and bytes
    reports: dict[int, PieceReport]
    segments: list[Stored]
    rejects_files: list[str]

    def read(self, segments: Sequence[tuple[Stored, Any]]) -> Flow[tuple[Segment, Any]]:
        """Segments, each with what its reader needs to know, dealt evenly to tasks."""
        cluster, files = self.store.cluster, self.store.files
        tasks = cluster.partitions(sum(stored.tokens for stored, _ in segments), 4)
        dealt = pack(segments, lambda item: item[0].tokens + 10 * item[0].words, tasks)
        return Flow.of_tasks(cluster, dealt).map(lambda item: (shards.read_segment(files, item[0]), item[1]))

    def rejected(self) -> Counter[str]:
        return sum((Counter(report.rejected) for report in self.reports.values()), Counter())

    def rejects(self) -> Flow[pa.Table]:
        files, live = self.store.files, pa.array(list(self.pieces), pa.int64())
        return (
            Flow.of_tasks(self.store.cluster, [[path] for path in self.rejects_files])
            .flat_map(lambda path: read_row_groups(files, path))
            .map(lambda rows: rows.filter(pc.is_in(rows["piece"], live)).select(REJECTS.names))
        )


def scan(store: Store, paths: Sequence[str], settings: CorpusSettings) -> Corpus:
    read_with = fingerprint(SHARD_VERSION, msgspec.structs.replace(settings, document="record", bad_rows=0.0))
    known = [table for table in store.finished("shards") if table.facts["read_with"] == read_with]
    facts = [msgspec.convert(table.facts, ShardFacts) for table in known]
    verdicts = {verdict.source: verdict for shard in facts for verdict in shard.verdicts}
    resolved = [store.cluster.resolve(path) for path in paths]
    inputs = discover(resolved, store.cluster.files, settings, verdicts, store.path)
    _check_options(inputs, settings)

    pieces = {piece.key: (piece, item) for item in inputs if item.content for piece in _pieces(item)}
    scanned = {report.key for shard in facts for task in shard.tasks for report in task.pieces}
    new_pieces = [piece for key, (piece, _) in pieces.items() if key not in scanned]
    new_verdicts = [item.verdict or Verdict(item.source) for item in inputs if item.source not in verdicts]
    if new_pieces or new_verdicts:
        known.append(_scan_pieces(store, new_pieces, settings, ShardFacts(read_with, new_verdicts, [])))

    corpus = Corpus(
        store,
        fingerprint(read_with, list(pieces)),
        inputs,
        {key: item for key, (_, item) in pieces.items()},
        {},
        [],
        [],
    )
    for table in known:
        _add_shard(corpus, table)
    _check_bad_rows(corpus, settings)
    return corpus


def _check_options(inputs: list[Input], settings: CorpusSettings) -> None:
    readers = [READERS[item.verdict.reader] for item in inputs if item.verdict and item.content]
    if settings.years and not any(reader.format in ("google-books", "syntactic-ngrams") for reader in readers):
        raise UsageError("corpus.years is set, but no file of this corpus has years")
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


def _scan_pieces(store: Store, pieces: list[Piece], settings: CorpusSettings, facts: ShardFacts) -> Table:
    cluster, files = store.cluster, store.files

    def cost(piece: Piece) -> int:
        packed = piece.source.member or posixpath.splitext(piece.source.path)[1] in (".gz", ".bz2", ".xz", ".zst")
        return ((piece.end or piece.source.size) - piece.start) * (4 if packed else 1) + 10_000

    def write(folder: str) -> tuple[list[Part], dict[str, Any]]:
        if pieces:
            tasks = cluster.cores * math.ceil(sum(map(cost, pieces)) / TASK_BYTES / cluster.cores)
            dealt = [[(p, cluster.files(p.source.path)) for p in task] for task in pack(pieces, cost, tasks)]
            flow = Flow.of_tasks(cluster, dealt)
            facts.tasks = flow.pipe(
                lambda own: [shards.write_shard(own, settings, files, folder, task_number())]
            ).collect()
        parts = [
            Part(task.segments[0].file, sum(s.rows for s in task.segments)) for task in facts.tasks if task.segments
        ]
        parts += [Part(task.rejects_file, 0) for task in facts.tasks if task.rejects]
        return parts, msgspec.to_builtins(facts)

    return store.build("shards", fingerprint(facts.read_with, facts.verdicts, pieces), write)


def _add_shard(corpus: Corpus, table: Table) -> None:
    folder = table.folder(corpus.store.path)
    for task in msgspec.convert(table.facts, ShardFacts).tasks:
        live = {r.key: r for r in task.pieces if r.key in corpus.pieces and r.key not in corpus.reports}
        corpus.reports |= live
        for stored in task.segments:
            if pieces := [key for key in stored.pieces if key in live]:
                corpus.segments.append(msgspec.structs.replace(stored, file=f"{folder}/{stored.file}", pieces=pieces))
        if any(report.rejected for report in live.values()):
            corpus.rejects_files.append(f"{folder}/{task.rejects_file}")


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
