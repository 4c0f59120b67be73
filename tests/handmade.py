"""Releases whose tables are written from given rows, for tests of what reads a release. They need no Spark."""

import uuid

import msgspec
import pyarrow as pa

from nearsyn_spark.language.tokeniser import Tokeniser
from nearsyn_spark.settings import Settings
from nearsyn_spark.store import layouts, lease
from nearsyn_spark.store.files import LocalFiles
from nearsyn_spark.store.marker import create_store
from nearsyn_spark.store.records import write_json
from nearsyn_spark.store.releases import Manifest, Releases
from nearsyn_spark.store.tables import RECORD, Table, table_folder, write_empty, write_part


def write_table(store, layout, rows, **facts):
    """Columns that the rows lack are null."""
    files = LocalFiles()
    create_store(files, str(store))
    fingerprint = uuid.uuid4().hex[:16]
    folder = table_folder(str(store), layout.name, fingerprint)
    parts = write_part(files, folder, layout, 0, [pa.Table.from_pylist(rows, layout.schema)])
    table = Table(layout.name, fingerprint, parts or [write_empty(files, folder, layout)], 0.0, facts)
    write_json(files, f"{folder}/{RECORD}", table)
    return table


THRESHOLD = 0.35  # The tests' probabilities are chosen around this, whatever the default is.


def build(store, *, tokens=1000, words=(), synonyms=None, neighbours=None, sets=None, induced=False, **others):
    """The manifest of new tables, not yet published.

    `synonyms` maps pairs to probabilities or to columns, `neighbours` words to lists, and `sets` tuples of words to
    accuracies. `others` may hold `inputs`, which maps files to the reasons why they were left, `counts` of words,
    `language` and `settings`.
    """
    named = [*(word for pair in synonyms or () for word in pair), *(neighbours or ())]
    vocabulary = list(dict.fromkeys([*words, "the", "of", *named, *others.get("counts", ())]))
    counts = [tokens - len(vocabulary) + 1] + [1] * (len(vocabulary) - 1)
    given_counts = others.get("counts", {})
    word_rows = [
        {"id": id, "word": word, "count": given_counts.get(word, counts[id])} for id, word in enumerate(vocabulary)
    ]
    file_rows = [
        {"file": file, "bytes": 1, "modified": 1, "read": not note, "note": note}
        for file, note in others.get("inputs", {"/corpus/a.txt": ""}).items()
    ]
    facts = {"tokeniser": msgspec.to_builtins(Tokeniser()), "language": others.get("language", "auto")}
    tables = [
        write_table(store, layouts.VOCABULARY, word_rows, **facts),
        write_table(store, layouts.INPUTS, file_rows),
    ]
    if synonyms is not None:
        rows = [
            {"word": word, "synonym": synonym, "evidence": "ranks 1 and 2; glossed"}
            | (columns if isinstance(columns, dict) else {"probability": columns})
            for (word, synonym), columns in synonyms.items()
        ]
        tables.append(write_table(store, layouts.SYNONYMS, rows))
    if neighbours is not None:
        rows = [
            {"word": word, "neighbour": neighbour, "rank": rank, "similarity": 1 / rank, "antonym": False}
            for word in sorted(neighbours)
            for rank, neighbour in enumerate(neighbours[word], 1)
        ]
        tables.append(write_table(store, layouts.THESAURUS, rows))
    if sets is not None:
        tables += _choice_tables(store, sets, induced)
    settings = Settings().updated({"export.threshold": THRESHOLD, **others.get("settings", {})})
    return Manifest({"nearsyn": "0"}, msgspec.to_builtins(settings), {table.name: table for table in tables})


def _choice_tables(store, sets, induced):
    set_rows = [{"id": id, "words": words, "trained": True} for id, words in enumerate(sets)]
    score_rows = [
        {"synset_id": id, "method": "combined", "view": "whole", "accuracy": score, "low": score, "high": score}
        for id, score in enumerate(sets.values())
    ]
    return [
        write_table(store, layouts.SYNSETS, set_rows, induced=induced),
        write_table(store, layouts.EVALUATION, score_rows),
    ]


def append(store, manifest):
    files = LocalFiles()
    with lease.held(files, str(store)) as held:
        return Releases(files, str(store)).append(manifest, held)


def publish(store, **contents):
    """Make these tables the current release, without asking the gate."""
    return append(store, build(store, **contents))
