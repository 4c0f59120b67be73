"""Bilingual dictionaries: FreeDict's dictd files, or rows of a word and its translations."""

import re
from collections import defaultdict

from nearsyn_spark.errors import InputError
from nearsyn_spark.language.rows import TITLE_ROWS, check_no_remarks, find_columns, list_rows
from nearsyn_spark.language.wordlists import local_text

WORD_COLUMN = {"word", "headword", "term", "source"}
TRANSLATION_COLUMN = {"translation", "translations", "target"}
DICTD_NAME = re.compile(r"\.dict(\.\w+)?$")
HEADWORD_LINE = re.compile(r"(\S.*?) /.+/.*")
# A sense's number, and the notes in brackets of any kind.
ANNOTATION = re.compile(r"^\d+\.|<.*?>|\(.*?\)|\[.*?\]")


def _freedict_rows(text: str) -> list[list[str]]:
    """An entry is a line `word /pronunciation/ <part>`, then a line of translations for each sense."""
    rows: list[list[str]] = []
    for line in text.splitlines():
        if headword := HEADWORD_LINE.fullmatch(line):
            rows.append([headword[1]])
        elif rows and not line.startswith(" "):
            rows[-1].append(ANNOTATION.sub("", line))
    return rows


def _typed_rows(text: str, name: str) -> list[list[str]]:
    """Under a header, its columns count wherever they stand. Otherwise a row's word comes first."""
    rows = list_rows(text, name)
    for position, header in enumerate(rows[:TITLE_ROWS]):
        if columns := find_columns(header.cells, WORD_COLUMN, TRANSLATION_COLUMN):
            word, translation = columns
            width = len(header.cells)
            below = [row.cells for row in rows[position + 1 :] if len(row.cells) > max(columns) and row.cells[word]]
            return [[cells[word], cells[translation], *cells[width:]] for cells in below]
    check_no_remarks(rows, name)
    return [row.filled for row in rows]


def read_dictionary(path: str) -> dict[str, list[str]]:
    """Each word's translations, in lower case."""
    text = local_text(path)
    rows = _freedict_rows(text) if DICTD_NAME.search(path) else _typed_rows(text, path)
    translations = defaultdict(list)
    for word, *cells in rows:
        for translation in re.split("[,;]", ",".join(cells)):
            if translation.strip():
                translations[word.lower()].append(translation.strip().lower())
    if not translations:
        raise InputError(f"{path} holds no translations: write a word a line, then its translations")
    return {word: list(dict.fromkeys(listed)) for word, listed in translations.items()}
