"""The whole thesaurus, or the word vectors, for office suites, spreadsheets and programs."""

import re
from functools import cache
from itertools import groupby
from operator import itemgetter

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.errors import UsageError
from nearsyn_spark.language.sensitive import why_sensitive
from nearsyn_spark.release.export.job import Export, write_csv
from nearsyn_spark.store import layouts

COLUMNS = layouts.THESAURUS.schema.names
MYTHES_NEIGHBOURS, MYTHES_WORD_BYTES = 10, 180


def spreadsheet(job: Export) -> str:
    with job.output() as stream:
        write_csv(stream, layouts.THESAURUS.schema, job.tables.batches("thesaurus"), ["word", "neighbour"])
    return f"{job.tables.record('thesaurus').rows:,} rows"


def json_lines(job: Export) -> str:
    row, encoder = msgspec.defstruct("Row", COLUMNS, gc=False), msgspec.json.Encoder()
    with job.output() as stream:
        for rows in job.tables.batches("thesaurus"):
            stream.write(encoder.encode_lines(list(map(row, *rows.to_pydict().values()))))
    return f"{job.tables.record('thesaurus').rows:,} rows"


def mythes(job: Export) -> str:
    """LibreOffice's pair of files. It is for writers, so opposites and sensitive words are left out."""

    @cache
    def fits(word: str) -> bool:
        unfit = "|" in word or len(word.encode()) > MYTHES_WORD_BYTES
        screened = None if job.settings.sensitive else why_sensitive(word)
        return job.keeps(word, "words that are too long or hold |" if unfit else screened)

    nearest = job.tables.nearest(MYTHES_NEIGHBOURS).to_pydict()  # in the order of the words' UTF-8 bytes
    stem, index = re.sub(r"\.(dat|idx)$", "", job.path), []
    with job.output(f"{stem}.idx") as idx, job.output(f"{stem}.dat") as dat:
        offset = dat.write(b"UTF-8\n")
        for word, rows in groupby(zip(*nearest.values(), strict=True), itemgetter(0)):
            if fits(word) and (others := [other for _, other, _, _, antonym in rows if not antonym and fits(other)]):
                index.append(f"{word}|{offset}\n")
                offset += dat.write(f"{word}|1\n-|{'|'.join(others)}\n".encode())
        idx.write(f"UTF-8\n{len(index)}\n{''.join(index)}".encode())
    return f"{len(index):,} words"


def word2vec(job: Export) -> str:
    """White space in a word becomes `_`. Of two words that are then the same, the more frequent is kept."""
    first: dict[str, int] = {}
    for id, word in enumerate(job.tables.read("vectors", "word")["word"].to_pylist()):
        is_first = first.setdefault(re.sub(r"\s", "_", word), id) == id
        job.keeps(word, None if is_first else "words that repeat another once _ stands for a space")
    names = {id: name for name, id in first.items()}
    with job.output() as stream:
        stream.write(f"{len(names)} {job.tables.settings.vectors.dimensions}\n".encode())
        for rows in job.tables.batches("vectors", "id", "vector"):
            numbers = pc.binary_join(rows["vector"].cast(pa.list_(pa.string())), " ").to_pylist()
            lines = (
                f"{names[id]} {own}\n" for id, own in zip(rows["id"].to_pylist(), numbers, strict=True) if id in names
            )
            stream.write("".join(lines).encode())
    return f"{len(names):,} vectors"


def paths(job: Export) -> str:
    """`bits<TAB>word<TAB>count`, as programs for Brown clusters write it. A word is in its likeliest cluster."""
    if job.tables.record("clusters").facts["items"] != "words":
        raise UsageError("the format `paths` is for clusters of words, and these are of documents")
    rows, counts = job.tables.read("clusters", "id", "path", "item", "probability"), job.tables.word_counts
    likeliest = {
        id: (path, word) for id, path, word, _ in zip(*rows.sort_by("probability").to_pydict().values(), strict=True)
    }
    with job.output() as stream:
        for id, (path, word) in sorted(likeliest.items(), key=lambda item: (item[1][0], item[0])):
            stream.write(f"{path}\t{word}\t{counts[id]:.0f}\n".encode())
    return f"{len(likeliest):,} words"
