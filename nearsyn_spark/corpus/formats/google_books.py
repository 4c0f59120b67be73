"""Google Books Ngrams: a row a year in 2009 and 2012, a row an n-gram in 2020."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.blocks import Block
from nearsyn_spark.corpus.faults import NO_WORDS, WRONG_FIELDS
from nearsyn_spark.corpus.formats.fields import COMMA, TAB, find, merge_repeats, parse_number, sum_years, trim_end
from nearsyn_spark.corpus.reading import Reader, Reading
from nearsyn_spark.corpus.samples import recognise_by_lines
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import inline, kernel
from nearsyn_spark.settings.sections import CorpusSettings

# After the n-gram come the year, the count, in 2009 the pages, and the volumes. In 2020 any number of years come.
NUMBERS_A_ROW = {"google-books-2009": 4, "google-books-2012": 3, "google-books-2020": 0}
YEAR_FIELD = 0
COUNT_FIELD = 1
SHORTEST_YEAR_BYTES = len("\t0,0,0")


@inline
def _count_in_year(
    data: Array, start: int, end: int, numbers: int, first_year: int, last_year: int, use_volumes: bool
) -> int:
    """Return the count of a row for one year, 0 if that is not within the years, or a fault."""
    wanted_field = numbers - 1 if use_volumes else COUNT_FIELD
    year = 0
    count = 0
    for field in range(numbers):
        field_end = find(data, TAB, start, end)
        value = parse_number(data, start, field_end)
        if value < 0:
            return value if field == COUNT_FIELD else WRONG_FIELDS
        if field == YEAR_FIELD:
            year = value
        if field == wanted_field:
            count = value
        start = field_end + 1
    if start <= end:
        return WRONG_FIELDS
    return count if first_year <= year <= last_year else 0


@kernel
def _parse(
    data: Array,
    starts: Array,
    ends: Array,
    counts: Array,
    numbers: int,
    first_year: int,
    last_year: int,
    use_volumes: bool,
) -> None:
    """Narrow each row to its n-gram, and give it its count within the years."""
    for row in range(len(starts)):
        start = starts[row]
        end = trim_end(data, start, ends[row])
        tab = find(data, TAB, start, end)
        ends[row] = tab
        if end == start:
            continue
        if trim_end(data, start, tab) == start:
            counts[row] = NO_WORDS
        elif numbers:
            counts[row] = _count_in_year(data, tab + 1, end, numbers, first_year, last_year, use_volumes)
        else:
            counts[row] = sum_years(data, tab + 1, end, True, first_year, last_year, use_volumes)


@kernel
def _read_years(data: Array, tabs: Array) -> Array:
    """Return the year after each of these tabs, in well-formed rows of 2009 or 2012."""
    years = np.empty(len(tabs), np.int64)
    for row, tab in enumerate(tabs):
        years[row] = parse_number(data, tab + 1, find(data, TAB, tab + 1, len(data)))
    return years


@kernel
def _sum_periods(
    data: Array, tabs: Array, ends: Array, first_year: int, last_year: int, use_volumes: bool, period: int
) -> tuple[Array, Array, Array]:
    """Return the row, the first year and the count of each period, in well-formed rows of 2020."""
    most = (ends - tabs).sum() // SHORTEST_YEAR_BYTES + 1
    rows = np.empty(most, np.int64)
    periods = np.empty(most, np.int64)
    counts = np.zeros(most, np.int64)
    size = 0
    for row in range(len(tabs)):
        start = tabs[row] + 1
        end = trim_end(data, start, ends[row])
        while start < end:
            field_end = find(data, TAB, start, end)
            its_period = parse_number(data, start, find(data, COMMA, start, field_end)) // period * period
            if not size or rows[size - 1] != row or periods[size - 1] != its_period:
                rows[size] = row
                periods[size] = its_period
                size += 1
            counts[size - 1] += sum_years(data, start, field_end, True, first_year, last_year, use_volumes)
            start = field_end + 1
    return rows[:size], periods[:size], counts[:size]


def _split_by_period(block: Block, lines: Block, numbers: int, settings: CorpusSettings) -> tuple[Block, Array]:
    """Return a row for each period of each parsed row, and the periods' first years, which are also its categories."""
    if numbers:
        periods = _read_years(block.data, block.ends) // settings.period * settings.period
    else:
        line_ends = lines.ends[lines.numbers.searchsorted(block.numbers)]
        options = *settings.year_range(), settings.volumes, settings.period
        rows, periods, counts = _sum_periods(block.data, block.ends, line_ends, *options)
        block = Block(block.data, block.starts[rows], block.ends[rows], block.numbers[rows], counts)
    block.categories = pa.array(periods).cast(pa.string())
    return block, periods


def _read(reading: Reading) -> Iterator[Block]:
    settings = reading.settings
    numbers = NUMBERS_A_ROW[reading.piece.reader]
    for lines in reading.lines():
        block = reading.parse_counts(lines, _parse, numbers, *settings.year_range(), settings.volumes)
        periods = np.zeros(len(block.starts), np.int64)
        if settings.period:
            block, periods = _split_by_period(block, lines, numbers, settings)
        merge_repeats(block.data, block.starts, block.ends, block.counts, periods)
        yield block.select(block.counts > 0)


def _edition(year: int, row: str, has_tags: bool) -> Reader:
    recognise = recognise_by_lines(row)
    return Reader(f"google-books-{year}", "google-books", "ngrams", recognise, _read, has_google_tags=has_tags)


EDITION_2009 = _edition(2009, r"[^\t]+\t[12]\d{3}(\t\d+){3}", has_tags=False)
EDITION_2012 = _edition(2012, r"[^\t]+\t[12]\d{3}(\t\d+){2}", has_tags=True)
EDITION_2020 = _edition(2020, r"[^\t]+(\t\d{4},\d+,\d+)+", has_tags=True)
