"""How fast every format is read, on one core, in process time.

The first table takes lists of counts, and plain text, from a gzip or parquet file to segments, beside gunzip alone. The
second takes text from uncompressed records, archives and tagged corpora, beside the bare library that parses each.
"""

import argparse
import csv
import gzip
import io
import json
import re
import tarfile
import tempfile
import time
from itertools import islice
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from xopen import xopen

from nearsyn_spark.corpus.detect import examine
from nearsyn_spark.corpus.formats import READERS
from nearsyn_spark.corpus.reading import Piece, Reading
from nearsyn_spark.corpus.shards import read_pieces
from nearsyn_spark.corpus.sources import Opener, Source
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.store.files import LocalFiles

FILES = LocalFiles()
SETTINGS = CorpusSettings()
REPEATS = 3
PARAGRAPHS_A_MEMBER = 200


def years(form, count):
    return [form.format(year=1990 + year, count=count) for year in range(4)]


def fragment(words):
    return " ".join(f"{word}/NN/dep/{int(at > 0)}" for at, word in enumerate(words))


NGRAM_ROWS = {
    "web1t": lambda ngram, count: f"{ngram}\t{count}\n",
    "counts": lambda ngram, count: f"{ngram} {count}\n",
    "google-2009": lambda ngram, count: "".join(ngram + year for year in years("\t{year}\t{count}\t1\t1\n", count)),
    "google-2012": lambda ngram, count: "".join(ngram + year for year in years("\t{year}\t{count}\t1\n", count)),
    "google-2020": lambda ngram, count: "\t".join([ngram, *years("{year},{count},1", count)]) + "\n",
    "syntactic": lambda ngram, count: f"x\t{fragment(ngram.split()[1:4])}\t{count}\t1990,{count}\n",
    "coca": lambda ngram, count: "\t".join([count, *ngram.split()]) + "\n",
    "count-first": lambda ngram, count: f"{count:>7} {ngram}\n",
    "csv": lambda ngram, count: '"{}",{}\n'.format(ngram.replace('"', '""'), count),
}


def least_seconds(function):
    times = []
    for _ in range(REPEATS):
        started = time.process_time()
        function()
        times.append(time.process_time() - started)
    return min(times)


def write(path, lines):
    with xopen(path, "w", threads=0) as file:
        file.writelines(lines)
    return path


def pieces_of(path):
    source = Source(str(path), "", path.stat().st_size, path.stat().st_mtime_ns)
    return [Piece(verdict.source, verdict.reader, verdict.layout) for verdict in examine(FILES, source, SETTINGS)]


def to_segments(pieces):
    """Return how many rows the pieces have."""
    reports = []
    list(read_pieces([(piece, FILES) for piece in pieces], SETTINGS, reports.append, print))
    return sum(report.rows for report in reports)


def to_blocks(pieces):
    """Do what a bare library does: get the text out, without tokenising it."""
    with Opener() as opener:
        for piece in pieces:
            with opener.open(FILES, piece.source) as content:
                list(READERS[piece.reader].read(Reading(piece, content, SETTINGS, print)))


def write_counts(arguments, folder):
    with gzip.open(arguments.ngrams, "rt") as lines:
        rows = [line.rstrip("\n").split("\t") for line in islice(lines, 1_000_000)]
    for name, row in NGRAM_ROWS.items():
        header = ["ngram,count\n"] if name == "csv" else []
        yield write(folder / f"{name}.gz", header + [row(*cells) for cells in rows])
    table = pa.table({"ngram": [ngram for ngram, _ in rows], "count": [int(count) for _, count in rows]})
    pq.write_table(table, folder / "counts")
    yield folder / "counts"
    if arguments.conllu:
        with gzip.open(arguments.conllu, "rt") as lines:
            yield write(folder / "conllu.gz", list(lines) * 5)


def report_rows(path):
    pieces = pieces_of(path)
    rows = to_segments(pieces)
    seconds = least_seconds(lambda: to_segments(pieces))
    ratio = f"{seconds / least_seconds(lambda: gzip.decompress(path.read_bytes())):.1f}" if path.suffix else ""
    print(f"{pieces[0].reader:<20}{rows / seconds:>12,.0f}{ratio:>16}", flush=True)


