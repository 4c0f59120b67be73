"""Google Books Ngrams: a row a year in 2009 and 2012, a row an n-gram in 2020."""

from collections.abc import Iterator

from nearsyn_spark.corpus.blocks import Block
from nearsyn_spark.corpus.faults import NO_WORDS, WRONG_FIELDS
from nearsyn_spark.corpus.formats.fields import TAB, find, merge_repeats, parse_number, sum_years, trim_end
from nearsyn_spark.corpus.reading import Reader, Reading
from nearsyn_spark.corpus.samples import recognise_by_lines
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import inline, kernel

# After the n-gram come the year, the count, in 2009 the pages, and the volumes. In 2020 any number of years come.
NUMBERS_A_ROW = {"google-books-2009": 4, "google-books-2012": 3, "google-books-2020": 0}
YEAR_FIELD = 0
COUNT_FIELD = 1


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


def _read(reading: Reading) -> Iterator[Block]:
    settings = reading.settings
    numbers = NUMBERS_A_ROW[reading.piece.reader]
    for lines in reading.lines():
        block = reading.parse_counts(lines, _parse, numbers, *settings.year_range(), settings.volumes)
        merge_repeats(block.data, block.starts, block.ends, block.counts)
        yield block.select(block.counts > 0)


def _edition(year: int, row: str, has_tags: bool) -> Reader:
    recognise = recognise_by_lines(row)
    return Reader(f"google-books-{year}", "google-books", "ngrams", recognise, _read, has_google_tags=has_tags)


EDITION_2009 = _edition(2009, r"[^\t]+\t[12]\d{3}(\t\d+){3}", has_tags=False)
EDITION_2012 = _edition(2012, r"[^\t]+\t[12]\d{3}(\t\d+){2}", has_tags=True)
EDITION_2020 = _edition(2020, r"[^\t]+(\t\d{4},\d+,\d+)+", has_tags=True)
