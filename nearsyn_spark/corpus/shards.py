"""Writing pieces of files into a shard, in a worker."""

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
from nearsyn_spark.corpus.lemmas import Lemmatiser
from nearsyn_spark.corpus.reading import REJECTS, Piece, Reading
from nearsyn_spark.corpus.segment import UNKNOWN_ID, Segment
from nearsyn_spark.corpus.segmenter import SegmentBuilder
from nearsyn_spark.corpus.shard_encoding import encode_segment
from nearsyn_spark.corpus.shard_files import SHARD_SCHEMA, StoredSegment, read_segment
from nearsyn_spark.corpus.sources import Opener, Source
from nearsyn_spark.errors import InputError
from nearsyn_spark.language.languages import DOTLESS_I_LANGUAGES
from nearsyn_spark.language.tokeniser import Tokeniser
from nearsyn_spark.numeric.arrays import offsets_of, take
from nearsyn_spark.numeric.hashing import hash_words
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.store.files import Files, Readable
from nearsyn_spark.store.parts import PartWriter, create_part
from nearsyn_spark.store.tables import fingerprint, part_name, read_row_groups

SKETCH_SIZE = 128


class PieceReport(msgspec.Struct):
    """What was found in reading a piece. `rejected` counts its bad rows by reason."""

    key: int
    rows: int
    records: int
    rejected: dict[str, int]
    lines: int = 0
    name_hash: int = 0  # The same for every version of the file.
    left: str = ""  # Why the file is left, if only reading it showed that it has no text.


class Contents(msgspec.Struct):
    """What a shard holds."""

    segments: list[StoredSegment] = []
    pieces: list[PieceReport] = []
    rejects_file: str = ""


def hash_name(source: Source) -> int:
    return int(fingerprint(source.name), 16) >> 1


def tokeniser_of(settings: CorpusSettings) -> Tokeniser:
    dotless_i = settings.language in DOTLESS_I_LANGUAGES
    keeps_tags = settings.tagged if settings.unit == "form" else settings.unit == "lemma-pos"
    return Tokeniser(lowercase=settings.lowercase, tagged=keeps_tags, dotless_i=dotless_i)


def lemmatiser_of(settings: CorpusSettings) -> Lemmatiser | None:
    if settings.unit == "form":
        return None
    keeps_tags = settings.unit == "lemma-pos"
    return Lemmatiser(settings.language, keeps_tags, reads_tagged_rows=keeps_tags or settings.tagged)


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
    builder = SegmentBuilder("text", tokeniser_of(settings), lemmatiser=lemmatiser_of(settings))
    for file, group in groupby(pieces, key=lambda job: job[0].source.file):
        jobs = list(group)
        files = jobs[0][1]
        with _checked_unchanged(files, file), Opener() as opener:
            for piece, _ in jobs:
                reader = READERS[piece.reader]
                # Small files of sentences share segments. Counts do not, since each file's are judged apart.
                if reader.content not in ("text", "trees") or reader.content != builder.content:
                    yield from builder.flush()
                    builder = SegmentBuilder(
                        reader.content, builder.tokeniser, reader.has_google_tags, builder.lemmatiser
                    )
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
    records = builder.records_of_piece[key]
    name_hash = hash_name(reading.piece.source)
    rejected = dict(reading.rejected)
    on_piece(PieceReport(key, reading.rows, records, rejected, reading.line_count, name_hash, reading.left))


def describe(segment: Segment, file: str = "", row_group: int = 0) -> StoredSegment:
    piece_bounds = segment.offsets[offsets_of(segment.piece_rows)]
    form_hashes = hash_words(segment.written).astype(np.uint32)
    forms_by_piece = np.split(segment.forms, piece_bounds[1:-1])
    return StoredSegment(
        file=file,
        row_group=row_group,
        order=segment.order,
        pieces=segment.pieces.tolist(),
        piece_rows=segment.piece_rows.tolist(),
        piece_tokens=np.diff(piece_bounds).tolist(),
        piece_digests=[int(take(form_hashes, forms).sum()) for forms in forms_by_piece],
        has_arcs=bool(segment.heads.any()),
        words=len(segment.words),
        mass=float(segment.weights.sum(dtype=np.float64)),
        least=int(segment.weights.min()),
        first_words=_sketch_first_words(segment) if segment.order > 0 else [],
    )


