"""What the columns of a list with no header hold, judged from their cells: ids, words, tags, counts or rates."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from nearsyn_spark.corpus.formats.table_columns import to_plain_number
from nearsyn_spark.corpus.formats.tags import are_tags
from nearsyn_spark.corpus.samples import Ambiguous, Sample
from nearsyn_spark.language.rows import TITLE_ROWS

WHOLE_NUMBER = re.compile(r"[0-9]{1,18}")
ANY_NUMBER = re.compile(r"\d+([.,]\d+)?([eE][+-]?\d+)?%?")
SPOILT_NUMBER = re.compile(r"-?\d.*|.* \d+|nan|n/a|-?inf(inity)?|#.*[!?]", re.IGNORECASE)
MOST = 2 / 3  # A column is of a kind if this share of its cells are. The others are a header or bad rows.
NEARLY_ALL = 0.9
LEAST_RANKS = 4  # Fewer numbers may well rise by one by chance.
ENOUGH_TO_SHOW_ORDER = 20
LONGEST_NGRAM = 9

Rows = Sequence[Sequence[str]]
Cells = Sequence[str]


@dataclass(frozen=True)
class ListShape:
    skip: int  # The lines above the first row.
    width: int
    words: range  # The places of the columns of words.
    count: int | None
    has_ids: bool
    has_tags: bool

    @property
    def is_plain(self) -> bool:
        """Whether there is nothing but words and one number."""
        return self.width == len(self.words) + 1


def usual_columns(rows: Rows, least_share: float) -> list[Cells]:
    """Return the columns of the rows that have the usual number of cells, if that share of all rows do."""
    trimmed = [row[: max(place for place, cell in enumerate(row) if cell) + 1] for row in rows if any(row)]
    widths = Counter(len(row) for row in trimmed if len(row) > 1)
    if not widths:
        return []
    [(width, agreeing)] = widths.most_common(1)
    if agreeing < least_share * len(trimmed):
        return []
    return list(zip(*(row for row in trimmed if len(row) == width), strict=True))


def mostly(test: Callable[[str], object], cells: Cells) -> bool:
    return sum(map(bool, map(test, cells))) >= MOST * len(cells)


def is_count(cell: str) -> bool:
    return bool(WHOLE_NUMBER.fullmatch(to_plain_number(cell)))


def _numbers(cells: Cells) -> list[int]:
    return [int(to_plain_number(cell)) for cell in cells if is_count(cell)]


def are_serial(cells: Cells) -> bool:
    """Tell whether nearly every number is the one above it and one more."""
    numbers = _numbers(cells)
    steps_of_one = sum(below == above + 1 for above, below in pairwise(numbers))
    return len(numbers) >= LEAST_RANKS and steps_of_one >= NEARLY_ALL * (len(numbers) - 1)


def are_ids(cells: Cells) -> bool:
    """Tell numbers that count the rows, or that rise for longer than sorted counts do without a tie."""
    numbers = _numbers(cells)
    rises = len(numbers) >= ENOUGH_TO_SHOW_ORDER and all(above < below for above, below in pairwise(numbers))
    is_numbered_from_one = len(numbers) > 1 and numbers == list(range(1, len(numbers) + 1))
    return rises or is_numbered_from_one or are_serial(cells)


def are_falling(cells: Cells) -> bool:
    """Tell counts that are sorted with the greatest first."""
    numbers = _numbers(cells)
    return len(set(numbers)) > 2 and numbers == sorted(numbers, reverse=True)


def mean_words(cells: Cells) -> float:
    """Return the mean number of words in a cell. In a script without spaces, three characters count as one."""
    sizes = (len(cell.split()) if " " in cell or max(cell, default="") < "\u0e00" else len(cell) / 3 for cell in cells)
    return sum(sizes) / len(cells)


def are_ngrams(counts: Cells, ngrams: Cells) -> bool:
    """Tell counted n-grams from numbered prose: they are of one length, or short and sorted by their counts."""
    [(order, agreeing)] = Counter(len(ngram.split()) for ngram in ngrams).most_common(1)
    is_regular = agreeing >= MOST * len(ngrams) and order <= LONGEST_NGRAM
    return is_regular or (are_falling(counts) and mean_words(ngrams) <= LONGEST_NGRAM)


def infer_shape(rows: Rows, least_share: float) -> ListShape | None:
    """Return the shape of a list of words, or None if the rows are not one."""
    columns = usual_columns(rows, least_share)
    whole = [place for place, cells in enumerate(columns) if mostly(is_count, _below_header(cells))]
    if not whole:
        return None
    lettered = [
        place for place, cells in enumerate(columns) if place not in whole and not mostly(ANY_NUMBER.fullmatch, cells)
    ]
    if not lettered and len(columns) == 2 and 1 in whole:  # Sorted n-grams begin with those that are numbers.
        lettered, whole = [0], [1]
    if not lettered:
        return None
    first = lettered[0]
    tags = [place for place in lettered[1:] if are_tags(columns[place], columns[first])]
    words = range(first, min(tags, default=lettered[-1] + 1))
    has_ids = whole[0] == 0 and are_ids(columns[0])
    count = _choose_count(columns, whole[1:] if has_ids else whole)
    number_columns = [place for place in (0 if has_ids else None, count) if place is not None]
    skip = next((at for at, row in enumerate(rows) if _is_meant_as_data(row, first, number_columns)), 0)
    if skip > TITLE_ROWS or count in words:
        return None
    return ListShape(skip, len(columns), words, count, has_ids, bool(tags))


def _is_meant_as_data(row: Cells, word_column: int, number_columns: list[int]) -> bool:
    """Tell a row from a title or a header. One with a spoilt number is a row, to be rejected by name."""
    numbers = [row[place] for place in number_columns if place < len(row)]
    has_word = any(row[word_column : word_column + 1])
    return any(map(is_count, numbers)) or (has_word and any(map(SPOILT_NUMBER.fullmatch, numbers)))


def _below_header(cells: Cells) -> Cells:
    return cells[1:] if len(cells) > 1 and not is_count(cells[0]) else cells


def _choose_count(columns: Sequence[Cells], candidates: list[int]) -> int | None:
    """Take the only column of whole numbers, unless they count the rows; or else the first that sorts the list."""
    if len(candidates) == 1:
        return None if are_serial(columns[candidates[0]]) else candidates[0]
    return next((place for place in candidates if are_falling(columns[place])), None)


def first_number_doubt(sample: Sample) -> Ambiguous:
    return Ambiguous(
        f"each line of {sample.name} begins with a number, which may be an id: set corpus.format=coca if they are "
        "counts, or corpus.format=text",
        may_be_prose=True,
    )
