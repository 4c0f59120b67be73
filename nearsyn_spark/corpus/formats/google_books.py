"""Google Books Ngrams: a row a year in 2009 and 2012, a row an n-gram in 2020."""

from collections.abc import Iterator

from nearsyn_spark.corpus.formats.fields import TAB, find, merge_repeats, number, sum_of_years, trimmed
from nearsyn_spark.corpus.reading import NO_WORDS, WRONG_FIELDS, Reader, Reading, most_lines
from nearsyn_spark.corpus.streams import Block
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import inline, kernel

NUMBERS_A_ROW = {"google-books-2009": 4, "google-books-2012": 3, "google-books-2020": 0}


@inline
def _count_of_year(data: Array, start: int, end: int, numbers: int, first: int, last: int, volumes: bool) -> int:
    year, count, wanted = 0, 0, numbers - 1 if volumes else 1
    for index in range(numbers):
        stop = find(data, TAB, start, end)
        value = number(data, start, stop)
        if value < 0:
            return value if index == 1 else WRONG_FIELDS
        year, count, start = value if index == 0 else year, value if index == wanted else count, stop + 1
    return WRONG_FIELDS if start <= end else count if first <= year <= last else 0


@kernel
def _parse(
    data: Array, starts: Array, ends: Array, counts: Array, numbers: int, first: int, last: int, volumes: bool
) -> None:
    for row in range(len(starts)):
        start = starts[row]
        end = trimmed(data, start, ends[row])
        ends[row] = tab = find(data, TAB, start, end)
        if end == start:
            continue
        if trimmed(data, start, tab) == start:
            counts[row] = NO_WORDS
        elif numbers:
            counts[row] = _count_of_year(data, tab + 1, end, numbers, first, last, volumes)
        else:
            counts[row] = sum_of_years(data, tab + 1, end, 2, first, last, volumes)


def _read(reading: Reading) -> Iterator[Block]:
    settings = reading.settings
    for lines in reading.lines():
        block = reading.counted(
            lines, _parse, NUMBERS_A_ROW[reading.piece.reader], *settings.year_range(), settings.volumes
        )
        merge_repeats(block.data, block.starts, block.ends, block.counts)
        yield block.select(block.counts > 0)


EDITIONS = [
    Reader(f"google-books-{edition}", "google-books", "ngrams", most_lines(form), _read, has_google_tags=tags)
    for edition, form, tags in [
        (2012, r"[^\t]+\t[12]\d{3}(\t\d+){2}", True),
        (2020, r"[^\t]+(\t\d{4},\d+,\d+)+", True),
        (2009, r"[^\t]+\t[12]\d{3}(\t\d+){3}", False),
    ]
]
