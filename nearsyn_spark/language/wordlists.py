"""Users' files of words, of pairs and of word sets."""

from collections.abc import Iterable, Sequence
from functools import cache

from nearsyn_spark.errors import InputError
from nearsyn_spark.language.rows import TITLE_ROWS, Row, find_columns, list_rows
from nearsyn_spark.language.synonym_lists import read_rules
from nearsyn_spark.language.tokeniser import Tokeniser
from nearsyn_spark.store.files import LocalFiles, local_path, read_text


def local_text(path: str) -> str:
    """The text of a user's file on this machine."""
    return read_text(LocalFiles(), local_path(path) or path)


def read_words(text: str, tokeniser: Tokeniser, name: str = "the list of words") -> list[str]:
    """Every entry once, as the tables spell it."""
    words = {tokeniser.word(cell) for row in list_rows(text, name) for cell in row.filled}
    return sorted(words - {""})


def split_at_spaces(row: Row) -> Row:
    """Where a row has no other separator, spaces part its cells."""
    return Row(row.number, row.filled[0].split()) if len(row.filled) == 1 else row


def read_pairs(text: str, name: str) -> list[tuple[str, str]]:
    """A word and its context a row. A header may name the columns `word` and `context`, among others."""
    # `#` is a word of many corpora, so this list has no comments.
    rows = [split_at_spaces(row) for row in list_rows(text, name, comments=False)]
    for position, header in enumerate(rows[:TITLE_ROWS]):
        if columns := find_columns(header.cells, {"word"}, {"context"}):
            return [_pair_in_columns(row, header, columns, name) for row in rows[position + 1 :]]
    for row in rows:
        if len(row.filled) != 2:
            raise InputError(f"{name}, row {row.number}: it has {len(row.filled)} cells, and should have 2")
    return [(row.filled[0], row.filled[1]) for row in rows]


def _pair_in_columns(row: Row, header: Row, columns: list[int], name: str) -> tuple[str, str]:
    width = len(header.cells)
    word, context = (row.cells[column] if column < len(row.cells) else "" for column in columns)
    if not word or not context or any(row.cells[width:]):
        raise InputError(
            f"{name}, row {row.number}: it has {len(row.filled)} cells, and should have {len(header.filled)}"
        )
    return word, context


def read_sets(text: str, name: str) -> list[list[str]]:
    """A set a line. A line with one entry is kept, so that it can be reported."""
    sets = [rule.members for rule in read_rules(text, name)]
    if all(len(words) == 1 for words in sets):  # There is no separator anywhere, so spaces part the words.
        with_commas = "\n".join(", ".join(words[0].split()) for words in sets)
        sets = [rule.members for rule in read_rules(with_commas, name)]
    if not any(len(words) > 1 for words in sets):
        raise InputError(f"{name} holds no sets: write one a line, such as `error, mistake, oversight`")
    return sets


def spelled_sets(sets: Iterable[Sequence[str]], tokeniser: Tokeniser) -> list[tuple[str, ...]]:
    """Each set once, with each of its words once, as the tables spell them."""
    spell = cache(tokeniser.word)
    distinct: dict[frozenset[str], tuple[str, ...]] = {}
    for typed in sets:
        spellings = [spell(word) for word in typed]
        words = tuple(dict.fromkeys(word for word in spellings if word))
        if words:
            distinct.setdefault(frozenset(words), words)
    return list(distinct.values())
