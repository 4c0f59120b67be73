"""Which reader a file needs, judged from the file alone."""

import re
import zlib
from collections.abc import Iterator
from typing import Any

import msgspec
import pyarrow.parquet as pq

from nearsyn_spark.corpus import archives, kinds, streams
from nearsyn_spark.corpus.faults import MAX_ROW_BYTES
from nearsyn_spark.corpus.formats import READERS, readers_for
from nearsyn_spark.corpus.guards import blaming
from nearsyn_spark.corpus.reading import Reader
from nearsyn_spark.corpus.samples import JSON_OPENING, SAMPLE_BYTES, Ambiguous, Layout, Sample, Unreadable
from nearsyn_spark.corpus.sources import Content, Source, decompress, make_seekable, open_stored
from nearsyn_spark.errors import InputError
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.store.decoding import find_encoding
from nearsyn_spark.store.files import Readable

EMPTY = "empty"
NOT_TEXT = "not text"
STILL_ZEROS = "still zeros: allocated, but not yet written"
NO_COLUMNS = "a table with no column of text, or of n-grams and counts (see corpus.text_field, corpus.count_field)"

ARPA_HEADER = re.compile(rb"^\\data\\\s+ngram +1=", re.MULTILINE)
JSON_SAMPLE_BYTES = 1 << 20  # A record's text may come after long fields of other kinds.
MOST_NUL_SHARE = 1 / 1000  # Random bytes have four times as many.
DISK_SECTOR_BYTES = 512


class Verdict(msgspec.Struct, frozen=True, omit_defaults=True):
    """How to read a file or member. The files beside it may yet change this."""

    source: Source
    reader: str = ""
    layout: Layout = {}
    splittable: bool = False
    sample_rows: int = 0
    checksum: int = 0  # Of the sample, to tell a copy from a namesake.
    reason: str = ""  # Why it is left.
    doubt: str = ""  # What the user must decide, unless it is an odd page among documents.
    error: str = ""  # What stops the job, unless its name has it left.


def examine(files: Readable, file: Source, settings: CorpusSettings) -> list[Verdict]:
    """Open a file once, and return the verdict on it, or on each of its members."""
    if not file.size:
        return [Verdict(file, reason=EMPTY)]
    with open_stored(files, file) as stored:
        if archives.is_zip(file.path) and any(stored.peek(DISK_SECTOR_BYTES)):
            return _judge_members(file, archives.zip_members(stored, file), settings)
        with decompress(stored, file.path) as content:
            beginning = content.stream.peek(DISK_SECTOR_BYTES)
            if archives.is_tar(beginning) or (archives.TAR_NAME.search(file.path) and any(beginning)):
                return _judge_members(file, archives.tar_members(content, file), settings)
            return [_judge(file, content, settings)]


def _judge_members(file: Source, members: Iterator[archives.Member], settings: CorpusSettings) -> list[Verdict]:
    verdicts = {}  # By name, since a later member replaces an earlier one.
    for source, opening in members:
        if opening is None:
            verdicts[source.member] = Verdict(source, reason=kinds.LINK_IN_ARCHIVE)
            continue
        try:
            with opening as content:
                verdicts[source.member] = _judge(source, content, settings)
        except InputError as error:
            verdicts[source.member] = Verdict(source, error=str(error))
    return list(verdicts.values()) or [Verdict(file, reason=EMPTY)]


def _judge(source: Source, content: Content, settings: CorpusSettings) -> Verdict:
    try:
        sample = take_sample(source, content, settings)
    except Unreadable as unreadable:
        return Verdict(source, reason=str(unreadable))
    facts: dict[str, Any] = {"sample_rows": len(sample.lines), "checksum": zlib.crc32(sample.raw)}
    try:
        reader, layout = _choose_reader(sample)
    except Unreadable as unreadable:
        return Verdict(source, reason=str(unreadable), **facts)
    except Ambiguous as doubt:
        return Verdict(source, "text" if doubt.may_be_prose else "", doubt=str(doubt), **facts)
    if not reader.binary and not sample.is_whole and _ends_in_zeros(source, content):
        return Verdict(source, reason=STILL_ZEROS)
    can_seek = content.is_plain and (reader.binary or find_encoding(sample.raw, settings.encoding) == "utf-8")
    reason = kinds.why_text_is_left(sample) if reader.name in ("text", "text-wrapped") else ""
    return Verdict(source, reader.name, layout, can_seek and reader.row_start is not None, reason=reason, **facts)


