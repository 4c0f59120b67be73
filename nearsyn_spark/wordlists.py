"""Files of words, phrases and word sets, as people type them or save them from a spreadsheet."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from nearsyn_spark.corpus.tokeniser import Tokeniser
from nearsyn_spark.engine.files import LocalFiles, local_path, read_text
from nearsyn_spark.errors import InputError
from nearsyn_spark.settings import ExportSettings

MAX_SET = 100


def local_text(path: str) -> str:
    return read_text(LocalFiles(), local_path(path) or path)


def _cells(line: str, separator: str) -> list[str]:
    """A lone quote is a word, as corpora have it."""
    is_quoted = '"' in line and line.count('"') % 2 == 0
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if is_quoted else line.split(separator)
    return list(filter(None, map(str.strip, cells)))


def rows_of(text: str, comments: bool = True) -> list[tuple[int, list[str]]]:
    """The numbered lines that are not blank or comments, cut at the file's own separator."""
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1) if line[:-1] != "sep="]
    if comments:
        lines = [(number, re.sub(r"\s+#\s.*", "", line)) for number, line in lines if not line.startswith("#")]
    separator = max("\t,;|", key=lambda mark: sum(mark in line for _, line in lines))
    return [(number, cells) for number, line in lines if (cells := _cells(line, separator))]


def read_words(text: str, tokeniser: Tokeniser) -> list[str]:
    """Every entry once, as the tables spell it."""
    return sorted({word for _, cells in rows_of(text) for word in map(tokeniser.word, cells) if word})


def _is_solr(text: str) -> bool:
    """In a spreadsheet's file, `=>` and backslashes are just part of a word."""
    return bool(re.search(r"=>|\\[,#\\]", re.sub(r'(?m)"[^"\n]*"|^#.*|^.*\S\t\S.*', "", text)))


def read_pairs(text: str, name: str) -> list[tuple[str, str]]:
    """A word and its context a row. A header may name the columns `word` and `context`, among others."""
    rows = [(number, cells if len(cells) > 1 else cells[0].split()) for number, cells in rows_of(text, comments=False)]
    names = [[cell.lower() for cell in cells] for _, cells in rows[:10]]
    if (at := next((at for at, own in enumerate(names) if {"word", "context"} <= set(own)), None)) is not None:
        rows, width, places = rows[at + 1 :], len(names[at]), (names[at].index("word"), names[at].index("context"))
    else:
        width, places = 2, (0, 1)
    for number, cells in rows:
        if len(cells) != width:
            raise InputError(f"{name}, row {number}: it has {len(cells)} cells, and should have {width}")
    return [(cells[places[0]], cells[places[1]]) for _, cells in rows]


def _solr_rows(text: str) -> list[tuple[int, list[str]]]:
    """Both sides of `a, b => c` are one set. A backslash escapes, and `|0.8` is a weight."""
    lines = [(number, line) for number, line in enumerate(text.splitlines(), 1) if not line.lstrip().startswith("#")]
    rows = [(number, re.findall(r"((?:\\.|(?!=>)[^,\\])+)(?:,|=>|$)", line)) for number, line in lines]
    terms = [(n, [re.sub(r"\\(.)", r"\1", re.sub(r"\|[\d.]+$", "", term.strip())) for term in row]) for n, row in rows]
    return [(number, row) for number, row in terms if any(row)]


def _limited(rows: list[tuple[int, list[str]]], name: str) -> list[list[str]]:
    for number, cells in rows:
        if len(cells) > MAX_SET:
            raise InputError(f"{name}, row {number}: a set has {len(cells)} words, and the limit is {MAX_SET}")
    return [cells for _, cells in rows]


def read_sets(text: str, name: str) -> list[list[str]]:
    """A set a line. A line with one entry is kept, so that it can be reported."""
    rows = _solr_rows(text) if _is_solr(text) else rows_of(text)
    if all(len(cells) == 1 for _, cells in rows):  # No separator anywhere, so spaces part the words.
        rows = [(number, cells[0].split()) for number, cells in rows]
    if not any(len(cells) > 1 for _, cells in rows):
        raise InputError(f"{name} holds no sets: write one a line, such as `error, mistake, oversight`")
    return _limited(rows, name)


def _curated_rows(text: str, name: str) -> list[list[str]]:
    """A set a line, or Solr's rules, or rows kept from a review file."""
    rows = rows_of(text)
    headers = [
        at for at, (_, cells) in enumerate(rows[:10]) if [own.lower() for own in cells[:2]] == ["word", "synonym"]
    ]
    if headers:
        return [[cell.removeprefix("'") for cell in cells[:2]] for _, cells in rows[headers[0] + 1 :]]
    return _limited(_solr_rows(text) if _is_solr(text) else rows, name)


def read_curation(read: Callable[[str], str], settings: ExportSettings) -> dict[str, list[list[str]]]:
    """The lists that the settings name, as `allow` and `block`."""
    paths = {"allow": settings.allow, "block": settings.block}
    return {name: _curated_rows(read(path), path) for name, path in paths.items() if path}


def spelled_sets(sets: Iterable[Sequence[str]], tokeniser: Tokeniser) -> list[tuple[str, ...]]:
    """Each set once, with each of its words once, as the tables spell them."""
    spell = cache(tokeniser.word)
    distinct: dict[frozenset[str], tuple[str, ...]] = {}
    for typed in sets:
        if words := tuple(dict.fromkeys(filter(None, map(spell, typed)))):
            distinct.setdefault(frozenset(words), words)
    return list(distinct.values())
