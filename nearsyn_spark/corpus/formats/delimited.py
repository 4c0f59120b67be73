"""The columns of CSV and TSV files. Arrow parses them, a block of whole rows at a time."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from nearsyn_spark.corpus.blocks import LINE_FEED, PADDING, is_utf8
from nearsyn_spark.corpus.byte_scans import find_byte
from nearsyn_spark.corpus.faults import FAULTS, MAX_ROW_BYTES, WRONG_FIELDS
from nearsyn_spark.corpus.reading import BadRow, Reading
from nearsyn_spark.corpus.samples import Layout, Sample
from nearsyn_spark.language import rows as spreadsheets
from nearsyn_spark.numeric.arrays import Array

TABLE_NAME = re.compile(r"\.[ct]sv(\.\w+)?$", re.IGNORECASE)
OPEN_QUOTE = "a quote opens a cell, and does not close it"
QUOTED = r'"(?:[^"]|"")*"'
BLANKS = " \t\n\f\r"
REPLACEMENT_CHARACTER = "\ufffd".encode()

# The numbers of some rows, and the cells of those rows in each of the wanted columns.
Columns = tuple[Array, list[pa.Array]]


def is_named_as_table(sample: Sample) -> bool:
    return bool(TABLE_NAME.search(sample.name))


def find_header(sample: Sample, *wanted: Collection[str]) -> spreadsheets.Header | None:
    return spreadsheets.find_header(sample.text, *wanted)


def sample_rows(sample: Sample, separator: str) -> list[list[str]]:
    """Return the first rows of the file, cut as it will be read."""
    if _has_quoting(sample, separator):
        return spreadsheets.sample_rows(sample.text, separator)
    lines = sample.text.split("\n", spreadsheets.SAMPLE_ROWS)[: spreadsheets.SAMPLE_ROWS]
    return [[cell.strip() for cell in line.split(separator)] for line in lines]


def make_layout(sample: Sample, separator: str, skip: int, columns: Sequence[int], width: int) -> Layout:
    """Describe a table of `width` columns whose rows begin after `skip` lines."""
    is_quoted = _has_quoting(sample, separator)
    is_padded = is_quoted and _without_padding(sample.head, separator) != sample.head
    shape = {"delimiter": separator, "skip": skip, "columns": list(columns), "width": width}
    return shape | {"quoted": is_quoted, "padded": is_padded}


def _has_quoting(sample: Sample, separator: str) -> bool:
    """Tell whether quotes enclose cells. Between tabs they are mostly text, so there it takes plain evidence."""
    if separator != "\t":
        return True
    if b'"' not in sample.head:
        return False
    rows = [line.split("\t") for line in sample.text.split("\n")[:-1] if line.strip()]
    with_quotes = [cell.strip() for row in rows for cell in row if '"' in cell]
    if all(re.fullmatch(QUOTED, cell) for cell in with_quotes):
        full_rows = [row for row in rows if len(row) > 1 and row[1]] or rows  # A title has only one cell.
        columns = zip(*full_rows, strict=False)
        has_quoted_column = any(all(cell.startswith('"') for cell in column) for column in columns)
        return has_quoted_column or any(spreadsheets.NEEDS_QUOTES.search(cell[1:-1]) for cell in with_quotes)
    # Otherwise only cells that hold tabs or line breaks explain the odd quotes, and then they make the rows even.
    strict_cell = rf'(?:{QUOTED}|[^"\t\n]*)'
    cut_row = "" if sample.is_whole else rf'(?:{strict_cell}\t)*(?:"(?:[^"]|"")*)?'
    is_well_formed = _matches(sample.head + b"\n", rf"\A(?:{strict_cell}[\t\n])*{cut_row}\z")
    table_rows = rows[next((at for at, row in enumerate(rows) if len(row) > 1), 0) :]
    return is_well_formed and (len(set(map(len, table_rows))) > 1 or len(rows[0]) == 1)


def _matches(text: bytes, pattern: str) -> bool:
    return pc.match_substring_regex(pa.scalar(text, pa.large_binary()), pattern).as_py()


def _without_padding(text: bytes, separator: str) -> bytes:
    """Remove the spaces between a separator and an opening quote, after which Arrow would take the quote for text."""
    mark = re.escape(separator)
    pattern = rf'(?:(?<![^{mark}\n])|(?<={mark}) +)("[^"]*(?:""[^"]*)*(?:"|\Z))'
    return re.sub(pattern.encode(), rb"\1", text) if f'{separator} "'.encode() in text else text


def read_columns(reading: Reading) -> Iterator[Columns]:
    """Yield the columns that the layout wants. A row is numbered by its first line."""
    for lines, text in _whole_rows(reading):
        yield _parse(reading, lines, text)


def _whole_rows(reading: Reading) -> Iterator[tuple[range, bytes]]:
    """Yield stretches of text that end where a row does, each with the numbers of its lines."""
    layout = reading.piece.layout
    cutter = _RowCutter(reading, layout["skip"] + 1)
    for lines in reading.unchecked_lines():
        starts = lines.starts[lines.numbers > layout["skip"]]
        if len(starts):
            yield from cutter.add(lines.data[starts[0] : -len(PADDING)].tobytes())
    yield from cutter.add(b"", is_last=True)


class _RowCutter:
    """Holds lines back while a quoted cell is open. Arrow would let a stray quote swallow the rows after it."""

    def __init__(self, reading: Reading, first_line: int) -> None:
        self._reading = reading
        self._layout = reading.piece.layout
        self._line = first_line
        self._pending = b""
        mark = re.escape(self._layout["delimiter"]).replace("\\\t", r"\t")
        unquoted = rf'[^"{mark}\n][^{mark}\n]*'
        # Text may follow a closing quote, as in `"Stop," she said`, but not if the quotes span lines.
        cell = rf'(?:{QUOTED} *|"(?:[^"\n]|"")*"{unquoted}|{unquoted}|)'
        self._rows = rf"\A(?:{cell}(?:{mark}{cell})*\n)+"
        self._open_row = rf'\A(?:{cell}{mark})*"(?:[^"]|"")*\z'

    def add(self, lines: bytes, is_last: bool = False) -> Iterator[tuple[range, bytes]]:
        self._pending += lines
        if self._layout["padded"]:
            self._pending = _without_padding(self._pending, self._layout["delimiter"])
        while self._pending:
            if size := self._size_of_whole_rows():
                yield self._take(size)
            elif not is_last and len(self._pending) <= MAX_ROW_BYTES and _matches(self._pending, self._open_row):
                return
            else:
                [number], line = self._take(self._pending.index(b"\n") + 1)
                self._reading.rows += 1
                self._reading.reject([BadRow(number, OPEN_QUOTE, line.rstrip())])

    def _size_of_whole_rows(self) -> int:
        if not self._layout["quoted"] or _is_strictly_quoted(self._pending, self._layout["delimiter"]):
            return len(self._pending)
        rest = pc.replace_substring_regex(pa.scalar(self._pending, pa.large_binary()), self._rows, "")
        return len(self._pending) - rest.as_buffer().size

    def _take(self, size: int) -> tuple[range, bytes]:
        first_line = self._line
        text = self._pending[:size]
        self._pending = self._pending[size:]
        self._line += int(np.count_nonzero(np.frombuffer(text, np.uint8) == LINE_FEED))
        return range(first_line, self._line), text


def _is_strictly_quoted(lines: bytes, separator: str) -> bool:
    """Tell whether quotes come in pairs that enclose whole cells, as in RFC 4180. It is quicker than a pattern."""
    data = np.frombuffer(b"".join([b"\n", lines, PADDING]), np.uint8)
    quotes = find_byte(data, ord('"'))
    # A doubled quote within a cell passes for one that closes and one that opens.
    may_be_outside = np.isin(np.arange(256), list(f'"\n{separator}'.encode()))
    before_openings = data.take(quotes[::2] - 1)
    after_closings = data.take(quotes[1::2] + 1)
    return len(quotes) % 2 == 0 and bool(may_be_outside.take(np.append(before_openings, after_closings)).all())


def _parse(reading: Reading, lines: range, text: bytes) -> Columns:
    layout = reading.piece.layout
    is_valid = is_utf8(text)
    if not is_valid:  # Arrow can only report a row that it can decode.
        text = text.decode(errors="replace").encode()
    table, uneven = _read_table(text, layout)
    numbers = lines.start + _lines_before_rows(len(lines), table, uneven)
    columns = [table[place].combine_chunks() for place in layout["columns"]]
    if uneven:
        numbers, columns = _with_uneven_rows(reading, numbers, columns, uneven)
    if not is_valid:  # The cells at fault become invalid again, so that their rows are named.
        columns = [pc.replace_substring(column, REPLACEMENT_CHARACTER, b"\xff") for column in columns]
    if not layout["quoted"]:
        columns = list(map(_unquote_plainly_quoted, columns))
    return _without_blank_rows(numbers, columns)


def _without_blank_rows(numbers: Array, columns: list[pa.Array]) -> Columns:
    is_blank = np.ones(len(numbers), bool)
    for column in columns:
        trimmed = pc.ascii_ltrim(column.view(pa.string()), BLANKS)
        is_blank &= pc.binary_length(trimmed).to_numpy() == 0
        if not is_blank.any():
            return numbers, columns
    return numbers[~is_blank], [column.filter(~is_blank) for column in columns]


def _read_table(text: bytes, layout: Layout) -> tuple[pa.Table, dict[int, str]]:
    """Return the rows that have as many cells as the header, and the others by their places among all rows."""
    uneven = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[row.number - 1] = row.text
        return "skip"

    names = [str(place) for place in range(layout["width"])]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(text),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(text) + 1, column_names=names),
        pyarrow.csv.ParseOptions(
            delimiter=layout["delimiter"],
            quote_char='"' if layout["quoted"] else False,
            newlines_in_values=layout["quoted"],
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.binary())),
    )
    return table, uneven


def _lines_before_rows(line_count: int, table: pa.Table, uneven: dict[int, str]) -> Array:
    lines = np.ones(len(table) + len(uneven), np.int64)
    if line_count != len(lines):  # Some quoted cells hold line breaks.
        is_even = ~np.isin(np.arange(len(lines)), list(uneven))
        lines[is_even] += sum(pc.count_substring(column, "\n").to_numpy() for column in table.columns)
        lines[~is_even] += np.array([row.count("\n") for row in uneven.values()], np.int64)
    return np.cumsum(lines) - lines


def _with_uneven_rows(reading: Reading, numbers: Array, columns: list[pa.Array], uneven: dict[int, str]) -> Columns:
    """Add the rows that lack only unwanted cells, or whose further cells are empty; and reject the others."""
    layout = reading.piece.layout
    quoting: Any = csv.QUOTE_MINIMAL if layout["quoted"] else csv.QUOTE_NONE
    csv.field_size_limit(2 * MAX_ROW_BYTES)
    usable, bad_rows = {}, []
    for place, row in uneven.items():
        cells = next(csv.reader([row], delimiter=layout["delimiter"], quoting=quoting, skipinitialspace=True), [])
        if len(cells) > max(layout["columns"]) and not "".join(cells[layout["width"] :]).strip():
            usable[place] = [cells[column].encode() for column in layout["columns"]]
        elif "".join(cells).strip():
            bad_rows.append(BadRow(numbers[place], FAULTS[WRONG_FIELDS], row.encode()))
    reading.rows += len(bad_rows)
    reading.reject(bad_rows)

    places = np.concatenate([np.delete(np.arange(len(numbers)), list(uneven)), np.fromiter(usable, np.int64)])
    order = np.argsort(places)
    added = [pa.array([cells[index] for cells in usable.values()], pa.binary()) for index in range(len(columns))]
    return numbers[places[order]], [pa.concat_arrays(pair).take(order) for pair in zip(columns, added, strict=True)]


def _unquote_plainly_quoted(cells: pa.Array) -> pa.Array:
    """Unquote cells such as `"a ""b"" c"`, in a file whose beginning showed no quoting."""
    is_quoted = pc.match_substring_regex(cells, r'\A"(?:[^"]*"")+[^"]*"\z')
    if not is_quoted.true_count:
        return cells
    return pc.if_else(is_quoted, pc.replace_substring(pc.binary_slice(cells, 1, -1), '""', '"'), cells)