def _sketch_first_words(ngrams: Segment) -> list[int]:
    begins_row = np.zeros(len(ngrams.words), bool)
    begins_row[ngrams.tokens[:: ngrams.order]] = True
    begins_row[: UNKNOWN_ID + 1] = False
    hashes = hash_words(ngrams.words)[begins_row] >> np.uint64(32)
    return np.sort(hashes)[:SKETCH_SIZE].tolist()


class _ShardWriter(ExitStack):
    """Writes a shard's file of segments and its file of bad rows, each only if there is something to put in it."""

    def __init__(self, files: Files, folder: str) -> None:
        super().__init__()
        self.contents = Contents()
        self._files = files
        self._folder = folder
        self._name = part_name(0)
        self._writers: dict[str, PartWriter] = {}
        self._cells_written = 0

    def _write(self, file: str, rows: pa.Table) -> None:
        if file not in self._writers:
            options = {"compression": "lz4", "use_dictionary": False, "write_statistics": False}
            part = create_part(self._files, f"{self._folder}/{file}", rows.schema, **options)
            self._writers[file] = self.enter_context(part)
        self._writers[file].write_table(rows)

    def add_segments(self, segments: Iterable[Segment]) -> None:
        for segment in segments:
            self.contents.segments.append(describe(segment, self._name, self._cells_written))
            for cell in encode_segment(segment):
                self._write(self._name, pa.table([[cell]], schema=SHARD_SCHEMA))
                self._cells_written += 1

    def add_rejects(self, rows: list[dict[str, Any]]) -> None:
        if rows:
            self.contents.rejects_file = f"_rejects-{self._name}"
            schema = REJECTS.append(pa.field("piece", pa.int64()))
            self._write(self.contents.rejects_file, pa.Table.from_pylist(rows, schema))


def write_shard(pieces: Iterable[tuple[Piece, Files]], settings: CorpusSettings, files: Files, folder: str) -> Contents:
    """Read pieces of corpus files, each from its file system, into a shard."""
    with _ShardWriter(files, folder) as writer:
        writer.add_segments(read_pieces(pieces, settings, writer.contents.pieces.append, writer.add_rejects))
    return writer.contents


def write_segments(segments: Iterable[Segment], reports: Iterable[PieceReport], files: Files, folder: str) -> Contents:
    """Write a shard of segments that were made from others."""
    with _ShardWriter(files, folder) as writer:
        writer.add_segments(segments)
        writer.contents.pieces += reports
    return writer.contents


def rewrite_shards(old: list[Contents], files: Files, folder: str) -> Contents:
    """Write one shard with the pieces that these list."""
    with _ShardWriter(files, folder) as writer:
        segments = [stored for contents in old for stored in contents.segments]
        writer.add_segments(compact(read_segment(files, stored, with_forms=True) for stored in segments))
        for contents in old:
            writer.contents.pieces += contents.pieces
            for rows in read_rejects(files, contents):
                writer.add_rejects(rows.to_pylist())
    return writer.contents


def read_rejects(files: Readable, contents: Contents) -> Iterator[pa.Table]:
    """Yield the bad rows of `contents.pieces`, numbered within their pieces."""
    keys = pa.array([report.key for report in contents.pieces if report.rejected], pa.int64())
    if contents.rejects_file and len(keys):
        for rows in read_row_groups(files, contents.rejects_file):
            yield rows.filter(pc.is_in(rows["piece"], keys))
