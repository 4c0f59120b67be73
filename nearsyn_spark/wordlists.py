"""Files of words, phrases and word sets, as people type them or save them from a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from functools import cache

from xopen import xopen

from nearsyn_spark.corpus.tokeniser import Tokeniser
from nearsyn_spark.engine.files import Files, LocalFiles, local_path, missing_path
from nearsyn_spark.errors import InputError

MAX_SET = 100


def read_text(files: Files, path: str) -> str:
    try:
        with files.open(path) as stored, xopen(stored, "rb", threads=0) as stream:
            return stream.read().decode("utf-8-sig")
    except FileNotFoundError:
        raise missing_path(files, path) from None
    except UnicodeDecodeError as error:
        row = error.object[: error.start].count(b"\n") + 1
        raise InputError(f"{path}, row {row}: the text is not UTF-8; save the file as UTF-8") from None
    except (OSError, EOFError) as error:
        raise InputError(f"{path} cannot be read: {error}") from None


def local_text(path: str) -> str:
    return read_text(LocalFiles(), local_path(path) or path)


def rows_of(text: str) -> list[tuple[int, list[str]]]:
    """The numbered lines that are not blank or comments, cut at the file's own separator."""
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1)]
    lines = [(n, re.sub(r"\s+#\s.*", "", line)) for n, line in lines if not re.match(r"#|sep=.$", line)]
    separator = max(",;\t|", key=lambda mark: sum(mark in line for _, line in lines))
    rows = [
        (number, next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])) for number, line in lines
    ]
    return [(number, cells) for number, row in rows if (cells := [cell.strip() for cell in row if cell.strip()])]


def read_words(text: str, tokeniser: Tokeniser) -> list[str]:
    """Every entry once, as the tables spell it."""
    return sorted({word for _, cells in rows_of(text) for word in map(tokeniser.word, cells) if word})


def _solr_rows(text: str) -> list[tuple[int, list[str]]]:
    """Both sides of `a, b => c` are one set. A backslash escapes, and `|0.8` is a weight."""
    lines = [(number, line) for number, line in enumerate(text.splitlines(), 1) if not line.lstrip().startswith("#")]
    rows = [(number, re.findall(r"((?:\\.|(?!=>)[^,\\])+)(?:,|=>|$)", line)) for number, line in lines]
    terms = [(n, [re.sub(r"\\(.)", r"\1", re.sub(r"\|[\d.]+$", "", term.strip())) for term in row]) for n, row in rows]
    return [(number, row) for number, row in terms if any(row)]


def read_sets(text: str, name: str) -> list[list[str]]:
    """A set a line. A line with one entry is kept, so that it can be reported."""
    rows = _solr_rows(text) if re.search(r"=>|\\[,#]", text) else rows_of(text)
    if all(len(cells) == 1 for _, cells in rows):  # No separator anywhere, so spaces part the words.
        rows = [(number, cells[0].split()) for number, cells in rows]
    for number, cells in rows:
        if len(cells) > MAX_SET:
            raise InputError(f"{name}, row {number}: a set has {len(cells)} words, and the limit is {MAX_SET}")
    if not any(len(cells) > 1 for _, cells in rows):
        raise InputError(f"{name} holds no sets: write one a line, such as `error, mistake, oversight`")
    return [cells for _, cells in rows]


def spelled_sets(sets: Iterable[Sequence[str]], tokeniser: Tokeniser) -> list[tuple[str, ...]]:
    """Each set once, with each of its words once, as the tables spell them."""
    spell = cache(tokeniser.word)
    distinct: dict[frozenset[str], tuple[str, ...]] = {}
    for typed in sets:
        if words := tuple(dict.fromkeys(filter(None, map(spell, typed)))):
            distinct.setdefault(frozenset(words), words)
    return list(distinct.values())
