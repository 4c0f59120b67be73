"""Bilingual dictionaries: FreeDict's dictd files, or rows of a word and its translations."""

import re
from collections import defaultdict

from nearsyn_spark.errors import InputError
from nearsyn_spark.language.wordlists import local_text, rows_of


def _freedict_rows(text: str) -> list[list[str]]:
    """An entry is a line `word /pronunciation/ <part>`, then a line of translations for each sense."""
    rows: list[list[str]] = []
    for line in text.splitlines():
        if head := re.fullmatch(r"(\S.*?) /.+/.*", line):
            rows.append([head[1]])
        elif rows and not line.startswith(" "):
            rows[-1] += re.split("[,;]", re.sub(r"^\d+\.|<.*?>|\(.*?\)|\[.*?\]", "", line))
    return rows


def read_dictionary(path: str) -> dict[str, list[str]]:
    text, found = local_text(path), defaultdict[str, list[str]](list)
    rows = _freedict_rows(text) if re.search(r"\.dict(\.\w+)?$", path) else [cells for _, cells in rows_of(text)]
    for word, *cells in rows:
        found[word.lower()] += filter(None, (own.strip().lower() for cell in cells for own in re.split("[,;]", cell)))
    if not any(found.values()):
        raise InputError(f"{path} holds no translations: write a word a line, then its translations")
    return {word: list(dict.fromkeys(own)) for word, own in found.items() if own}
