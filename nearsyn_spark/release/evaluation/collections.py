"""A test collection in BEIR's layout: corpus.jsonl, and perhaps queries.jsonl with judgments in qrels/."""

import random
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import msgspec

from nearsyn_spark.errors import InputError
from nearsyn_spark.language.rows import list_rows
from nearsyn_spark.language.wordlists import local_text

MOST_CORPUS_BYTES = 2 << 30  # The documents and their index are held in memory.
MOST_TITLE_QUERIES = 1000


class Document(msgspec.Struct):
    id: str | int = msgspec.field(name="_id")
    text: str | None
    title: str | None = None


class Query(NamedTuple):
    text: str
    grades: dict[int, int]  # of its relevant documents, by their places in the corpus


class Collection(NamedTuple):
    documents: list[Document]
    queries: list[Query]
    is_judged: bool  # Otherwise each query is a title, and its documents are those that bear it.


def read_collection(folder: str) -> Collection:
    corpus = Path(folder, "corpus.jsonl")
    if corpus.is_file() and corpus.stat().st_size > MOST_CORPUS_BYTES:
        raise InputError(f"{corpus} is larger than {MOST_CORPUS_BYTES >> 30} GiB: evaluate on a sample of it")
    documents = _read_records(corpus)
    if not Path(folder, "qrels").exists() and not Path(folder, "queries.jsonl").exists():
        return Collection(documents, _title_queries(documents, corpus), is_judged=False)
    grades = _read_grades(_judgments_file(Path(folder, "qrels")), documents)
    records = _read_records(Path(folder, "queries.jsonl"))
    queries = [Query(record.text or "", grades[str(record.id)]) for record in records if str(record.id) in grades]
    if not queries:
        raise InputError(f"no query of {folder}/queries.jsonl has a relevant document: do the ids agree?")
    return Collection(documents, queries, is_judged=True)


def _read_records(path: Path) -> list[Document]:
    decoder = msgspec.json.Decoder(Document)
    records = []
    for number, line in enumerate(local_text(str(path)).split("\n"), 1):
        try:
            if line.strip():
                records.append(decoder.decode(line))
        except msgspec.DecodeError as error:
            raise InputError(f"{path}, row {number}: it is not JSON with `_id` and `text` ({error})") from None
    return records


def _judgments_file(folder: Path) -> Path:
    """BEIR reports on `test.tsv`. Another file will do if it is the only one."""
    files = sorted(folder.glob("*.tsv"))
    return files[0] if len(files) == 1 else folder / "test.tsv"


def _read_grades(path: Path, documents: list[Document]) -> dict[str, dict[int, int]]:
    """Rows are a query's id, a document's and a grade, below a header. TREC's have an unused second column."""
    places = {str(document.id): place for place, document in enumerate(documents)}
    grades: dict[str, dict[int, int]] = defaultdict(dict)
    is_below_header = False
    for row in list_rows(local_text(str(path)), str(path), comments=False):
        cells = row.filled if len(row.filled) > 1 else row.filled[0].split()
        if len(cells) not in (3, 4) or not cells[-1].removeprefix("-").isdigit():
            if is_below_header:
                raise InputError(f"{path}, row {row.number}: it needs a query's id, a document's and a whole number")
            continue
        is_below_header = True
        query, document, grade = cells[0], cells[-2], int(cells[-1])
        if grade > 0 and document in places:
            grades[query][places[document]] = grade
    return dict(grades)


def _title_queries(documents: list[Document], path: Path) -> list[Query]:
    bearers: dict[str, dict[int, int]] = defaultdict(dict)
    for place, document in enumerate(documents):
        if document.title and document.title.strip():
            bearers[document.title.strip()][place] = 1
    if not bearers:
        raise InputError(f"{path} has no titles to ask for: put queries.jsonl and qrels/test.tsv beside it")
    titles = random.Random(0).sample(sorted(bearers), min(len(bearers), MOST_TITLE_QUERIES))
    return [Query(title, bearers[title]) for title in titles]
