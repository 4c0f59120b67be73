"""Rows a second for every format, on one core: from a gzip or parquet file to segments, beside gunzip alone."""

import argparse
import gzip
import json
import tempfile
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from measure import timed
from xopen import xopen

from nearsyn_spark.corpus.detect import examine
from nearsyn_spark.corpus.reading import Piece
from nearsyn_spark.corpus.shards import read_pieces
from nearsyn_spark.corpus.sources import Source
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.store.files import LocalFiles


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
    "csv": lambda ngram, count: '"{}",{}\n'.format(ngram.replace('"', '""'), count),
}


def write_inputs(arguments, folder):
    def write(name, lines):
        with xopen(folder / name, "w", threads=0) as file:
            file.writelines(lines)
        return folder / name

    with gzip.open(arguments.ngrams, "rt") as lines:
        rows = [line.rstrip("\n").split("\t") for line in islice(lines, 1_000_000)]
    for name, row in NGRAM_ROWS.items():
        yield write(f"{name}.gz", ["ngram,count\n"] * (name == "csv") + [row(*cells) for cells in rows])
    pq.write_table(
        pa.table({"ngram": [row[0] for row in rows], "count": [int(row[1]) for row in rows]}), folder / "counts"
    )
    yield folder / "counts"
    with gzip.open(arguments.text, "rt") as lines:
        texts = list(lines)
    yield write("text.gz", texts)
    yield write("jsonl.gz", (json.dumps({"text": text.strip()}) + "\n" for text in texts))
    pq.write_table(pa.table({"text": texts}), folder / "texts")
    yield folder / "texts"
    with gzip.open(arguments.conllu, "rt") as lines:
        yield write("conllu.gz", list(lines) * 5)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("ngrams", "text", "conllu"):
        parser.add_argument(f"--{name}", required=True, metavar="FILE.gz")
    files, settings = LocalFiles(), CorpusSettings()
    print(f"{'format':<20}{'rows/s':>12}{'tokens/s':>14}{'time / gunzip':>16}")
    with tempfile.TemporaryDirectory() as scratch:
        for path in write_inputs(parser.parse_args(), Path(scratch)):
            source, reports = Source(str(path), "", path.stat().st_size, path.stat().st_mtime_ns), []
            [verdict] = examine(files, source, settings)
            pieces = [(Piece(source, verdict.reader, verdict.layout), files)]
            seconds, segments = timed(lambda p=pieces, r=reports: list(read_pieces(p, settings, r.append, print)), 3)
            tokens, ratio = sum(len(segment.tokens) for segment in segments), ""
            if path.suffix == ".gz":
                ratio = f"{seconds / timed(lambda path=path: gzip.decompress(path.read_bytes()), 3)[0]:.1f}"
            print(
                f"{verdict.reader:<20}{reports[0].rows / seconds:>12,.0f}{tokens / seconds:>14,.0f}{ratio:>16}",
                flush=True,
            )


if __name__ == "__main__":
    main()
