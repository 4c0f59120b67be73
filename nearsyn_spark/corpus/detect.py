"""Which reader a file needs, from its first rows."""

import codecs
import re
from typing import Any

import msgspec
import pyarrow.parquet as pq

from nearsyn_spark.corpus import streams
from nearsyn_spark.corpus.formats import READERS, tabular
from nearsyn_spark.corpus.reading import SAMPLE_BYTES, Sample
from nearsyn_spark.corpus.streams import Source
from nearsyn_spark.errors import InputError
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.store.files import Readable

NO_COLUMNS = "a table with no column of text, or of n-grams and counts (see corpus.text_field, corpus.count_field)"
COUNTED = r'.*\D[\t,;]"?\d[\d.eE+]*"?'


class Verdict(msgspec.Struct, frozen=True):
    """How to read a file; or, with no reader, why it is left."""

    source: Source
    reader: str = ""
    layout: dict[str, Any] = {}
    splittable: bool = False
    sample_rows: int = 0
    reason: str = ""


def take_sample(files: Readable, source: Source, settings: CorpusSettings) -> tuple[Sample, bool]:
    """The file's beginning, with at least one whole line, and whether the file is stored plain."""
    with streams.blaming(source.name), streams.open_source(files, source) as (stream, plain):
        head = b""
        for chunk in streams.chunks(stream, settings.encoding, streams.MAX_LINE_BYTES):
            head += chunk
            if b"\n" in chunk or not head.lstrip().startswith(b"{"):
                break
        head = head[: max(SAMPLE_BYTES, head.find(b"\n") + 1)]
        schema = pq.read_schema(stream) if head.startswith(b"PAR1") and b"\0" in head else None
    return Sample(source.name, b"" if schema else head, settings, schema), plain


def detect(files: Readable, source: Source, settings: CorpusSettings) -> Verdict:
    sample, plain = take_sample(files, source, settings)
    if reason := _why_unreadable(sample):
        return Verdict(source, reason=reason)
    readers = [reader for reader in READERS.values() if settings.format in ("auto", reader.format)]
    for reader in readers:
        if (layout := reader.recognise(sample)) is not None:
            break
    else:
        if settings.format == "table" or sample.parquet_schema:
            return Verdict(source, reason=NO_COLUMNS if settings.format == "table" else "a parquet file")
        # The user named the format, so its parser will say what is wrong, and in which row.
        reader, layout = readers[0], {}
    if reader.name == "text" and settings.format == "auto" and tabular.is_named_as_table(sample):
        return Verdict(source, reason=NO_COLUMNS)
    if reader.name == "text" and settings.format == "auto" and len(sample.lines) > 2 and sample.share(COUNTED) > 0.95:
        raise InputError(
            f"each line of {source.name} ends in a number: if they are n-grams and counts, name it .csv and give it "
            "the header `ngram,count`; if they are running text, set corpus.format=text"
        )
    seekable = plain and (streams.is_utf8(settings.encoding) or sample.parquet_schema is not None)
    return Verdict(source, reader.name, layout, seekable and reader.row_start is not None, len(sample.lines))


def _why_unreadable(sample: Sample) -> str:
    if sample.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError(f"{sample.name} is not UTF-8: set corpus.encoding=utf-16")
    if sample.head[257:262] == b"ustar":
        raise InputError(f"{sample.name} is a tar archive: unpack it first")
    if re.search(rb"^\\data\\\s+ngram +1=", sample.head, re.MULTILINE):
        raise InputError(f"{sample.name} is an ARPA language model, which holds probabilities and no counts")
    if sample.head.count(b"\0") > len(sample.head) / 1000 or sample.head.startswith(b"%PDF"):
        return "not text"
    return "" if sample.lines or sample.parquet_schema or len(sample.head) >= SAMPLE_BYTES else "empty"
