"""Files of words, phrases and word sets, as people type them or save them from a spreadsheet."""

import csv
import re

from nearsyn_spark.corpus.tokeniser import Tokeniser
from nearsyn_spark.engine.files import Files, missing_path
from nearsyn_spark.errors import InputError

MAX_SET = 100


def read_text(files: Files, path: str) -> str:
    try:
        with files.open(path) as stream:
            return stream.read().decode("utf-8-sig")
    except FileNotFoundError:
        raise missing_path(files, path) from None
    except UnicodeDecodeError as error:
        row = error.object[: error.start].count(b"\n") + 1
        raise InputError(f"{path}, row {row}: the text is not UTF-8; save the file as UTF-8") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error}") from None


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


def read_sets(text: str, name: str, tokeniser: Tokeniser) -> list[tuple[str, ...]]:
    """A set a line. A line with one entry is kept, so that it can be reported."""
    rows = rows_of(text)
    if all(len(cells) == 1 for _, cells in rows):  # No separator anywhere, so spaces part the words.
        rows = [(number, cells[0].split()) for number, cells in rows]
    sets: dict[frozenset[str], tuple[str, ...]] = {}
    for number, cells in rows:
        words = tuple(dict.fromkeys(filter(None, map(tokeniser.word, cells))))
        if len(words) > MAX_SET:
            raise InputError(f"{name}, row {number}: a set has {len(words)} words, and the limit is {MAX_SET}")
        sets.setdefault(frozenset(words), words)
    if not any(len(words) > 1 for words in sets):
        raise InputError(f"{name} holds no sets: write one a line, such as `error, mistake, oversight`")
    return list(sets.values())
