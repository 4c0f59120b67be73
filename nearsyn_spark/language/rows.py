"""The one reader of the lists and tables that people type, or save from a spreadsheet.

`list_rows` reads a list, whose lines may differ in length and in their separators, and may hold comments.
`find_header` and `table_rows` read a table, whose header names its columns and fixes its separator.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from nearsyn_spark.errors import InputError

SEPARATORS = "\t,;|"
TITLE_ROWS = 10  # A header is among this many first rows, since a title may stand above it.
SAMPLE_ROWS = 200
LEAST_REMARKS = 3

FENCE = "```"  # A table that was copied from a chat or a README may end with this.
LINE_BREAK = re.compile(r"\r\n|\r|\n")
NO_BREAK_SPACE = re.compile("[\u00a0\u2007\u202f]")  # These come with text that is pasted from a page.
SEPARATOR_HINT = re.compile(r"sep=.")  # Excel's first line
QUOTED = re.compile(r'"((?:[^"]|"")*)"')
# A spreadsheet quotes a cell that holds a quote or a separator.
NEEDS_QUOTES = re.compile(r'""|[,;]')
QUOTED_CELL = re.compile(rf"(?:^|(?<=[{SEPARATORS}])) *{QUOTED.pattern}(?= *(?:[{SEPARATORS}#]|//|$))")
# A quoted cell that holds line breaks. Its quotes touch words, unlike the lone quotes that corpora have as words.
# The pattern begins with the quote and only then looks behind it, which makes the search ten times as quick.
LINE_OF_CELL = r'[^"\t\n]*(?:""[^"\t\n]*)*'
BROKEN_CELL = re.compile(
    rf'(?m)"(?<![^\n{SEPARATORS}]")(?:"")?\w{LINE_OF_CELL}(?:\n{LINE_OF_CELL}){{1,5}}(?<=[\w.!?"])"(?=[{SEPARATORS}]|$)'
)
COMMENT_LINE = re.compile(rf'\s*(?:#|//|"# |{FENCE})')
# `#` is part of a word in `c#` and `track #5`, and where it begins a cell, as in `tag, #tag`.
TRAILING_COMMENT = re.compile(rf"\s+(?:#+|//)(?:\s.*)?$|(?<=[^\s{SEPARATORS}>]) +#(?!\d).*")
COMMA_IN_NUMBER = re.compile(r"(?<=\d),(?=\d)")
BAR_BEFORE_WEIGHT = re.compile(r"\|(?=\d*\.\d)")


class Row(NamedTuple):
    number: int  # The first line of a file is 1.
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        """The cells that are not empty."""
        return [cell for cell in self.cells if cell]


class Header(NamedTuple):
    separator: str
    row: int  # The first line of a file is 1, so this is also how many lines to skip.
    names: list[str]
    columns: list[int]  # where each of the wanted columns is


def find_columns(cells: Sequence[str], *wanted: Collection[str]) -> list[int] | None:
    """Where the wanted columns are, if exactly one of these cells has a name from each group of lower-case names."""
    columns = []
    for names in wanted:
        places = [place for place, cell in enumerate(cells) if cell.lower() in names]
        if len(places) != 1:
            return None
        columns.append(places[0])
    return columns


def sample_rows(text: str, separator: str) -> list[list[str]]:
    """The first rows of a table."""
    lines = LINE_BREAK.split(text[: csv.field_size_limit()], maxsplit=SAMPLE_ROWS)[:SAMPLE_ROWS]
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in rows]


def find_header(text: str, *wanted: Collection[str]) -> Header | None:
    """The header of a table that begins with this text, if it has one column from each group of lower-case names."""
    lines = LINE_BREAK.split(text[: csv.field_size_limit()], maxsplit=TITLE_ROWS)[:TITLE_ROWS]
    for separator in SEPARATORS:
        for number, line in enumerate(lines, 1):
            [names] = sample_rows(line, separator)
            if columns := find_columns(names, *wanted):
                return Header(separator, number, names, columns)
    return None


def table_rows(text: str, header: Header, name: str) -> Iterator[Row]:
    """The rows below the header that are not blank, each with as many cells as the header has."""
    width = len(header.names)
    for number, cells in _tabbed_rows(text, header) if header.separator == "\t" else _csv_rows(text, header, name):
        if len(cells) != width:
            if "".join(cells[width:]).strip():
                raise InputError(f"{name}, row {number}: it has {len(cells)} cells, and the header has {width}")
            cells = cells[:width] + [""] * (width - len(cells))
        if "".join(cells).strip() not in ("", FENCE):
            yield Row(number, cells)


def _numbered_lines(text: str) -> list[tuple[int, str]]:
    """A line break within a quoted cell becomes a space, and the line after the cell keeps its number."""
    text = LINE_BREAK.sub("\n", text) if "\r" in text else text
    if '"' in text:
        text = BROKEN_CELL.sub(lambda cell: cell[0].replace("\n", "\r"), text)
    if "\r" not in text:
        return list(enumerate(text.split("\n"), 1))
    lines = []
    number = 1
    for line in text.split("\n"):
        lines.append((number, line.replace("\r", " ")))
        number += 1 + line.count("\r")
    return lines


def _tabbed_rows(text: str, header: Header) -> Iterator[tuple[int, list[str]]]:
    """Sentences hold unbalanced quotes, so a tab always ends a cell."""
    lines = _numbered_lines(text)
    quotes_every_cell = any(
        line.lstrip().startswith('"') for number, line in lines[:TITLE_ROWS] if number == header.row
    )

    def unquote(cell: str) -> str:
        quoted = QUOTED.fullmatch(cell)
        if quoted and (quotes_every_cell or NEEDS_QUOTES.search(quoted[1])):
            return quoted[1].replace('""', '"')
        return cell

    for number, line in lines:
        if number > header.row:
            cells = line.split("\t")
            has_quoted_cell = '"' in line and (line.startswith('"') or '\t"' in line)
            yield number, [unquote(cell) for cell in cells] if has_quoted_cell else cells


def _csv_rows(text: str, header: Header, name: str) -> Iterator[Row]:
    body = io.StringIO("\n".join(LINE_BREAK.split(text)[header.row :]))
    reader = csv.reader(body, delimiter=header.separator, skipinitialspace=True)
    number = header.row + 1
    try:
        for cells in reader:
            yield Row(number, [cell.replace("\t", " ").replace("\n", " ") for cell in cells])
            number = header.row + reader.line_num + 1
    except csv.Error:
        raise InputError(f"{name}, row {number}: a quote is opened and never closed") from None


def hide_quoted(line: str) -> str:
    """The line with its quoted cells overwritten, so that no mark inside one is taken for syntax."""
    if '"' not in line:
        return line
    return QUOTED_CELL.sub(lambda cell: "x" * len(cell[0]), line)


def list_lines(text: str, name: str, comments: bool = True) -> list[tuple[int, str]]:
    """The numbered lines of a list that are not blank, without their comments."""
    if "\0" in text:
        raise InputError(f"{name} is not text, or has not been written in full: it holds zero bytes")
    lines = []
    for number, line in _numbered_lines(NO_BREAK_SPACE.sub(" ", text)):
        if comments and COMMENT_LINE.match(line):
            continue
        if comments and (comment := TRAILING_COMMENT.search(hide_quoted(line))):
            line = line[: comment.start()]
        if line.strip() and not SEPARATOR_HINT.fullmatch(line):
            lines.append((number, line))
    return lines


def list_rows(text: str, name: str, comments: bool = True) -> list[Row]:
    """The rows of a list that are not blank."""
    return split_lines(list_lines(text, name, comments), name)


def check_no_remarks(rows: Sequence[Row], name: str) -> None:
    """Refuse a list whose last column, such as one of `checked`, would pass for a word of every row."""
    last_cells = Counter(row.filled[-1].lower() for row in rows if len(row.filled) > 2)
    for cell, count in last_cells.most_common(1):
        if count >= LEAST_REMARKS and count > len(rows) / 2:
            raise InputError(
                f"most rows of {name} end in {cell!r}: if that column holds remarks, delete it; "
                "if it holds a word, move it to the front"
            )


def check_only_titles(above_header: Sequence[Row], name: str) -> None:
    """Refuse a row of several cells above a list's header, since it may be a title or an entry."""
    for row in above_header:
        if len(row.filled) > 1:
            raise InputError(
                f"{name}, row {row.number}: it is above the header: move it below if it holds synonyms, "
                "and delete it if it does not"
            )


