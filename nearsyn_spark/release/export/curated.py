"""Reading curators' lists: a set a line, Solr's rules, or what they kept of a review file."""

import re
from collections.abc import Callable, Iterator
from itertools import permutations, product

from nearsyn_spark.errors import InputError
from nearsyn_spark.language.wordlists import is_solr, limited, rows_of, solr_terms
from nearsyn_spark.settings.sections import ExportSettings
from nearsyn_spark.store import layouts

FIRST_COLUMN, SECOND_COLUMN = {"word", "words", "term", "terms"}, {"synonym", "synonyms"}
PROBABILITY = re.compile(r"0?[.,]\d+|\d+([.,]\d+)?%")
Rows = list[tuple[int, list[str]]]


def _below_header(rows: Rows, name: str) -> tuple[Rows, bool]:
    """Also whether the header is a review file's."""
    for at, (number, cells) in enumerate(rows[:10]):
        names = [cell.lower() for cell in cells]
        if FIRST_COLUMN.intersection(names) and SECOND_COLUMN.intersection(names):
            if others := set(names) - FIRST_COLUMN - SECOND_COLUMN - set(layouts.SYNONYMS.schema.names):
                raise InputError(
                    f"{name}, row {number}: every row of a list counts, so delete the rows that you do not want, "
                    f"and the column {min(others)!r}"
                )
            if len(names) > 2 and not set(names[:2]) <= FIRST_COLUMN | SECOND_COLUMN:
                raise InputError(f"{name}, row {number}: the two words must be the first two columns")
            return rows[at + 1 :], len(names) > 2
    return rows, False


def _entries(text: str, name: str) -> Iterator[list[str]]:
    lines = text.splitlines()
    for number, line in enumerate(lines):
        if is_solr(line):
            lines[number], (left, *right) = "", map(solr_terms, re.split(r"(?<!\\)=>", line, maxsplit=1))
            yield from map(list, product(left, *right) if right or len(left) == 1 else permutations(left, 2))
    rows, is_review = _below_header(rows_of("\n".join(lines)), name)
    for number, cells in limited(rows, name):
        if is_review and re.fullmatch(r"(?i)total [\d.,]+", " ".join(cells)):
            continue
        scored = [at for at, cell in enumerate(cells) if at >= 2 and PROBABILITY.fullmatch(cell)]
        if scored not in ([], [2]):
            raise InputError(f"{name}, row {number}: a row of a review file must begin with its two words")
        words = [cell.removeprefix("'") for cell in cells[:2]] if is_review or scored else cells
        yield from map(list, permutations(words, 2)) if len(words) > 1 else [words]


def read_lists(read: Callable[[str], str], settings: ExportSettings) -> dict[str, list[list[str]]]:
    """The lists that the settings name, as `allow` and `block`. An entry is a word and its synonym, or a word alone."""
    paths = {"allow": settings.allow, "block": settings.block}
    lists = {name: list(_entries(read(path), path)) for name, path in paths.items() if path}
    if lists.get("allow") and all(len(entry) == 1 for entry in lists["allow"]):
        raise InputError(f"{settings.allow} holds no synonyms: write a set a line, such as `laptop, notebook`")
    return lists
