"""What the two parsed formats share: words with heads and labels, grouped into trees."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nearsyn_spark.corpus.reading import BAD_HEAD, LONG_TOKEN, Reading
from nearsyn_spark.corpus.streams import MAX_TOKEN_BYTES, Block
from nearsyn_spark.numeric.arrays import Array

# The columns of the matrix that a parser fills, a row for each word.
LINE, INDEX, HEAD, WORD_START, WORD_END, LABEL_START, LABEL_END = range(7)


def parse_trees(reading: Reading, lines: Block, most_words: int, parse: Callable[..., int], *extra: Any) -> Block:
    """Run `parse(data, starts, ends, counts, words, ...)`, which gives each line a count or a fault and
    returns how many words it found. A tree starts at index 1; one with a bad line is dropped whole."""
    counts, words = np.zeros(len(lines.starts), np.int64), np.empty((most_words, 7), np.int64)
    words = words[: parse(lines.data, lines.starts, lines.ends, counts, words, *extra)]
    line, index, head = words[:, LINE], words[:, INDEX], words[:, HEAD]
    opens = index == 1
    opens[:1] = True
    firsts, tree = np.flatnonzero(opens), np.cumsum(opens) - 1
    lengths = np.diff(firsts, append=len(words))

    def trees_with(flagged: Array) -> Array:
        return np.bincount(tree[flagged], minlength=len(firsts)) > 0

    bad = trees_with(counts[line] < 0)
    misplaced = (index != np.arange(len(words)) - firsts[tree] + 1) | (head > lengths[tree]) | (head == index)
    misplaced = np.flatnonzero(misplaced & ~bad[tree])
    counts[line[misplaced[np.unique(tree[misplaced], return_index=True)[1]]]] = BAD_HEAD
    reading.reject_faults(lines, counts)
    long = words[:, WORD_END] - words[:, WORD_START] > MAX_TOKEN_BYTES
    reading.reject([(lines.numbers[at], LONG_TOKEN, lines.row(at)) for at in np.unique(line[long])])

    keep = ~trees_with((counts[line] <= 0) | long)
    _, index, head, *spans = np.ascontiguousarray(words[keep[tree]].T)
    first_lines = line[firsts[keep]]
    return Block(
        lines.data,
        spans[0],
        spans[1],
        lines.numbers[first_lines],
        counts[first_lines],
        lengths[keep].astype(np.int32),
        np.where(head > 0, head - index, 0).astype(np.int32),
        (spans[2], spans[3]),
    )
