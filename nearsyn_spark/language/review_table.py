"""Reading a review file as a curator has saved it: sorted, with columns moved or added, and rows marked or deleted."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from nearsyn_spark.errors import InputError
from nearsyn_spark.language.marks import CROSSES, NO, YES, read_marks
from nearsyn_spark.language.rows import (
    COMMENT_LINE,
    SEPARATORS,
    Header,
    check_only_titles,
    find_columns,
    find_header,
    list_lines,
    sample_rows,
    split_lines,
    table_rows,
)
from nearsyn_spark.language.spreadsheet import TEXT_MARK
from nearsyn_spark.store.curation import Answer, pair_key

ANSWER = "yes_or_no"
COLUMNS = [
    *("word", "synonym", "probability", "evidence", ANSWER, "kind", "direction"),
    *("word_count", "synonym_count", "word_example", "synonym_example", "other_forms"),
]
BOTH_WAYS = "both ways"
ONE_WAY = "one way"
IS_ONE_WAY = {"": False, BOTH_WAYS: False, "both": False, "two way": False, ONE_WAY: True, "one": True}

WORD_COLUMN = {"word", "words", "term", "terms", "word1", "word 1", "term1", "term 1"}
SYNONYM_COLUMN = {"synonym", "synonyms", "word2", "word 2", "term2", "term 2"}
# Under any of these headings, `yes` can only mean that the pair is wanted.
ANSWER_COLUMN = {
    *(ANSWER, "yes_no", "y_n", "answer", "verdict", "decision"),
    *("ok", "keep", "accept", "approve", "approved", "allow", "right", "correct", "valid"),
}
MOST_COLUMNS = 64

PROBABILITY = re.compile(r"0?[.,]\d+|\d+([.,]\d+)?%")
NUMBER = re.compile(r"[\d.,]+ ?%?")
NOT_A_PAIR = re.compile(r"(?i)total[ \d.,%]*|[-: ]+")  # a row of sums, or Markdown's line below the header


class ReviewedPair(NamedTuple):
    number: int  # of its row
    word: str
    synonym: str
    one_way: bool


class ReviewTable(NamedTuple):
    pairs: list[ReviewedPair]
    typed_lines: list[tuple[int, str]]  # the lines that were added as to any list, such as `tv => television`
    answers: list[Answer] | None  # It is None if no row is marked; then every row that was left in counts as wanted.


class _NamedRow(NamedTuple):
    number: int
    cells: dict[str, str]  # those that are filled, by the names of their columns


def read_review(text: str, name: str) -> ReviewTable | None:
    """Read the text if it is a table of pairs with further columns, and else return None."""
    header = _find_review_header(text, name)
    if header is None:
        return None
    lines = dict(list_lines(text, name))
    rows = list(_named_rows(text, header, name))
    marks = {row.number: row.cells[ANSWER] for row in rows if ANSWER in row.cells}
    if not marks:
        _check_every_row_counts(lines, header, rows, name)

    has_probabilities = "probability" in _column_names(header.names)
    pairs = []
    typed_lines = []
    for row in rows:
        is_as_written = row.number in marks or NUMBER.fullmatch(row.cells.get("probability", ""))
        if has_probabilities and not is_as_written and row.number in lines and _may_be_typed(row):
            typed_lines.append((row.number, lines[row.number]))
        elif row.number in marks or not marks or {"word", "synonym"} <= row.cells.keys():
            pairs.append(_read_pair(row, name))
    return ReviewTable(pairs, typed_lines, _read_answers(pairs, marks, name) if marks else None)


def _find_review_header(text: str, name: str) -> Header | None:
    """Rows that were copied without their header are known by their direction."""
    if header := find_header(text, WORD_COLUMN, SYNONYM_COLUMN):
        names = list(filter(None, header.names))
        is_too_narrow = len(names) == 2 and not _holds_review_rows(text, header.separator)
        return None if is_too_narrow else header
    if header := find_header(text, WORD_COLUMN | SYNONYM_COLUMN, {"probability"}, {"evidence"}):
        raise InputError(f"{name}, row {header.row}: a review file needs both the columns `word` and `synonym`")
    for separator in SEPARATORS:
        if _holds_review_rows(text, separator):
            return Header(separator, 0, COLUMNS, [0, 1])
    return None


def _holds_review_rows(text: str, separator: str) -> bool:
    column = COLUMNS.index("direction")
    if ONE_WAY not in text and BOTH_WAYS not in text:
        return False
    return any(row[column : column + 1] in ([ONE_WAY], [BOTH_WAYS]) for row in sample_rows(text, separator))


def _column_names(headings: list[str]) -> list[str]:
    """Give our names for a header's columns. Below a shorter header, rows may have been pasted with all of ours."""
    names = []
    for heading in headings:
        name = "_".join(re.findall(r"[^\W_]+", heading.lower()))
        if heading.lower() in WORD_COLUMN:
            name = "word"
        elif heading.lower() in SYNONYM_COLUMN:
            name = "synonym"
        elif name in ANSWER_COLUMN:
            name = ANSWER
        names.append(name)
    while not names[-1]:
        names.pop()
    return COLUMNS if names == COLUMNS[: len(names)] else names


