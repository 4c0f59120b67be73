"""Whole copies of the thesaurus, the word vectors or the clusters, for spreadsheets and programs."""

import re
from functools import partial

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.errors import UsageError
from nearsyn_spark.language.spreadsheet import write_spreadsheet
from nearsyn_spark.release.export.job import Export
from nearsyn_spark.stages.clustering.tables import Clusters
from nearsyn_spark.store import layouts
from nearsyn_spark.store.records import in_parallel

VECTORS_AT_A_TIME = 4096  # As text, a vector of 128 numbers takes 1.5 kB.
ROWS_AT_A_TIME = 65_536


def write_csv(job: Export) -> str:
    job.entries = job.tables.record("thesaurus").rows
    with job.output() as stream:
        write_spreadsheet(stream, layouts.THESAURUS.schema, job.tables.batches("thesaurus"), ["word", "neighbour"])
    return f"{job.entries:,} rows"


def write_json_lines(job: Export) -> str:
    job.entries = job.tables.record("thesaurus").rows
    row_type = msgspec.defstruct("Row", layouts.THESAURUS.schema.names, gc=False)
    encoder = msgspec.json.Encoder()
    with job.output() as stream:
        for table in job.tables.batches("thesaurus"):
            for rows in table.to_batches(ROWS_AT_A_TIME):
                stream.write(encoder.encode_lines(list(map(row_type, *rows.to_pydict().values()))))
    return f"{job.entries:,} rows"


def write_word2vec(job: Export) -> str:
    names = _word2vec_names(job)
    job.entries = len(names) - names.count(None)
    with job.output() as stream:
        stream.write(f"{job.entries} {job.tables.settings.vectors.dimensions}\n".encode())
        for table in job.tables.batches("vectors", "id", "vector"):
            # Writing the numbers is nearly all of the work, and Arrow does it without Python's lock.
            for lines in in_parallel(partial(_format_vectors, names), table.to_batches(VECTORS_AT_A_TIME)):
                stream.write(lines)
    return f"{job.entries:,} vectors"


def _format_vectors(names: list[str | None], rows: pa.RecordBatch) -> bytes:
    vectors = pc.binary_join(rows["vector"].cast(pa.list_(pa.string())), " ").to_pylist()
    row_names = [names[id] for id in rows["id"].to_pylist()]
    return "".join(f"{name} {vector}\n" for name, vector in zip(row_names, vectors, strict=True) if name).encode()


def _word2vec_names(job: Export) -> list[str | None]:
    """Each word with `_` for white space. Of two words that are then the same, the less frequent gets None."""
    names: list[str | None] = []
    taken = set()
    for word in job.tables.read("vectors", "word")["word"].to_pylist():
        name = re.sub(r"\s", "_", word)
        if name in taken:
            job.left_out[word] = "words that repeat another once _ stands for a space"
        names.append(None if name in taken else name)
        taken.add(name)
    return names


def write_paths(job: Export) -> str:
    """Write `bits<TAB>word<TAB>count`, as programs for Brown clusters do. A word is in its likeliest cluster."""
    if job.tables.facts(Clusters).items != "words":
        raise UsageError("the format `paths` is for clusters of words, and these are of documents")
    rows = job.tables.read("clusters", "id", "path", "probability").sort_by("probability")
    path_of = dict(zip(rows["id"].to_pylist(), rows["path"].to_pylist(), strict=True))  # The likeliest comes last.
    words, counts = job.tables.words, job.tables.word_counts
    job.entries = len(path_of)
    with job.output() as stream:
        for id in sorted(path_of, key=lambda id: (path_of[id], id)):
            stream.write(f"{path_of[id]}\t{words[id]}\t{counts[id]:.0f}\n".encode())
    return f"{job.entries:,} words"
