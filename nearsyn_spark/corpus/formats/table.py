"""A table of n-grams and counts: parquet, or CSV and TSV as spreadsheets and concordancers save them."""

import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus.blocks import Block
from nearsyn_spark.corpus.cells import split_strings
from nearsyn_spark.corpus.faults import NO_WORDS
from nearsyn_spark.corpus.formats import coca, delimited, list_shapes, parquet
from nearsyn_spark.corpus.formats.fields import parse_number, trim_end
from nearsyn_spark.corpus.formats.table_columns import (
    find_count_columns,
    mentions_counts,
    to_plain_number,
)
from nearsyn_spark.corpus.guards import blaming
from nearsyn_spark.corpus.reading import Reader, Reading
from nearsyn_spark.corpus.samples import ENOUGH_LINES, Ambiguous, Layout, Sample
from nearsyn_spark.language.rows import SEPARATORS, TITLE_ROWS
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import kernel

TOTAL_LABELS = {b"total", b"sum", b"grand total"}
NO_BREAK_SPACE = "\u00a0".encode()  # Spreadsheets put these in.
LEAST_ROWS_ABOVE_TOTAL = 2  # Below a single row, a word `total` with the same count proves nothing.
# Lines above the rows of AntConc's lists: `#Word Types: 1234`, `#Total No. of N-Gram Tokens: 56`.
ANTCONC_HEADING = re.compile(r"\"?#[\w .-]*(Types|Tokens|Hits): *\d+")


@kernel
def _parse(
    data: Array, starts: Array, ends: Array, counts: Array, cells: Array, cell_starts: Array, cell_ends: Array
) -> None:
    """Give each n-gram the number in its cell of the column of counts."""
    for row in range(len(starts)):
        has_words = trim_end(data, starts[row], ends[row]) > starts[row]
        counts[row] = parse_number(cells, cell_starts[row], cell_ends[row]) if has_words else NO_WORDS


def _to_digits(counts: pa.Array) -> pa.Array:
    """Write counts as plain digits. What is not a whole number stays as it is, for the parser to reject."""
    if pa.types.is_floating(counts.type):
        counts = pc.if_else(pc.equal(pc.floor(counts), counts), counts, None).cast(pa.int64(), safe=False)
    if not pa.types.is_binary(counts.type):
        counts = counts.cast(pa.string()).cast(pa.binary())
    if pc.all(pc.ascii_is_decimal(counts.view(pa.string()))).as_py():
        return counts
    cells = counts.fill_null(b"").to_pylist()
    return pa.array([to_plain_number(cell.decode(errors="replace")) for cell in cells], pa.string())


def _join_words(columns: Sequence[pa.Array]) -> pa.Array:
    words = [column.cast(pa.binary()).fill_null(b"") for column in columns]
    ngrams = pc.binary_join_element_wise(*words, b" ") if len(words) > 1 else words[0]
    _, text = split_strings(ngrams)
    first_byte, second_byte = NO_BREAK_SPACE
    if second_byte not in text[1:][text[:-1] == first_byte]:  # One search is far quicker than one for each row.
        return ngrams
    return pc.replace_substring(ngrams, NO_BREAK_SPACE, " ")


def _make_block(reading: Reading, numbers: Array, columns: list[pa.Array]) -> Block:
    """Parse the columns of words, which the column of counts follows."""
    with blaming(reading.piece.source.name):
        ngrams = _join_words(columns[:-1])
        counts = _to_digits(columns[-1])
    block = reading.keep_decodable(Block.of_values(ngrams, numbers))
    cells = Block.of_values(counts, numbers).select(np.isin(numbers, block.numbers, kind="table"))
    return reading.parse_counts(block, _parse, cells.data, cells.starts, cells.ends)


def _read_parquet(reading: Reading) -> Iterator[Block]:
    names = reading.piece.layout["columns"]
    for numbers, batch in parquet.read_batches(reading, names):
        yield _make_block(reading, numbers, [batch[name] for name in names])


def _read_csv(reading: Reading) -> Iterator[Block]:
    """Yield the rows, but for one that is labelled as the total and is the sum of those above it."""
    earlier_total = 0
    for numbers, columns in delimited.read_columns(reading):
        block = _make_block(reading, numbers, columns)
        sums_above = earlier_total + np.cumsum(block.counts) - block.counts
        is_low_enough = block.numbers > reading.piece.layout["skip"] + LEAST_ROWS_ABOVE_TOTAL
        is_total = (block.counts == sums_above) & is_low_enough
        for row in np.flatnonzero(is_total):
            is_total[row] = block.row(row).strip(b" :").lower() in TOTAL_LABELS
        earlier_total += int(block.counts.sum())
        yield block.select(~is_total)


