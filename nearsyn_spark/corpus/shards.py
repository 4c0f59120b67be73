"""Writing pieces of files into a shard, in a worker, and reading its segments back."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus import streams
from nearsyn_spark.corpus.compaction import compacted
from nearsyn_spark.corpus.formats import READERS
from nearsyn_spark.corpus.reading import REJECTS, Piece, Reading
from nearsyn_spark.corpus.segment import SHARD_SCHEMA, UNKNOWN_ID, Segment
from nearsyn_spark.corpus.segmenter import SegmentBuilder
from nearsyn_spark.errors import InputError
from nearsyn_spark.language.tokeniser import Tokeniser
from nearsyn_spark.numeric.hashing import hash_words
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.store.files import Files, Readable
from nearsyn_spark.store.parts import PartWriter, create_part, open_part
from nearsyn_spark.store.tables import part_name, read_row_groups

SKETCH_SIZE = 128


class StoredSegment(msgspec.Struct):
    """Where one segment is, and what planning needs to know of it."""

    file: str
    row_group: int
    order: int
    pieces: list[int]
    rows: int
    tokens: int
    words: int
    mass: float  # the rows' summed weights
    least: int  # and the least of them
    first_words: list[int]  # of n-grams: the lowest hashes of the words that begin a row

    def only(self, pieces: list[int]) -> "StoredSegment":
        """`tokens` is then an estimate."""
        return msgspec.structs.replace(self, pieces=pieces, tokens=self.tokens * len(pieces) // len(self.pieces))


class PieceReport(msgspec.Struct):
    key: int
    rows: int
    records: int
    rejected: dict[str, int]


class Contents(msgspec.Struct):
    """Of a shard."""

    segments: list[StoredSegment] = []
    pieces: list[PieceReport] = []
    rejects_file: str = ""


def tokeniser_of(settings: CorpusSettings) -> Tokeniser:
    return Tokeniser(lowercase=settings.lowercase, tagged=settings.tagged)


@contextmanager
def _unchanged(files: Files, source: streams.Source) -> Iterator[None]:
    """A change is the likelier cause of any fault that reading found, so it is reported in its place."""
    try:
        yield
    finally:
        found = [(entry.modified, source.size if source.member else entry.size) for entry in files.match(source.path)]
        if found != [(source.modified, source.size)]:
            raise InputError(f"{source.path} changed while it was being read: run again once it is whole")


def read_pieces(
    pieces: Iterable[tuple[Piece, Files]],
    settings: CorpusSettings,
    on_piece: Callable[[PieceReport], None],
    on_rejects: Callable[[list[dict[str, Any]]], None],
) -> Iterator[Segment]:
    """Small files of sentences share segments. N-grams do not, since each file's orders are judged apart."""
    builder = SegmentBuilder("text", tokeniser_of(settings))
    for piece, files in pieces:
        reader, key = READERS[piece.reader], piece.key
        if reader.content == "ngrams" or reader.content != builder.content:
            yield from builder.flush()
            builder = SegmentBuilder(reader.content, builder.tokeniser, reader.has_google_tags)
        with (
            _unchanged(files, piece.source),
            streams.blaming(piece.source.name),
            streams.open_source(files, piece.source) as (stream, _),
        ):
            reading = Reading(piece, stream, settings, on_rejects)
            for block in reader.read(reading):
                builder.add(key, block)
                if builder.is_full:
                    yield from builder.flush()
        on_piece(PieceReport(key, reading.rows, builder.records_of_piece[key], dict(reading.rejected)))
    yield from builder.flush()


def describe(segment: Segment, file: str = "", row_group: int = 0) -> StoredSegment:
    sketch = np.zeros(0, np.uint64)
    if segment.order > 0:
        begins_row = np.zeros(len(segment.words), bool)
        begins_row[segment.tokens[:: segment.order]] = True
        begins_row[: UNKNOWN_ID + 1] = False
        sketch = np.sort(hash_words(segment.words)[begins_row] >> np.uint64(32))[:SKETCH_SIZE]
    sizes = len(segment.lengths), len(segment.tokens), len(segment.words)
    mass = float(segment.weights.sum(dtype=np.float64))
    return StoredSegment(
        file,
        row_group,
        segment.order,
        segment.pieces.tolist(),
        *sizes,
        mass,
        int(segment.weights.min()),
        sketch.tolist(),
    )


class _Writer(ExitStack):
    def __init__(self, files: Files, folder: str) -> None:
        super().__init__()
        self.files, self.folder, self.name, self.contents = files, folder, part_name(0), Contents()
        self._writers: dict[str, PartWriter] = {}

    def _write(self, file: str, rows: pa.Table) -> None:
        if file not in self._writers:
            options = {"compression": "lz4", "use_dictionary": False, "write_statistics": False}
            part = create_part(self.files, f"{self.folder}/{file}", rows.schema, **options)
            self._writers[file] = self.enter_context(part)
        self._writers[file].write_table(rows)

    def add_segments(self, segments: Iterable[Segment]) -> None:
        for segment in segments:
            self._write(self.name, segment.to_row().cast(SHARD_SCHEMA))
            self.contents.segments.append(describe(segment, self.name, len(self.contents.segments)))

    def add_rejects(self, rows: list[dict[str, Any]]) -> None:
        if rows:
            self.contents.rejects_file = f"_rejects-{self.name}"
            schema = REJECTS.append(pa.field("piece", pa.int64()))
            self._write(self.contents.rejects_file, pa.Table.from_pylist(rows, schema))


def write_shard(pieces: Iterable[tuple[Piece, Files]], settings: CorpusSettings, files: Files, folder: str) -> Contents:
    with _Writer(files, folder) as writer:
        writer.add_segments(read_pieces(pieces, settings, writer.contents.pieces.append, writer.add_rejects))
    return writer.contents


def rewrite_shards(old: list[Contents], files: Files, folder: str) -> Contents:
    """One shard with the pieces that these list."""
    with _Writer(files, folder) as writer:
        writer.add_segments(compacted(read_segment(files, stored) for own in old for stored in own.segments))
        for own in old:
            writer.contents.pieces += own.pieces
            keys = pa.array([report.key for report in own.pieces], pa.int64())
            for rows in read_row_groups(files, own.rejects_file) if own.rejects_file else ():
                writer.add_rejects(rows.filter(pc.is_in(rows["piece"], keys)).to_pylist())
    return writer.contents


def read_segment(files: Readable, stored: StoredSegment) -> Segment:
    """The rows of `stored.pieces`: the segment may also hold files that have since left the corpus."""
    with open_part(files, stored.file) as parquet:
        row = parquet.read_row_group(stored.row_group, use_threads=False)
    segment = Segment.from_row(row)
    if len(segment.pieces) == len(stored.pieces):
        return segment
    return segment.select(np.repeat(np.isin(segment.pieces, stored.pieces), segment.piece_rows))
