"""Lists with no header whose lines begin with a number, or have a column of tags.

A count may come first, as `uniq -c` writes it. A rank or an id may too, as in Leipzig's files, and is dropped.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from nearsyn_spark.corpus.blocks import Block
from nearsyn_spark.corpus.faults import MAX_TEXT_LINE_BYTES, NO_WORDS, WRONG_FIELDS
from nearsyn_spark.corpus.formats.fields import SPACE, TAB, byte_at, find, parse_number, trim_end, trim_start
from nearsyn_spark.corpus.formats.table_columns import are_serial
from nearsyn_spark.corpus.formats.tags import are_tags
from nearsyn_spark.corpus.formats.text import within_limits
from nearsyn_spark.corpus.formats.text_fields import choose_category
from nearsyn_spark.corpus.reading import Reader, Reading
from nearsyn_spark.corpus.samples import Ambiguous, Layout, Sample
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import kernel

LEIPZIG_NAME = re.compile(r"(.*/[a-z]{3}[^/]*_\d{4}[^/]*_\d+[KM])-(\w+)\.(txt|sql)(\.\w+)?")
NUMBER = re.compile(r"\d{1,18}")
DECIMAL = re.compile(r"\d+([.,]\d+)?([eE][+-]?\d+)?%?")
COUNT_FIRST = re.compile(r"\s*(\d{1,18})[ \t]+(\S.*)")
UNIQ_COUNT = re.compile(r"(?=[ \d]{4} |[ \d]{7} ) +\d+ .*")  # BSD's pads the count to four places, GNU's to seven.
TO_THE_END = -1
NEARLY_ALL = 0.9
LONGEST_NGRAM = 9
LEAST_SENTENCE_WORDS = 3
ENOUGH_TO_SHOW_ORDER = 20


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
    """Yield each line's text. A line that lacks the usual columns is taken whole."""
    for lines in reading.lines(limit=MAX_TEXT_LINE_BYTES):
        starts = lines.starts.copy()
        ends = lines.ends.copy()
        faults = np.zeros(len(starts), np.int64)
        _parse(lines.data, starts, ends, faults, *reading.piece.layout["fields"])
        yield from within_limits(reading, Block(lines.data, starts, ends, lines.numbers))


def leipzig_part(name: str) -> tuple[str, str]:
    """Return the corpus's name and `words` for `eng_news_2020_10K-words.txt`; or nothing for other names."""
    match = LEIPZIG_NAME.fullmatch(name)
    return (match[1], match[2]) if match else ("", "")


def _usual_columns(sample: Sample, by_tabs: bool) -> list[tuple[str, ...]]:
    """Return the columns of the lines, if nearly all have as many."""
    rows = [[cell.strip() for cell in line.split("\t" if by_tabs else None)] for line in sample.lines]
    [(width, agreeing)] = Counter(map(len, rows)).most_common(1)
    if agreeing < NEARLY_ALL * len(rows):
        return []
    return list(zip(*(row for row in rows if len(row) == width), strict=True))


def _holds(pattern: re.Pattern[str], cells: Sequence[str]) -> bool:
    return sum(map(bool, map(pattern.fullmatch, cells))) >= NEARLY_ALL * len(cells)


def _numbers(cells: Sequence[str]) -> list[int]:
    return [int(cell) for cell in cells if NUMBER.fullmatch(cell)]


def _are_ids(cells: Sequence[str]) -> bool:
    """Tell numbers that rise by one, or that rise for longer than sorted counts do without a tie."""
    numbers = _numbers(cells)
    rises = all(above < below for above, below in pairwise(numbers))
    is_numbered_from_one = len(numbers) > 1 and numbers == list(range(1, len(numbers) + 1))
    return are_serial(cells) or is_numbered_from_one or (rises and len(numbers) >= ENOUGH_TO_SHOW_ORDER)


def _fall(cells: Sequence[str]) -> bool:
    """Tell counts that are sorted with the greatest first."""
    numbers = _numbers(cells)
    return len(set(numbers)) > 2 and numbers == sorted(numbers, reverse=True)


def _mean_words(cells: Sequence[str]) -> float:
    """In a script without spaces, two characters count as a word."""
    sizes = (len(cell.split()) if " " in cell or cell.isascii() else len(cell) / 2 for cell in cells)
    return sum(sizes) / len(cells)


