"""A file of gaps: columns `candidates` and `sentence`, and any others."""

import re
from functools import lru_cache

import msgspec

from nearsyn_spark.errors import InputError
from nearsyn_spark.language.rows import find_header, table_rows
from nearsyn_spark.language.wordlists import local_text

REMEMBERED_CANDIDATE_LISTS = 65_536  # A file of a million gaps repeats a few lists.


class Gap(msgspec.Struct, frozen=True, gc=False):
    """A row of the file. Its cells are tidied only when asked for, which is in the process that answers the row."""

    cells: list[str]
    candidates_column: int
    sentence_column: int

    @property
    def candidates(self) -> tuple[str, ...]:
        return split_candidates(self.cells[self.candidates_column].strip(' "'))

    @property
    def sentence(self) -> str:
        return self.cells[self.sentence_column].replace("\u00a0", " ")


@lru_cache(REMEMBERED_CANDIDATE_LISTS)
def split_candidates(text: str) -> tuple[str, ...]:
    """The distinct words of `big, large`, `big; large` or `big|large`."""
    candidates = (candidate.strip() for candidate in re.split("[,;|]", text))
    return tuple(dict.fromkeys(candidate for candidate in candidates if candidate))


def read_gaps(path: str) -> tuple[list[str], list[Gap]]:
    """The names of the file's columns, and its gaps."""
    text = local_text(path)
    header = find_header(text, {"candidates"}, {"sentence"})
    if not header:
        raise InputError(f"{path} needs a header row with the columns `candidates` and `sentence`, once each")
    candidates_column, sentence_column = header.columns
    return header.names, [Gap(row.cells, candidates_column, sentence_column) for row in table_rows(text, header, path)]
