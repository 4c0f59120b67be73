"""Files that hold many documents as plain text: wikiextractor's output, and Common Crawl's WET."""

import html
import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.blocks import PADDING, Block
from nearsyn_spark.corpus.faults import MAX_ROW_BYTES
from nearsyn_spark.corpus.formats import text
from nearsyn_spark.corpus.formats.text_fields import choose_category
from nearsyn_spark.corpus.guards import blaming
from nearsyn_spark.corpus.reading import BadRow, Reader, Reading
from nearsyn_spark.corpus.samples import Layout, Sample, Unreadable
from nearsyn_spark.corpus.streams import BLOCK_BYTES

PAGE_START = b"<doc "
PAGE_END = b"</doc>"
# A vertical corpus has such a tag too, but then a word a line.
_WIKI_OPENING = re.compile(rb'\s*<doc id="[^"\n]*"(?: revid="\d*")? url="[^"\n]*" title=".*"> *\n(?:[^\t\n]*\n)? *\n')
# What its options --links and --html leave in the text, and what it lets through by mistake.
_WIKI_TAG = re.compile(r"</?(?:a|b|i|br|h\d|li|[uod]l|d[dt]|ref|nowiki|templatestyles|section|onlyinclude)\b[^<>]*>")


def _recognise_wiki(sample: Sample) -> Layout | None:
    if not _WIKI_OPENING.match(sample.head):
        return None
    choose_category(sample, [("folder",)])
    return {}


def _read_wiki(reading: Reading) -> Iterator[Block]:
    for lines in reading.unchecked_lines(PAGE_START):
        yield from _batch(reading, _split_pages(reading, lines))


def _split_pages(reading: Reading, lines: Block) -> Iterator[tuple[int, bytes]]:
    """Yield each page's text, with the number of its first line."""
    number = int(lines.numbers[0])
    for page in lines.data[: -len(PADDING)].tobytes().split(b"\n" + PAGE_START):
        body = page.strip().partition(b"\n")[2]
        if body.endswith(PAGE_END):
            yield number, _unescape(body.removesuffix(PAGE_END))
        elif page.strip():
            reading.rows += 1
            reading.reject([BadRow(number, "the page is cut short: it does not end with </doc>", page)])
        number += page.count(b"\n") + 1


def _unescape(body: bytes) -> bytes:
    if b"&" not in body and b"<" not in body:
        return body
    # Invalid bytes pass through, to be rejected with their page.
    unescaped = html.unescape(body.decode(errors="surrogateescape"))
    return _WIKI_TAG.sub("", unescaped).encode(errors="surrogateescape")


def _recognise_wet(sample: Sample) -> Layout | None:
    if not sample.raw.startswith(b"WARC/"):
        return None
    if re.search(rb"(?im)^WARC-Type: *(response|request|resource|metadata)", sample.raw):
        raise Unreadable("a web archive of whole responses; its WET files can be read")
    choose_category(sample, [("folder",)])
    return {}


def _read_wet(reading: Reading) -> Iterator[Block]:
    return _batch(reading, _read_wet_records(reading))


def _read_wet_records(reading: Reading) -> Iterator[tuple[int, bytes]]:
    """Yield the text of each page, with the number of its record. The format prescribes UTF-8."""
    from fastwarc.warc import ArchiveIterator, WarcRecordType  # Other corpora need not wait for it.

    with blaming(reading.piece.source.name):
        records = iter(ArchiveIterator(reading.stream, parse_http=False))
    number = 0
    while True:
        number += 1
        with blaming(reading.piece.source.name):
            record = next(records, None)
            if record is None:
                return
            length = record.content_length
            body = record.reader.read(min(length, MAX_ROW_BYTES))
        if len(body) < length:
            fault = f"is longer than {MAX_ROW_BYTES >> 20} MiB" if len(body) == MAX_ROW_BYTES else "is cut short"
            reading.rows += 1
            reading.reject([BadRow(number, f"the record {fault}", body)])
        elif record.record_type == WarcRecordType.conversion:
            yield number, body


def _batch(reading: Reading, pages: Iterable[tuple[int, bytes]]) -> Iterator[Block]:
    """Yield blocks with a record for each numbered page. Its lines are its paragraphs."""
    batch: dict[int, bytes] = {}
    size = 0
    for number, page in pages:
        batch[number] = page
        size += len(page)
        if size >= BLOCK_BYTES:
            yield from _make_blocks(reading, batch)
            batch = {}
            size = 0
    if batch:
        yield from _make_blocks(reading, batch)


def _make_blocks(reading: Reading, pages: dict[int, bytes]) -> Iterator[Block]:
    block = text.text_block(pa.array(pages.values(), pa.large_binary()), np.array(list(pages)))
    return text.within_limits(reading, reading.keep_decodable(block))


WIKIEXTRACTOR = Reader(
    "wikiextractor", "wikiextractor", "text", _recognise_wiki, _read_wiki, row_start=PAGE_START, has_records=True
)
WET = Reader("wet", "wet", "text", _recognise_wet, _read_wet, row_start=None, binary=True, has_records=True)
