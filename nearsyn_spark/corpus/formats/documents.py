"""Files that are one document each. The package `extraction` finds their text; this tells their formats apart."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus import streams
from nearsyn_spark.corpus.blocks import Block
from nearsyn_spark.corpus.extraction import BrokenDocument, NoText
from nearsyn_spark.corpus.extraction.sandbox import SANDBOX
from nearsyn_spark.corpus.formats import text
from nearsyn_spark.corpus.formats.text_fields import choose_category
from nearsyn_spark.corpus.reading import BadRow, Reader, Reading
from nearsyn_spark.corpus.samples import Layout, Sample
from nearsyn_spark.corpus.sources import suffix_of, without_compression
from nearsyn_spark.store.decoding import decode

# Most of a large PDF, Word file or book is pictures. Markup grows tenfold as a tree.
MAX_BINARY_BYTES = 128 << 20
MAX_MARKUP_BYTES = 32 << 20
# Every document has this much processor time, and more by its size up to the limit.
BASE_SECONDS, MAX_SECONDS = 2, 300
# The HTML standard looks no further for a declaration of the encoding.
OPENING_BYTES = 1024
# A `.txt` file is markup if this many of its first lines, and this share of them, have the markup's signs.
MIN_MARKED_LINES, MIN_MARKED_SHARE = 2, 0.01
# A corpus with a paragraph a line may quote markup. Markup itself is wrapped, with blank lines between its blocks.
MAX_MARKUP_LINE_BYTES = 100
MIN_BLANK_SHARE = 0.1


@dataclass(frozen=True)
class DocumentFormat:
    name: str  # also that of its module in `extraction`
    suffixes: str
    seconds_a_megabyte: float  # some tens of times what a sound file takes
    binary: bool = False
    opening: bytes = b""  # A pattern for the start of such a file, whatever its name.
    marked_line: bytes = b""  # A pattern for lines that give such a file away under the name `.txt`.
    declaration: bytes = b""  # A pattern for the file's naming its encoding, which is then left to the library.

    def recognise(self, sample: Sample) -> Layout | None:
        if sample.settings.format != self.name and not self._fits(sample):
            return None
        choose_category(sample, [("folder",)])  # A document has no fields, so this refuses any that is asked for.
        return {}

    def _fits(self, sample: Sample) -> bool:
        if self.opening and re.match(self.opening, sample.raw if self.binary else sample.head):
            return True
        # Sphinx publishes its sources as `page.rst.txt`.
        name = posixpath.basename(without_compression(sample.name)).lower().removesuffix(".txt")
        if suffix_of(name) in self.suffixes.split():
            return True
        return bool(self.marked_line) and sample.suffix == ".txt" and _has_marked_lines(sample, self.marked_line)

    def read(self, reading: Reading) -> Iterator[Block]:
        try:
            paragraphs = self._extract(reading)
        except NoText as reason:
            reading.left = str(reason)
        except BrokenDocument as damage:
            reading.rows += 1
            reading.reject([BadRow(1, damage.reason, damage.detail.encode(errors="replace"))])
        else:
            reading.rows += paragraphs.count(b"\n") + 1
            block = text.text_block(pa.array([paragraphs], pa.large_binary()), np.array([1]))
            yield from text.within_limits(reading, block)

    def _extract(self, reading: Reading) -> bytes:
        limit = MAX_BINARY_BYTES if self.binary else MAX_MARKUP_BYTES
        data = b"".join(streams.read_chunks(reading.stream, limit + 1))
        if len(data) > limit:
            raise BrokenDocument(f"the document is larger than {limit >> 20} MiB")
        seconds = min(BASE_SECONDS + self.seconds_a_megabyte * len(data) / 1e6, MAX_SECONDS)
        if self.binary or (self.declaration and re.search(self.declaration, data[:OPENING_BYTES])):
            return SANDBOX.extract(self.name, data, seconds)
        try:
            decoded = decode(data, reading.settings.encoding)
        except UnicodeError:
            raise BrokenDocument(reading.undecodable) from None
        return SANDBOX.extract(self.name, decoded, seconds)

    def make_reader(self) -> Reader:
        return Reader(self.name, self.name, "text", self.recognise, self.read, row_start=None, binary=self.binary)


def _has_marked_lines(sample: Sample, pattern: bytes) -> bool:
    lines = sample.head.count(b"\n") + 1
    if len(sample.head) > MAX_MARKUP_LINE_BYTES * lines or sample.head.count(b"\n\n") < MIN_BLANK_SHARE * lines:
        return False
    return len(re.findall(pattern, b"\n" + sample.head)) >= max(MIN_MARKED_LINES, MIN_MARKED_SHARE * lines)


PDF = DocumentFormat("pdf", ".pdf", 30, binary=True, opening=rb"%PDF-\d").make_reader()
DOCX = DocumentFormat("docx", ".docx .docm .dotx", 30, binary=True).make_reader()
EPUB = DocumentFormat("epub", ".epub", 10, binary=True).make_reader()
HTML = DocumentFormat(
    "html",
    ".html .htm .xhtml .shtml",
    seconds_a_megabyte=1,
    opening=rb"(?is)\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*+<(?:!doctype\s+html|html[\s>])",
    declaration=rb"(?i)<meta[^>]+charset\s*=",
).make_reader()
XML = DocumentFormat(
    "xml",
    ".xml .tei .nxml .dita .dbk .docbook .rss .atom",
    seconds_a_megabyte=2,
    opening=rb"\s*<\?xml\s",
    declaration=rb"^<\?xml[^>]+encoding\s*=",
).make_reader()
MARKDOWN = DocumentFormat("markdown", ".md .markdown .mdown .mkd .mdx .qmd .rmd", 2).make_reader()
RST = DocumentFormat(
    "rst", ".rst .rest", seconds_a_megabyte=60, marked_line=rb"\n *\.\. (?:[\w:-]+::|_[^:\n]+:)|:[a-z]+:`[^`]+`"
).make_reader()
ASCIIDOC = DocumentFormat(
    "asciidoc",
    ".adoc .asciidoc",
    seconds_a_megabyte=5,
    marked_line=rb"\n(?:[a-z]+::\S*\[.*\]|\[\[[\w-]+\]\]|\[(?:source|verse|NOTE)\b.*\]|\+|\S.*::)(?=\n)|:[a-z][\w.-]+\[",
).make_reader()
