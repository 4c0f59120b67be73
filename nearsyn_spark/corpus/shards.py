"""Writing pieces of files into a shard, in a worker, and reading its segments back."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import groupby
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus.compaction import compact
from nearsyn_spark.corpus.formats import READERS
from nearsyn_spark.corpus.guards import reaching
from nearsyn_spark.corpus.reading import REJECTS, Piece, Reading
from nearsyn_spark.corpus.segment import SHARD_SCHEMA, UNKNOWN_ID, Segment
from nearsyn_spark.corpus.segmenter import SegmentBuilder
from nearsyn_spark.corpus.sources import Opener, Source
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
    lines: int = 0


class Contents(msgspec.Struct):
    """Of a shard."""

    segments: list[StoredSegment] = []
    pieces: list[PieceReport] = []
    rejects_file: str = ""


def tokeniser_of(settings: CorpusSettings) -> Tokeniser:
    return Tokeniser(lowercase=settings.lowercase, tagged=settings.tagged)


@contextmanager
def _checked_unchanged(files: Files, file: Source) -> Iterator[None]:
    """Check the file after reading it. A change is the likelier cause of any fault, so it is reported in its place."""
    try:
        yield
    finally:
        with reaching(file.path):
            entries = files.match(file.location)
        if [(entry.modified, entry.size) for entry in entries] != [(file.modified, file.size)]:
            raise InputError(f"{file.path} changed while it was being read: run again once it is whole")


def read_pieces(
    pieces: Iterable[tuple[Piece, Files]],
    settings: CorpusSettings,
    on_piece: Callable[[PieceReport], None],
    on_rejects: Callable[[list[dict[str, Any]]], None],
) -> Iterator[Segment]:
    """Yield the segments of the pieces. The members of an archive should come together, in their order there."""
    builder = SegmentBuilder("text", tokeniser_of(settings))
    for file, group in groupby(pieces, key=lambda job: job[0].source.file):
        jobs = list(group)
        files = jobs[0][1]
        with _checked_unchanged(files, file), Opener() as opener:
            for piece, _ in jobs:
                reader = READERS[piece.reader]
                # Small files of sentences share segments. N-grams do not, since each file's orders are judged apart.
                if reader.content == "ngrams" or reader.content != builder.content:
                    yield from builder.flush()
                    builder = SegmentBuilder(reader.content, builder.tokeniser, reader.has_google_tags)
                with opener.open(files, piece.source) as content:
                    yield from _read_piece(Reading(piece, content, settings, on_rejects), builder, on_piece)
    yield from builder.flush()


def _read_piece(
    reading: Reading, builder: SegmentBuilder, on_piece: Callable[[PieceReport], None]
) -> Iterator[Segment]:
    """Add a piece to the builder, and yield the segments that fill up."""
    key = reading.piece.key
    for block in READERS[reading.piece.reader].read(reading):
        builder.add(key, block)
        if builder.is_full:
            yield from builder.flush()
    on_piece(PieceReport(key, reading.rows, builder.records_of_piece[key], dict(reading.rejected), reading.line_count))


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
        writer.add_segments(compact(read_segment(files, stored) for own in old for stored in own.segments))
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
