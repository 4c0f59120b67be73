"""Lines that begin with a number. A count may come first, as `uniq -c` writes it; an id or a rank is dropped."""

import re
from collections.abc import Iterator

import numpy as np

from nearsyn_spark.corpus.blocks import Block
from nearsyn_spark.corpus.faults import MAX_TEXT_LINE_BYTES, NO_WORDS, WRONG_FIELDS
from nearsyn_spark.corpus.formats import delimited, text_columns
from nearsyn_spark.corpus.formats import list_shapes as shapes
from nearsyn_spark.corpus.formats.fields import SPACE, TAB, byte_at, find, parse_number, trim_end, trim_start
from nearsyn_spark.corpus.formats.text import within_limits
from nearsyn_spark.corpus.formats.text_fields import choose_category
from nearsyn_spark.corpus.reading import Reader, Reading
from nearsyn_spark.corpus.samples import ENOUGH_LINES, Ambiguous, Layout, Sample
from nearsyn_spark.language.rows import FENCE, SEPARATORS, TITLE_ROWS
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import kernel

LEIPZIG_NAME = re.compile(r"(.*/[a-z]{3}[^/]*_\d{4}[^/]*_\d+[KM])-(\w+)\.txt(\.\w+)?")
COUNT_FIRST = re.compile(r"\s*(\d{1,18})[ \t]+(\S.*)")
UNIQ_COUNT = r"(?=[ \d]{4} |[ \d]{7} ) +\d+ .*"  # BSD's pads the count to four places, and GNU's to seven.
NUMBER_AND_CELL = r'"?\d+"?[,;]"?\D.*'
LIKE_AN_ID = re.compile(r"\S*\d\S*")
NO_FIELD = TO_THE_END = -1
LEAST_SENTENCE_WORDS = 3
LEAST_SPACED_ROWS = 3


@kernel
def _parse(
    data: Array, starts: Array, ends: Array, counts: Array, by_tabs: bool, count: int, first: int, last: int, width: int
) -> None:
    """Narrow each row to its fields from `first` to `last`, and give it the number in the field `count`, or else 1.

    A row must have `width` fields, unless `last` is TO_THE_END.
    """
    for row in range(len(starts)):
        end = trim_end(data, starts[row], ends[row])
        if end == starts[row]:
            continue
        start = starts[row] if by_tabs else trim_start(data, starts[row], end)
        value = 1
        field = 0
        ends[row] = end
        while start < end and (last != TO_THE_END or field <= first):
            field_end = find(data, TAB, start, end) if by_tabs else start
            while not by_tabs and field_end < end and byte_at(data, field_end) > SPACE:
                field_end += 1
            if field == count:
                value = parse_number(data, trim_start(data, start, field_end), trim_end(data, start, field_end))
            if field == first:
                starts[row] = start
            if field == last:
                ends[row] = field_end
            field += 1
            start = field_end + 1 if by_tabs else trim_start(data, field_end, end)
        if value >= 0 and (field <= first or trim_end(data, starts[row], ends[row]) == starts[row]):
            value = NO_WORDS
        if value >= 0 and last != TO_THE_END and field != width:
            value = WRONG_FIELDS
        counts[row] = value


def _layout(by_tabs: bool, count: int, first: int, last: int = TO_THE_END, width: int = 0) -> Layout:
    return {"fields": [by_tabs, count, first, last, width]}


def _read_counts(reading: Reading) -> Iterator[Block]:
    layout = reading.piece.layout or _layout(False, 0, 1)
    for lines in reading.lines():
        block = reading.parse_counts(lines, _parse, *layout["fields"])
        if layout.get("single_words"):  # The words of the longer entries are listed by themselves too.
            spaces = np.flatnonzero(block.data == SPACE)
            block = block.select(np.searchsorted(spaces, block.starts) == np.searchsorted(spaces, block.ends))
        yield block


def _read_sentences(reading: Reading) -> Iterator[Block]:
    """Yield each line's text. A line that lacks the usual columns is taken whole, unless it is a Markdown fence."""
    for lines in reading.lines(limit=MAX_TEXT_LINE_BYTES):
        starts = lines.starts.copy()
        ends = lines.ends.copy()
        faults = np.zeros(len(starts), np.int64)
        _parse(lines.data, starts, ends, faults, *reading.piece.layout["fields"])
        is_fence = np.zeros(len(starts), bool)
        for row in np.flatnonzero(faults < 0):
            is_fence[row] = lines.data[lines.starts[row] : lines.ends[row]].tobytes().startswith(FENCE.encode())
        yield from within_limits(reading, Block(lines.data, starts, ends, lines.numbers).select(~is_fence))


def leipzig_part(name: str) -> tuple[str, str]:
    """Return the corpus's name and `words` for `eng_news_2020_10K-words.txt`; or nothing for other names."""
    match = LEIPZIG_NAME.fullmatch(name)
    return (match[1], match[2]) if match else ("", "")


