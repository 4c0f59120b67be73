"""Google Syntactic Ngrams: `head→word/POS/label/head-index ...→total→year,count...`."""

from collections.abc import Iterator

import numpy as np

from nearsyn_spark.corpus.blocks import Block
from nearsyn_spark.corpus.faults import WRONG_FIELDS
from nearsyn_spark.corpus.formats.fields import (
    SLASH,
    SPACE,
    TAB,
    find,
    find_after_last,
    parse_number,
    sum_years,
    trim_end,
)
from nearsyn_spark.corpus.formats.trees import parse_trees
from nearsyn_spark.corpus.lemmas import annotate_trees
from nearsyn_spark.corpus.reading import Reader, Reading
from nearsyn_spark.corpus.samples import Layout, Sample, recognise_by_lines
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import kernel

SLASHES_A_WORD = 3


@kernel
def _parse(
    data: Array, starts: Array, ends: Array, counts: Array, words: Array, by_year: bool, first_year: int, last_year: int
) -> int:
    """Give each line its count, fill a row of `words` for each word of its fragment, and return how many there are."""
    word_count = 0
    for line in range(len(starts)):
        end = trim_end(data, starts[line], ends[line])
        if end == starts[line]:
            continue
        word_start = find(data, TAB, starts[line], end) + 1
        fragment_end = find(data, TAB, word_start, end)
        total_end = find(data, TAB, fragment_end + 1, end)
        count = parse_number(data, fragment_end + 1, total_end) if word_start < fragment_end else WRONG_FIELDS
        if by_year and count >= 0:
            count = sum_years(data, total_end + 1, end, False, first_year, last_year, False)
        index = 0
        while word_start < fragment_end:
            token_end = find(data, SPACE, word_start, fragment_end)
            # From the right, because the word itself may hold a slash.
            head_start = find_after_last(data, SLASH, word_start, token_end)
            label_end = head_start - 1
            label_start = find_after_last(data, SLASH, word_start, label_end)
            word_end = find_after_last(data, SLASH, word_start, label_start - 1) - 1
            head = parse_number(data, head_start, token_end)
            if head < 0 or word_end <= word_start or label_end <= label_start:
                count = WRONG_FIELDS
                break
            index += 1
            for column, value in enumerate((line, index, head, word_start, word_end, label_start, label_end)):
                words[word_count, column] = value
            word_count += 1
            word_start = token_end + 1
        counts[line] = count
    return word_count


def _read(reading: Reading) -> Iterator[Block]:
    settings = reading.settings
    for lines in reading.lines():
        most_words = int(np.count_nonzero(lines.data == SLASH)) // SLASHES_A_WORD
        trees = parse_trees(reading, lines, most_words, _parse, bool(settings.years), *settings.year_range())
        yield trees if settings.unit == "form" else _annotate(trees)


def _annotate(trees: Block) -> Block:
    """A word's tag lies between it and its label."""
    assert trees.label_spans
    tags = Block(trees.data, trees.ends + 1, trees.label_spans[0] - 1, trees.numbers).to_strings()
    return annotate_trees(trees, None, tags)


def _recognise(sample: Sample) -> Layout | None:
    if _recognise_rows(sample) is None:
        return None
    return {} if sample.settings.unit == "form" else {"tags": True}


_recognise_rows = recognise_by_lines(r"[^\t]+\t[^\t]+/[^\t/ ]+/\d+\t\d+(\t\d+,\d+)*")
SYNTACTIC_NGRAMS = Reader("syntactic-ngrams", "syntactic-ngrams", "tree fragments", _recognise, _read)
