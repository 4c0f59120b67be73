"""Google Syntactic Ngrams: `head→word/POS/label/head-index ...→total→year,count...`."""

from collections.abc import Iterator

import numpy as np

from nearsyn_spark.corpus.formats.fields import SLASH, SPACE, TAB, find, find_back, number, sum_of_years, trimmed
from nearsyn_spark.corpus.formats.trees import parse_trees
from nearsyn_spark.corpus.reading import WRONG_FIELDS, Reader, Reading, most_lines
from nearsyn_spark.corpus.streams import Block
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import kernel


@kernel
def _parse(
    data: Array, starts: Array, ends: Array, counts: Array, words: Array, by_year: bool, first: int, last: int
) -> int:
    found = 0
    for line in range(len(starts)):
        end = trimmed(data, starts[line], ends[line])
        if end == starts[line]:
            continue
        at = find(data, TAB, starts[line], end) + 1
        fragment_end = find(data, TAB, at, end)
        total_end = find(data, TAB, fragment_end + 1, end)
        count = number(data, fragment_end + 1, total_end) if at < fragment_end else WRONG_FIELDS
        if by_year and count >= 0:
            count = sum_of_years(data, total_end + 1, end, 1, first, last, False)
        index = 0
        while at < fragment_end:
            stop = find(data, SPACE, at, fragment_end)
            # From the right, because the word itself may hold a slash.
            head_at = find_back(data, SLASH, at, stop)
            label_at = find_back(data, SLASH, at, head_at - 1)
            tag_at = find_back(data, SLASH, at, label_at - 1)
            head, index = number(data, head_at, stop), index + 1
            if head < 0 or tag_at - 1 <= at or head_at - 1 <= label_at:
                count = WRONG_FIELDS
                break
            for column, value in enumerate((line, index, head, at, tag_at - 1, label_at, head_at - 1)):
                words[found, column] = value
            found, at = found + 1, stop + 1
        counts[line] = count
    return found


def _read(reading: Reading) -> Iterator[Block]:
    years = bool(reading.settings.years), *reading.settings.year_range()
    for lines in reading.lines():
        yield parse_trees(reading, lines, int(np.count_nonzero(lines.data == SLASH)) // 3, _parse, *years)


_recognise = most_lines(r"[^\t]+\t[^\t]+/[^\t/ ]+/\d+\t\d+(\t\d+,\d+)*")
SYNTACTIC_NGRAMS = Reader("syntactic-ngrams", "syntactic-ngrams", "tree fragments", _recognise, _read)