def _find_text_column(sample: Sample, separator: str) -> tuple[int, int] | None:
    """Return the place of the running text and the number of columns, if the first column holds ids."""
    columns = shapes.usual_columns(delimited.sample_rows(sample, separator), least_share=1 / 2)
    if not columns or not shapes.mostly(LIKE_AN_ID.fullmatch, columns[0]):
        return None
    prose = [place for place, cells in enumerate(columns) if shapes.mean_words(cells) >= LEAST_SENTENCE_WORDS]
    if len(prose) != 1 or (separator != "\t" and not shapes.are_ids(columns[0])):
        return None
    texts = columns[prose[0]]
    are_sentences = shapes.mostly(lambda text: not text[-1:].isalnum(), texts) and len(set(map(len, texts))) > 1
    for cells in columns:
        may_be_counts = shapes.mostly(shapes.is_count, cells) and not shapes.are_ids(cells)
        if may_be_counts and shapes.are_ngrams(cells, texts) and (shapes.are_falling(cells) or not are_sentences):
            return None
    choose_category(sample, [("folder",)])
    return prose[0], len(columns)


def _recognise_sentences(sample: Sample) -> Layout | None:
    """Recognise lines with an id, perhaps other short columns, and one of running text, between tabs."""
    if not sample.has_tabs:
        return None
    if leipzig_part(sample.name)[1] == "sentences":
        return _layout(True, NO_FIELD, 1)
    column = _find_text_column(sample, "\t")
    if column is None:
        return None
    place, width = column
    return _layout(True, NO_FIELD, place, TO_THE_END if place == width - 1 else place, width)


def _recognise_saved_sentences(sample: Sample) -> Layout | None:
    """Recognise the same columns as a spreadsheet saves them: quoted, with other separators, or below a title."""
    if not sample.has_tabs and sample.share(NUMBER_AND_CELL) < ENOUGH_LINES:
        return None
    for separator in SEPARATORS:
        column = _find_text_column(sample, separator)
        if column is None:
            continue
        place, width = column
        rows = delimited.sample_rows(sample, separator)
        has_text = [len(row) > place and shapes.mean_words([row[place]]) >= LEAST_SENTENCE_WORDS for row in rows]
        has_id = [len(row) > place and bool(LIKE_AN_ID.fullmatch(row[0])) for row in rows]
        skip = min(flags.index(True) for flags in (has_text, has_id) if any(flags))
        # The last row may have been cut. Any other without the columns shows a document with a list in it.
        if skip > TITLE_ROWS or any(any(row) and not place < len(row) <= width for row in rows[skip:-1]):
            return None
        layout = delimited.make_layout(sample, separator, skip, [place], width)
        return layout if layout["quoted"] or skip else None
    return None


def _recognise_columns(sample: Sample) -> Layout | None:
    """Recognise Leipzig's word list; and a list with spaces between its words, its count, and ranks or tags."""
    if leipzig_part(sample.name)[1] == "words" and sample.has_tabs:
        width = max(line.count("\t") for line in sample.lines) + 1
        return _layout(True, width - 1, 1, 1, width) | {"single_words": True}
    has_numbers = max(sample.share_ending_in_digit, sample.share(r"\s*\d.*")) >= shapes.NEARLY_ALL
    if sample.has_tabs or not has_numbers or sample.settings.format != "auto":
        return None
    rows = [line.split() for line in sample.lines]
    shape = shapes.infer_shape(rows, shapes.NEARLY_ALL)
    if shape is None or shape.count is None or shape.is_plain:
        return None
    # Sorted n-grams begin with those that are numbers, so it takes more than a column of numbers to be sure.
    is_sorted_by_first = shape.count == 0 and shapes.are_falling([row[0] for row in rows])
    if not (shape.has_ids or shape.has_tags or is_sorted_by_first):
        return None
    return _layout(False, shape.count, shape.words[0], shape.words[-1], shape.width)


def _check_not_separated(sample: Sample) -> None:
    """Refuse lines such as `700,strong tea` in a file whose name does not say that it is a table."""
    if len(sample.lines) < LEAST_SPACED_ROWS or delimited.is_named_as_table(sample):
        return
    if sample.share(NUMBER_AND_CELL) >= shapes.MOST and shapes.mean_words(sample.lines) <= shapes.LONGEST_NGRAM:
        raise Ambiguous(
            f"each line of {sample.name} begins with a number and a separator: if they are counts and n-grams, "
            "name it .csv; if they are running text, set corpus.format=text",
            may_be_prose=True,
        )


def _recognise_count_first(sample: Sample) -> Layout | None:
    rows = [match for match in map(COUNT_FIRST.fullmatch, sample.lines) if match]
    counts = [row[1] for row in rows]
    ngrams = [row[2] for row in rows]
    if sample.settings.format != "auto":
        return _layout(False, 0, 1) if rows else None
    _check_not_separated(sample)
    if len(rows) < shapes.MOST * len(sample.lines) or sample.has_tabs or not rows or shapes.are_ids(counts):
        return None
    if sample.share(UNIQ_COUNT) >= ENOUGH_LINES:
        return _layout(False, 0, 1)
    may_end_in_count = shapes.mostly(re.compile(r"(.*\s)?\d+").fullmatch, ngrams)
    if len(rows) < LEAST_SPACED_ROWS or may_end_in_count or not shapes.are_ngrams(counts, ngrams):
        return None
    return _layout(False, 0, 1)


SENTENCES = Reader("text-numbered", "text", "text", _recognise_sentences, _read_sentences)
SAVED_SENTENCES = Reader(
    "text-csv-unnamed", "text", "text", _recognise_saved_sentences, text_columns.CSV.read, row_start=None
)
COLUMNS = Reader("counts-in-columns", "counts", "ngrams", _recognise_columns, _read_counts)
COUNT_FIRST_ROWS = Reader("count-first", "coca", "ngrams", _recognise_count_first, _read_counts)