def read_with_arrow(path, delimiter, names=None):
    is_quoted = delimiter == ","
    return pyarrow.csv.read_csv(
        path,
        pyarrow.csv.ReadOptions(use_threads=False, column_names=names),
        pyarrow.csv.ParseOptions(delimiter=delimiter, quote_char=is_quoted and '"', newlines_in_values=is_quoted),
    )


def read_tar(path):
    with tarfile.open(path) as archive:
        return [archive.extractfile(member).read().decode() for member in archive]


def write_texts(texts, folder):
    """Yield each format's name and file, and a function that parses the file with the bare library."""
    records = [{"id": f"doc-{number}", "data": {"text": text}} for number, text in enumerate(texts)]
    path = write(folder / "plain.txt", (f"{text}\n" for text in texts))
    yield "plain text", path, lambda path: path.read_text().split("\n")

    path = write(folder / "nested.jsonl", (json.dumps(record) + "\n" for record in records))
    decode = msgspec.json.Decoder().decode
    yield "nested JSON Lines", path, lambda path: [decode(line)["data"]["text"] for line in path.open("rb")]

    path = write(folder / "array.json", [json.dumps(records, indent=1)])
    yield "JSON array", path, lambda path: [record["data"]["text"] for record in json.loads(path.read_text())]

    csv.writer(table := io.StringIO(), lineterminator="\n").writerows([("id", "text"), *enumerate(texts)])
    yield "CSV", write(folder / "a.csv", [table.getvalue()]), lambda path: read_with_arrow(path, ",")

    numbered = [f"{number}\t{text}\n" for number, text in enumerate(texts, 1)]
    yield "TSV", write(folder / "a.tsv", ["id\ttext\n", *numbered]), lambda path: read_with_arrow(path, "\t")
    yield "Leipzig", write(folder / "a.txt", numbered), lambda path: read_with_arrow(path, "\t", ["id", "text"])

    tokens = ("".join(f"{word}\tNN\t{word}\n" for word in re.findall(r"\S+", text)) + "\n" for text in texts)
    path = write(folder / "a.vrt", tokens)
    yield "vertical", path, lambda path: read_with_arrow(path, "\t", ["word", "tag", "lemma"])

    with tarfile.open(folder / "a.tar.gz", "w:gz", compresslevel=6) as archive:
        for first in range(0, len(texts), PARAGRAPHS_A_MEMBER):
            member = write(folder / "member", ["\n".join(texts[first : first + PARAGRAPHS_A_MEMBER])])
            archive.add(member, f"{first}.txt")
    yield "tar.gz", folder / "a.tar.gz", read_tar


def report_text(name, path, read_bare, words):
    """The last column adds our tokenising to the library's time too, since any reader would need it."""
    pieces = pieces_of(path)
    whole = least_seconds(lambda: to_segments(pieces))
    reading = least_seconds(lambda: to_blocks(pieces))
    bare = least_seconds(lambda: read_bare(path))
    speeds = "".join(f"{words / seconds / 1e6:>12.1f}" for seconds in (whole, reading, bare))
    print(f"{name:<20}{speeds}{reading / bare:>12.2f}{whole / (whole - reading + bare):>12.2f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("ngrams", "conllu", "text"):
        parser.add_argument(f"--{name}", metavar="FILE.gz")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.ngrams:
            print(f"{'format':<20}{'rows/s':>12}{'time / gunzip':>16}")
            for path in write_counts(arguments, Path(scratch)):
                report_rows(path)
        if arguments.text:
            report_rows(Path(arguments.text))
            with gzip.open(arguments.text, "rt") as lines:
                texts = [" ".join(line.split()) for line in lines if line.strip()]
            words = sum(len(text.split()) for text in texts)
            titles = ["to segments", "to text", "library", "time ratio", "in all"]
            print(f"{'million words/s':<20}" + "".join(f"{title:>12}" for title in titles))
            for name, path, read_bare in write_texts(texts, Path(scratch)):
                report_text(name, path, read_bare, words)


if __name__ == "__main__":
    main()
