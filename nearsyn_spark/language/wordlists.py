"""Files of words, phrases and word sets, as people type them or save them from a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from functools import cache

from nearsyn_spark.errors import InputError
from nearsyn_spark.language.tokeniser import Tokeniser
from nearsyn_spark.store.files import LocalFiles, local_path, read_text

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
    # Where semicolons part the cells, a comma between digits is a decimal point.
    without_numbers = [re.sub(r"(?<=\d),(?=\d)", "", line) if ";" in line else line for _, line in lines]
    separator = max("\t,;|", key=lambda mark: sum(mark in line for line in without_numbers))
    return [(number, cells) for number, line in lines if (cells := _cells(line, separator))]


def read_words(text: str, tokeniser: Tokeniser) -> list[str]:
    """Every entry once, as the tables spell it."""
    return sorted({word for _, cells in rows_of(text) for word in map(tokeniser.word, cells) if word})


def is_solr(text: str) -> bool:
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


def solr_terms(line: str) -> list[str]:
    """Those on both sides of any `=>`. A backslash escapes, and `|0.8` is a weight."""
    terms = re.findall(r"((?:\\.|(?!=>)[^,\\])+)(?:,|=>|$)", line)
    return [re.sub(r"\\(.)", r"\1", re.sub(r"\|[\d.]+$", "", term.strip())) for term in terms if term.strip()]


def _solr_rows(text: str) -> list[tuple[int, list[str]]]:
    lines = [(number, line) for number, line in enumerate(text.splitlines(), 1) if not line.lstrip().startswith("#")]
    return [(number, terms) for number, line in lines if (terms := solr_terms(line))]


def limited(rows: list[tuple[int, list[str]]], name: str) -> list[tuple[int, list[str]]]:
    for number, cells in rows:
        if len(cells) > MAX_SET:
            raise InputError(f"{name}, row {number}: a set has {len(cells)} words, and the limit is {MAX_SET}")
    return rows


def read_sets(text: str, name: str) -> list[list[str]]:
    """A set a line. A line with one entry is kept, so that it can be reported."""
    rows = _solr_rows(text) if is_solr(text) else rows_of(text)
    if all(len(cells) == 1 for _, cells in rows):  # No separator anywhere, so spaces part the words.
        rows = [(number, cells[0].split()) for number, cells in rows]
    if not any(len(cells) > 1 for _, cells in rows):
        raise InputError(f"{name} holds no sets: write one a line, such as `error, mistake, oversight`")
    return [cells for _, cells in limited(rows, name)]


def spelled_sets(sets: Iterable[Sequence[str]], tokeniser: Tokeniser) -> list[tuple[str, ...]]:
    """Each set once, with each of its words once, as the tables spell them."""
    spell = cache(tokeniser.word)
    distinct: dict[frozenset[str], tuple[str, ...]] = {}
    for typed in sets:
        if words := tuple(dict.fromkeys(filter(None, map(spell, typed)))):
            distinct.setdefault(frozenset(words), words)
    return list(distinct.values())
