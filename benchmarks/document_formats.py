"""The same prose in every format: how closely its pairs agree, and words a second on one core beside the bare library.

Both speeds run from the file to segments. The bare library's text is all that it finds, with no rules applied.
"""

import argparse
import io
import re
import sys
import tempfile
import time
import zipfile
from collections import Counter
from pathlib import Path

import docutils.core
import numpy as np
import pyarrow as pa
import pypdfium2
import pyromark
from fastwarc.warc import ArchiveIterator
from lxml import etree
from selectolax.lexbor import LexborHTMLParser

from nearsyn_spark.corpus.formats.text import text_block
from nearsyn_spark.corpus.segmenter import SegmentBuilder
from nearsyn_spark.language.tokeniser import Tokeniser

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from documents import WRITERS, read_file

WINDOW = 2
REPEATS = 3


def bare_html(content):
    return LexborHTMLParser(content).text()


def bare_xml(content):
    return " ".join(etree.fromstring(content).itertext())


def bare_epub(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    return " ".join(bare_html(archive.read(name).replace(b"<title/>", b"")) for name in archive.namelist())


def bare_rst(content):
    return docutils.core.publish_doctree(content.decode(), settings_overrides={"report_level": 5}).astext()


BARE = {
    "html": bare_html,
    "markdown": lambda content: bare_html(pyromark.html(content.decode())),
    "rst": bare_rst,
    "xml": bare_xml,
    "docx": lambda content: bare_xml(zipfile.ZipFile(io.BytesIO(content)).read("word/document.xml")),
    "epub": bare_epub,
    "pdf": lambda content: " ".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(content)),
    "wet": lambda content: b" ".join(record.reader.read() for record in ArchiveIterator(io.BytesIO(content))).decode(),
}


def read_bare(path, reader):
    text = BARE.get(reader, bytes.decode)(path.read_bytes())
    builder = SegmentBuilder("text", Tokeniser())
    builder.add(0, text_block(pa.array([text.replace("\n", " ")]), np.array([1])))
    return builder.flush()


def best_seconds(function, *arguments):
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        function(*arguments)
        times.append(time.perf_counter() - start)
    return min(times)


def count_pairs(result):
    pairs = Counter()
    for words in map(str.split, result.sentences):
        for distance in range(1, WINDOW + 1):
            pairs.update((distance, *pair) for pair in zip(words, words[distance:], strict=False))
    return pairs


def compare_formats(novels, folder):
    wrapped = "\n\n".join(path.read_text("utf-8-sig") for path in sorted(novels.glob("*.txt")))
    paragraphs = [" ".join(block.split()) for block in re.split(r"\n\s*\n", wrapped) if block.strip()]
    words = len(wrapped.split())
    contents = {"lines.txt": "\n".join(paragraphs).encode(), "wrapped.txt": wrapped.encode()}
    contents |= {name: write(paragraphs) for name, write in WRITERS.items()}
    expected = None
    print(f"{words:,} words\n{'format':<16}{'pairs differ':>14}{'words/s':>12}{'bare':>12}{'time / bare':>13}")
    for name, content in contents.items():
        path = folder / name
        path.write_bytes(content)
        result = read_file(path)
        pairs = count_pairs(result)
        expected = expected or pairs
        differing = ((pairs - expected).total() + (expected - pairs).total()) / expected.total()
        ours = best_seconds(read_file, path)
        bare = best_seconds(read_bare, path, result.reader)
        print(f"{result.reader:<16}{differing:>14.3%}{words / ours:>12,.0f}{words / bare:>12,.0f}{ours / bare:>13.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "novels", type=Path, help="a folder of hard-wrapped .txt files, with blank lines between paragraphs"
    )
    with tempfile.TemporaryDirectory() as scratch:
        compare_formats(parser.parse_args().novels, Path(scratch))


if __name__ == "__main__":
    main()
