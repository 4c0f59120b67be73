"""A file of gaps: columns `candidates` and `sentence`, and any others."""

import csv
import io
import re
from functools import lru_cache
from typing import NamedTuple

from nearsyn_spark.errors import InputError
from nearsyn_spark.language.wordlists import local_text
from nearsyn_spark.stages.choice.context import GAP

COLUMNS = {"candidates", "sentence"}
# How a spreadsheet saves a cell that holds quotes or a separator.
QUOTED = re.compile(r'"((?:[^"]|"")*(?:""|[,;])(?:[^"]|"")*)"')
ANY_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


class Gap(NamedTuple):
    cells: list[str]
    candidates: tuple[str, ...]
    sentence: str


@lru_cache(1 << 16)
def split_candidates(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, re.split("[,;|]", text)))))


def _rows(text: str, separator: str) -> list[list[str]]:
    if separator == "\t":  # Sentences hold unbalanced quotes, so a tab always ends a cell.
        return [line.split("\t") for line in text.split("\n")]
    return [
        [re.sub(r"[\t\n]", " ", cell) for cell in row]
        for row in csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    ]


def _unquoted(cell: str, always_quoted: bool) -> str:
    quoted = (ANY_QUOTED if always_quoted else QUOTED).fullmatch(cell) if cell.startswith('"') else None
    return quoted[1].replace('""', '"') if quoted else cell


def read_gaps(path: str) -> tuple[list[str], list[Gap]]:
    text = re.sub(r"\r\n?", "\n", local_text(path))
    for separator in "\t,;|":
        rows = _rows(text, separator)
        names = [[cell.strip(' "').lower() for cell in row] for row in rows[:10]]
        if (at := next((at for at, row in enumerate(names) if set(row) >= COLUMNS), None)) is not None:
            break
    else:
        raise InputError(f"{path} needs a header row with the columns `candidates` and `sentence`")
    header, gaps = [cell.strip(' "') for cell in rows[at]], []
    candidates, sentence = names[at].index("candidates"), names[at].index("sentence")
    for number, row in enumerate(rows[at + 1 :], at + 2):
        if not "".join(row).strip():
            continue
        cells = (row + [""] * len(header))[: len(header)]
        words = split_candidates(cells[candidates].strip(' "'))
        if "".join(row[len(header) :]).strip():
            raise InputError(f"{path}, row {number}: it has {len(row)} cells, and the header has {len(header)}")
        if not words or len(GAP.findall(cells[sentence])) != 1:
            raise InputError(f"{path}, row {number}: it needs candidates, and a sentence with one ___")
        gaps.append(Gap(cells, words, _unquoted(cells[sentence], rows[at][sentence].startswith('"'))))
    return header, gaps