def _named_rows(text: str, header: Header, name: str) -> Iterator[_NamedRow]:
    """Review files of several nights may have been joined, each with its header."""
    names = _column_names(header.names)
    for row in table_rows(text, header._replace(names=[""] * MOST_COLUMNS), name):
        cells = [" ".join(cell.split()) for cell in row.cells]
        headings = [cell.strip('\ufeff"') for cell in cells]  # A joined file begins with its byte order mark.
        if _is_header(headings):
            names = _column_names(headings)
            continue
        named: dict[str, str] = {}
        for column, cell in enumerate(cells):
            heading = names[column] if column < len(names) else ""
            if cell and named.setdefault(heading or f"number {column + 1}", cell) != cell:
                raise InputError(f"{name}, row {row.number}: two columns are taken for {heading!r}, and they differ")
        is_comment = COMMENT_LINE.match(cells[0]) and ANSWER not in named
        if not is_comment and not NOT_A_PAIR.fullmatch(" ".join(cells).strip()):
            yield _NamedRow(row.number, named)


def _is_header(cells: list[str]) -> bool:
    """`term` and `synonym` may be a pair too, but then the row has its numbers."""
    return bool(find_columns(cells, WORD_COLUMN, SYNONYM_COLUMN)) and not any(map(NUMBER.fullmatch, cells))


def _may_be_typed(row: _NamedRow) -> bool:
    """A line that someone typed begins in the first column, and has none of the cells that only we write."""
    return "word" in row.cells and row.cells.get("direction") not in (ONE_WAY, BOTH_WAYS)


def _check_every_row_counts(lines: dict[int, str], header: Header, rows: list[_NamedRow], name: str) -> None:
    """Refuse what may be a curator's way of saying that some of the rows are not wanted."""
    for row in rows:
        if others := row.cells.keys() - COLUMNS:
            raise InputError(
                f"{name}, row {row.number}: the column {min(others)!r} is not understood. Write `yes` or `no` in a "
                f"column named {ANSWER}; or delete that column, and the rows that you do not want"
            )
        for column in ("probability", "evidence", "other_forms"):
            cell = row.cells.get(column, "").lower()
            if (cell in YES or cell in NO or cell in CROSSES) and not NUMBER.fullmatch(cell):
                raise InputError(f"{name}, row {row.number}: move {cell!r} from the column {column} to {ANSWER}")
    above_header = [(number, line) for number, line in lines.items() if number < header.row]
    check_only_titles(split_lines(above_header, name), name)


def _read_pair(row: _NamedRow, name: str) -> ReviewedPair:
    place = f"{name}, row {row.number}"
    word = row.cells.get("word", "")
    synonym = row.cells.get("synonym", "")
    if not word or not synonym or PROBABILITY.fullmatch(synonym):
        raise InputError(f"{place}: a row of a review file needs two words; delete a row that you do not want")
    direction = row.cells.get("direction", "").lower().replace("-", " ")
    if direction not in IS_ONE_WAY:
        raise InputError(f"{place}: the direction is {direction!r}: write `{BOTH_WAYS}` or `{ONE_WAY}`")
    return ReviewedPair(
        row.number, word.removeprefix(TEXT_MARK), synonym.removeprefix(TEXT_MARK), IS_ONE_WAY[direction]
    )


def _read_answers(pairs: list[ReviewedPair], marks: dict[int, str], name: str) -> list[Answer]:
    is_yes = read_marks(marks, name)
    first_rows: dict[frozenset[str], int] = {}
    answers = []
    for pair in pairs:
        if pair.number in is_yes:
            first = first_rows.setdefault(pair_key(pair.word, pair.synonym), pair.number)
            if is_yes[first] != is_yes[pair.number]:
                raise InputError(f"{name}, row {pair.number}: row {first} gives the other answer to the same pair")
            answers.append(Answer(pair.word, pair.synonym, is_yes[pair.number], pair.one_way))
    return answers