def split_lines(lines: Sequence[tuple[int, str]], name: str) -> list[Row]:
    """Cut each line at the separator that most of the lines have; a line that lacks it, at one that it has."""
    usual = _usual_separator([line for _, line in lines])
    rows = (Row(number, _split_line(line, usual, f"{name}, row {number}")) for number, line in lines)
    return [row for row in rows if row.filled]


def _hide_doubtful(line: str) -> str:
    """Hide the marks that are no evidence of a separator: in quotes, in `1,000`, in `word|0.8`, and indentation."""
    return BAR_BEFORE_WEIGHT.sub("x", COMMA_IN_NUMBER.sub("x", hide_quoted(line))).strip()


def _usual_separator(lines: Sequence[str]) -> str | None:
    visible = [_hide_doubtful(line) for line in lines]

    def evidence(separator: str) -> tuple[int, int]:
        # A spreadsheet puts no space after its separator, which settles `Acme, Inc.;acme`.
        holding = [line for line in visible if separator in line]
        return len(holding), sum(separator in line.replace(f"{separator} ", "") for line in holding)

    usual = max(SEPARATORS, key=evidence)
    return usual if evidence(usual)[0] else None


def _split_line(line: str, usual: str | None, place: str) -> list[str]:
    visible = hide_quoted(line)
    separator = usual
    if not separator or separator not in visible:
        evident = _hide_doubtful(line)
        separator = next((mark for mark in SEPARATORS if mark in evident), None)
    if not separator:
        return [_unquote(line)]
    if separator == ";" and "; " in visible and ", " in visible:
        raise InputError(
            f"{place}: it has both `;` and `,` between words: use one of them, and quote a term that holds the other"
        )

    # Terms hold commas, but hardly ever a semicolon. So among commas, that parts cells too.
    marks = ",;" if separator == "," else separator
    is_typed = separator == "," and ", " in visible
    if is_typed:
        marks += "\t"
        visible = COMMA_IN_NUMBER.sub("x", visible)  # As in `1,000, thousand`.
    ends = [mark.start() for mark in re.finditer(f"[{marks}]", visible)]
    starts = [0, *(end + 1 for end in ends)]
    return [_unquote(line[start:end]) for start, end in zip(starts, [*ends, len(line)], strict=True)]


def _unquote(cell: str) -> str:
    """A lone quote is a word, as corpora have it."""
    cell = cell.strip()
    quoted = QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"').strip() if quoted else cell
