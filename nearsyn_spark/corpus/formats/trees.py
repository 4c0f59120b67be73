"""What the parsed formats share: words with heads and labels, grouped into trees."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nearsyn_spark.corpus.blocks import Block
from nearsyn_spark.corpus.faults import BAD_HEAD, LONG_TOKEN, MAX_TOKEN_BYTES
from nearsyn_spark.corpus.reading import BadRow, Reading
from nearsyn_spark.numeric.arrays import Array

# The columns of the matrix that a parser fills, a row for each word. Indexes and heads count from 1 in each tree.
LINE, INDEX, HEAD, WORD_START, WORD_END, LABEL_START, LABEL_END = COLUMNS = range(7)


def parse_trees(reading: Reading, lines: Block, most_words: int, parse: Callable[..., int], *arguments: Any) -> Block:
    """Run a kernel `parse(data, starts, ends, counts, words, ...)`, and return the trees that have no bad line.

    The kernel gives each line a count or a fault, and returns how many rows of `words` it has filled.
    """
    counts = np.zeros(len(lines.starts), np.int64)
    words = np.empty((most_words, len(COLUMNS)), np.int64)
    words = words[: parse(lines.data, lines.starts, lines.ends, counts, words, *arguments)]
    trees = _Trees(words)

    trees.mark_bad_heads(counts)
    reading.reject_faults(lines, counts)
    is_long = words[:, WORD_END] - words[:, WORD_START] > MAX_TOKEN_BYTES
    reading.reject(BadRow(lines.numbers[line], LONG_TOKEN, lines.row(line)) for line in np.unique(words[is_long, LINE]))

    is_kept = ~trees.having((counts[words[:, LINE]] <= 0) | is_long)
    kept = np.ascontiguousarray(words[is_kept[trees.tree_of_word]].T)
    first_lines = words[trees.first_words[is_kept], LINE]
    return Block(
        data=lines.data,
        starts=kept[WORD_START],
        ends=kept[WORD_END],
        numbers=lines.numbers[first_lines],
        counts=counts[first_lines],
        lengths=trees.lengths[is_kept].astype(np.int32),
        heads=np.where(kept[HEAD] > 0, kept[HEAD] - kept[INDEX], 0).astype(np.int32),
        label_spans=(kept[LABEL_START], kept[LABEL_END]),
    )


class _Trees:
    """The trees of a matrix of words. Each starts at a word whose index is 1."""

    def __init__(self, words: Array) -> None:
        self._words = words
        opens_tree = words[:, INDEX] == 1
        opens_tree[:1] = True
        self.first_words = np.flatnonzero(opens_tree)
        self.tree_of_word = np.cumsum(opens_tree) - 1
        self.lengths = np.diff(self.first_words, append=len(words))

    def having(self, is_flagged: Array) -> Array:
        """Tell for each tree whether any of its words is flagged."""
        return np.bincount(self.tree_of_word[is_flagged], minlength=len(self.first_words)) > 0

    def mark_bad_heads(self, counts: Array) -> None:
        """In each tree that has no other fault, give one to the first line whose index or head does not fit."""
        line, index, head = self._words[:, [LINE, INDEX, HEAD]].T
        tree = self.tree_of_word
        due_index = np.arange(len(index)) - self.first_words[tree] + 1
        misfits = (index != due_index) | (head > self.lengths[tree]) | (head == index)
        misfit_words = np.flatnonzero(misfits & ~self.having(counts[line] < 0)[tree])
        _, first_in_tree = np.unique(tree[misfit_words], return_index=True)
        counts[line[misfit_words[first_in_tree]]] = BAD_HEAD