def take_sample(source: Source, content: Content, settings: CorpusSettings) -> Sample:
    wanted = SAMPLE_BYTES
    raw = b"".join(streams.read_chunks(content.stream, wanted))
    if not raw.strip(b"\0"):
        raise Unreadable(STILL_ZEROS if raw else EMPTY)
    if archives.is_tar(raw) or archives.is_zip(source.name):
        raise Unreadable(kinds.NESTED_ARCHIVE)
    if raw.startswith(b"PAR1") and b"\0" in raw:
        with make_seekable(content, raw) as stream, blaming(source.name):
            return Sample(source.name, b"", settings, pq.read_schema(stream), raw)
    head = _decode_sample(source, raw, settings)
    if JSON_OPENING.match(head):
        # Read on until the last part read holds a line's end, so that the first record is likely to be whole.
        chunk = raw
        while len(raw) == wanted < MAX_ROW_BYTES and (wanted < JSON_SAMPLE_BYTES or b"\n" not in chunk):
            chunk = b"".join(streams.read_chunks(content.stream, wanted))
            raw += chunk
            wanted *= 2
        head = _decode_sample(source, raw, settings)
    return Sample(source.name, head, settings, raw=raw, is_whole=len(raw) < wanted)


def _decode_sample(source: Source, raw: bytes, settings: CorpusSettings) -> bytes:
    try:
        return b"".join(streams.to_utf8([raw], settings.encoding))
    except UnicodeError:  # UTF-16 and UTF-32 insist on their marks.
        if b"\0" in raw:
            return raw
        raise InputError(f"{source.name}: the text is not valid {settings.encoding} (see corpus.encoding)") from None


def _ends_in_zeros(source: Source, content: Content) -> bool:
    """Tell whether a download has filled only the beginning of the space that it took."""
    if not content.is_plain:
        return False
    content.stream.seek(source.size - DISK_SECTOR_BYTES)
    return not any(content.stream.read(DISK_SECTOR_BYTES))


def _choose_reader(sample: Sample) -> tuple[Reader, Layout]:
    readers = readers_for(sample.settings.format)
    for reader in readers:
        if reader.binary and (layout := reader.recognise(sample)) is not None:
            return reader, layout
    if sample.parquet_schema is not None:
        raise Unreadable(NO_COLUMNS if sample.settings.format == "table" else "a parquet file")
    _check_is_text(sample)
    for reader in readers:
        if not reader.binary and (layout := reader.recognise(sample)) is not None:
            return reader, layout
    if sample.settings.format in ("auto", "table"):
        raise Unreadable(NO_COLUMNS)
    # The user named the format, so its parser will say what is wrong, and in which row.
    return READERS.get(sample.settings.format, readers[0]), {}


def _check_is_text(sample: Sample) -> None:
    if sample.head.count(b"\0") > MOST_NUL_SHARE * len(sample.head) or sample.raw.startswith(b"%PDF"):
        is_unfinished = b"\0" not in sample.raw.rstrip(b"\0") and sample.raw.endswith(bytes(DISK_SECTOR_BYTES))
        raise Unreadable(STILL_ZEROS if is_unfinished else NOT_TEXT)
    if sample.is_whole and not sample.lines:
        raise Unreadable(EMPTY)
    if b"\\data\\" in sample.head and ARPA_HEADER.search(sample.head):
        raise Ambiguous(f"{sample.name} is an ARPA language model, which holds probabilities and no counts")