def _recognise_parquet(sample: Sample) -> Layout | None:
    schema = sample.parquet_schema
    if schema is None:
        return None
    if places := find_count_columns(schema.names, sample.settings):
        return {"columns": [schema.names[place] for place in places]}
    if sample.settings.format == "auto" and len(schema) == 2 and mentions_counts(schema.names, sample.settings):
        raise Ambiguous(
            f"{sample.name} could be text or a table of counts: set corpus.format=text, or name the n-gram "
            "column with corpus.text_field"
        )
    return None


def _recognise_by_header(sample: Sample) -> Layout | None:
    top_lines = sample.head.split(b"\n", TITLE_ROWS)[:TITLE_ROWS]
    if not mentions_counts([line.decode(errors="replace") for line in top_lines], sample.settings):
        return None
    for separator in SEPARATORS:
        for number, names in enumerate(delimited.sample_rows(sample, separator)[:TITLE_ROWS], 1):
            if places := find_count_columns(names, sample.settings):
                return delimited.make_layout(sample, separator, number, places, len(names))
    return None


def _recognise_antconc(sample: Sample) -> Layout | None:
    """Recognise the lists of AntConc 3: rank, frequency, for n-grams their range, and then the word or n-gram."""
    if not ANTCONC_HEADING.match(sample.lines[0] if sample.lines else ""):
        return None
    is_ngram_list = bool(re.search("N-Gram|Cluster", sample.lines[0], re.IGNORECASE))
    if not is_ngram_list and "Word Types" not in sample.lines[0]:
        raise Ambiguous(f"{sample.name} is a list of keywords or collocates, whose counts are not those of a corpus")
    rows = delimited.sample_rows(sample, "\t")
    skip = max(number for number, row in enumerate(rows, 1) if number == 1 or ANTCONC_HEADING.match("".join(row)))
    word_column = 3 if is_ngram_list else 2
    return delimited.make_layout(sample, "\t", skip, [word_column, 1], max(word_column + 1, *map(len, rows)))


def _layout_of_shape(sample: Sample, separator: str, shape: list_shapes.ListShape) -> Layout:
    assert shape.count is not None
    return delimited.make_layout(sample, separator, shape.skip, [*shape.words, shape.count], shape.width)


def _recognise_tabbed(sample: Sample) -> Layout | None:
    """Recognise the lists with tabs and no header that are neither COCA's nor words followed by a count."""
    if not sample.has_tabs or sample.settings.format != "auto":
        return None
    rows = delimited.sample_rows(sample, "\t")
    shape = list_shapes.infer_shape(rows, least_share=1 / 2)
    if shape is None:
        return None
    if shape.has_ids and shape.is_plain:
        raise list_shapes.first_number_doubt(sample)
    if shape.count is None or (shape.is_plain and shape.count > 0):
        return None
    if shape.count == 0 and (shape.is_plain or shape.width == 2 * len(shape.words) + 1):
        if sample.share(coca.ROW) >= ENOUGH_LINES:
            return None
        columns = list_shapes.usual_columns(rows, 0)
        if not list_shapes.are_ngrams(columns[0], columns[1]):
            raise list_shapes.first_number_doubt(sample)
    return _layout_of_shape(sample, "\t", shape)


def _recognise_by_content(sample: Sample) -> Layout | None:
    """Recognise the words and the counts of a spreadsheet that has no header, or one that we do not know."""
    if not delimited.is_named_as_table(sample) and sample.settings.format != "table":
        return None
    for separator in SEPARATORS:
        shape = list_shapes.infer_shape(delimited.sample_rows(sample, separator), least_share=1 / 2)
        # Several columns of text may be any table, such as one of people and their ages.
        if shape and shape.count is not None and len(shape.words) == 1:
            return _layout_of_shape(sample, separator, shape)
    return None


def _csv_reader(name: str, recognise: Callable[[Sample], Layout | None]) -> Reader:
    return Reader(name, "table", "ngrams", recognise, _read_csv, row_start=None, has_google_tags=True)


PARQUET = Reader(
    "table-parquet", "table", "ngrams", _recognise_parquet, _read_parquet, has_google_tags=True, binary=True
)
WITH_HEADER = _csv_reader("table-csv", _recognise_by_header)
ANTCONC = _csv_reader("table-antconc", _recognise_antconc)
TABBED = _csv_reader("table-tabbed", _recognise_tabbed)
WITHOUT_HEADER = _csv_reader("table-csv-unnamed", _recognise_by_content)
