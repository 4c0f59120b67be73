"""CoNLL-U: a word a line in ten columns. Ranges (`3-4`) and empty nodes (`5.1`) are not words."""

from collections.abc import Iterator

import numpy as np

from nearsyn_spark.corpus.formats.fields import TAB, byte, find, number, trimmed
from nearsyn_spark.corpus.formats.trees import parse_trees
from nearsyn_spark.corpus.reading import BAD_HEAD, WRONG_FIELDS, Reader, Reading, most_lines
from nearsyn_spark.corpus.streams import Block
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import kernel

FIRST_WORD = b"1\t"
HASH, HYPHEN, DOT, UNDERSCORE = b"#-._"


@kernel
def _parse(data: Array, starts: Array, ends: Array, counts: Array, words: Array) -> int:
    found, tabs = 0, np.zeros(10, np.int64)
    for line in range(len(starts)):
        start = starts[line]
        end = trimmed(data, start, ends[line])
        if end == start or byte(data, start) == HASH:
            continue
        for column in range(10):
            tabs[column] = find(data, TAB, tabs[column - 1] + 1 if column else start, end)
        whole = tabs[8] < end and tabs[9] == end and tabs[1] > tabs[0] + 1 and tabs[7] > tabs[6] + 1
        if whole and min(find(data, HYPHEN, start, tabs[0]), find(data, DOT, start, tabs[0])) < tabs[0]:
            continue
        unparsed = whole and byte(data, tabs[5] + 1) == UNDERSCORE
        index, head = number(data, start, tabs[0]), 0 if unparsed else number(data, tabs[5] + 1, tabs[6])
        counts[line] = WRONG_FIELDS if not whole else BAD_HEAD if min(index, head) < 0 else 1
        for column, value in enumerate((line, index, head, tabs[0] + 1, tabs[1], tabs[6] + 1, tabs[7])):
            words[found, column] = value
        found += 1
    return found


def _read(reading: Reading) -> Iterator[Block]:
    for lines in reading.lines(FIRST_WORD):
        yield parse_trees(reading, lines, len(lines.starts), _parse)


_recognise = most_lines(r"[\d.-]+(\t[^\t]+){5}\t(\d+|_)(\t[^\t]+){3}", ignoring="#")
CONLLU = Reader("conllu", "conllu", "trees", _recognise, _read, FIRST_WORD)