def _recognise_sentences(sample: Sample) -> Layout | None:
    """Recognise lines with an id, perhaps other short columns, and one of running text."""
    _, part = leipzig_part(sample.name)
    if part == "sentences" and sample.has_tabs:
        return _layout(True, -1, 1)
    columns = _usual_columns(sample, by_tabs=True) if sample.has_tabs else []
    if len(columns) < 2 or not _holds(re.compile(r"\S*\d\S*"), columns[0]):
        return None
    prose = [place for place, cells in enumerate(columns) if _mean_words(cells) >= LEAST_SENTENCE_WORDS]
    if len(prose) != 1:
        return None
    [place] = prose
    are_ngrams = _mean_words(columns[place]) <= LONGEST_NGRAM and not _holds(re.compile(r".*\W"), columns[place])
    has_counts = any(_holds(NUMBER, cells) and not _are_ids(cells) for cells in columns)
    if has_counts and (are_ngrams or _fall(columns[0])):
        return None
    choose_category(sample, [("folder",)])
    return _layout(True, -1, place, TO_THE_END if place == len(columns) - 1 else place, len(columns))


def _recognise_columns(sample: Sample) -> Layout | None:
    """Recognise a frequency list that has ranks, tags or further numbers beside its words and counts."""
    if not sample.has_tabs and sample.share_ending_in_digit < NEARLY_ALL and sample.share(r"\s*\d.*") < NEARLY_ALL:
        return None
    by_tabs = sample.has_tabs
    columns = _usual_columns(sample, by_tabs)
    if leipzig_part(sample.name)[1] == "words" and len(columns) > 2:
        return _layout(True, len(columns) - 1, 1, 1, len(columns)) | {"single_words": True}
    lettered = [place for place, cells in enumerate(columns) if not _holds(DECIMAL, cells)]
    if not lettered:
        return None
    first = lettered[0]
    tags = [place for place in lettered[1:] if are_tags(columns[place], columns[first])]
    last = min(tags, default=lettered[-1] + 1) - 1
    whole_numbers = [place for place, cells in enumerate(columns) if _holds(NUMBER, cells)]
    has_ids = whole_numbers[:1] == [0] and _are_ids(columns[0])
    counts = whole_numbers[1:] if has_ids else whole_numbers
    if has_ids and not counts and by_tabs and sample.settings.format == "auto":
        raise Ambiguous(
            f"{sample.name} numbers its words, and gives no counts: set corpus.format=counts if the numbers are "
            "counts, or corpus.format=text",
            may_be_prose=True,
        )
    count = _choose_count(columns, counts, by_tabs)
    if count is None or first <= count <= last or (count == 0 and by_tabs and lettered[-1] == len(columns) - 1):
        return None  # The last is COCA's layout.
    is_plain = len(columns) == last - first + 2
    # Sorted n-grams begin with those that are numbers, so between spaces it takes more than that to be sure.
    is_sure = has_ids or bool(tags) or by_tabs or (count == 0 and _fall(columns[0]))
    if is_plain or not is_sure:
        return None
    return _layout(by_tabs, count, first, last, len(columns))


def _choose_count(columns: Sequence[Sequence[str]], candidates: list[int], by_tabs: bool) -> int | None:
    """Take the only column of whole numbers, or else the first that the list is sorted by."""
    if len(candidates) == 1:
        return candidates[0]
    return next((place for place in candidates if _fall(columns[place])), None)


def _recognise_count_first(sample: Sample) -> Layout | None:
    rows = [match for match in map(COUNT_FIRST.fullmatch, sample.lines) if match]
    if not rows or len(rows) < NEARLY_ALL * len(sample.lines):
        return None
    counts = [row[1] for row in rows]
    ngrams = [row[2] for row in rows]
    if _are_ids(counts) and sample.settings.format == "auto":
        return None
    if sample.share(UNIQ_COUNT.pattern) >= 1 / 2 and not sample.has_tabs:
        return _layout(False, 0, 1)
    if _holds(re.compile(r"(.*\s)?\d+"), ngrams):  # The count may as well come last.
        return None
    [(order, agreeing)] = Counter(len(ngram.split()) for ngram in ngrams).most_common(1)
    is_regular = agreeing >= NEARLY_ALL * len(rows) and order <= LONGEST_NGRAM and (len(rows) > 2 or sample.has_tabs)
    if is_regular or (_fall(counts) and _mean_words(ngrams) <= LONGEST_NGRAM):
        return _layout(False, 0, 1)
    if sample.has_tabs and sample.settings.format == "auto":
        raise Ambiguous(
            f"each line of {sample.name} begins with a number: set corpus.format=coca if they are counts, or "
            "corpus.format=text",
            may_be_prose=True,
        )
    return None


SENTENCES = Reader("text-numbered", "text", "text", _recognise_sentences, _read_sentences)
COLUMNS = Reader("counts-in-columns", "counts", "ngrams", _recognise_columns, _read_counts)
COUNT_FIRST_ROWS = Reader("count-first", "coca", "ngrams", _recognise_count_first, _read_counts)
