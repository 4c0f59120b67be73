"""From lines of runs to sentences of words. A run is what stands between white space, such as `(see` or `end.`"""

import numpy as np

from nearsyn_spark.corpus.segment import END_ID, START_ID
from nearsyn_spark.numeric.arrays import Array, offsets_of
from nearsyn_spark.numeric.jit import kernel


def expand_runs(runs: Array, runs_a_line: Array, offsets: Array, words: Array) -> tuple[Array, Array, Array, Array]:
    """Return the tokens of the sentences, and for each its length, its line and whether it opens a paragraph.

    Run r stands for `words[offsets[r] : offsets[r + 1]]`. A marker among those ends a sentence, and so does the end
    of a line. Each sentence is put between START_ID and END_ID, and an empty one is dropped. A paragraph opens with
    a line, or after START_ID.
    """
    uses = np.zeros(len(offsets) - 1, np.int64)
    _count_uses(runs, uses)
    markers_a_run = np.diff(offsets_of(words <= END_ID)[offsets])
    most_sentences = len(runs_a_line) + uses @ markers_a_run
    tokens = np.empty(uses @ np.diff(offsets) + 2 * most_sentences, np.int32)
    lengths = np.empty(most_sentences, np.int32)
    lines = np.empty(most_sentences, np.int32)
    opens_paragraph = np.zeros(most_sentences + 1, bool)
    size, sentences = _expand(runs, runs_a_line, offsets, words, tokens, lengths, lines, opens_paragraph)
    return tokens[:size], lengths[:sentences], lines[:sentences], opens_paragraph[:sentences]


@kernel
def _count_uses(runs: Array, uses: Array) -> None:
    for run in runs:
        uses[np.uint32(run)] += 1


@kernel
def _expand(
    runs: Array,
    runs_a_line: Array,
    offsets: Array,
    words: Array,
    tokens: Array,
    lengths: Array,
    lines: Array,
    opens_paragraph: Array,
) -> tuple[int, int]:
    """Fill the last four arrays, and return how many tokens and sentences there are."""
    size = 0
    sentences = 0
    sentence_start = 0
    first_run = 0
    for line, run_count in enumerate(runs_a_line):
        opens_paragraph[sentences] = True
        for index in range(run_count + 1):
            is_line_end = index == run_count  # It is taken as one more run, which holds only END_ID.
            first = 0
            last = 1
            if not is_line_end:
                run = np.uint32(runs[np.uint64(first_run + index)])
                first = offsets[run]
                last = offsets[run + np.uint32(1)]
            for at in range(first, last):
                word = END_ID if is_line_end else words[np.uint64(at)]
                if word > END_ID:
                    if size == sentence_start:
                        tokens[size] = START_ID
                        size += 1
                    tokens[np.uint64(size)] = word
                    size += 1
                elif size > sentence_start:
                    tokens[size] = END_ID
                    size += 1
                    lengths[sentences] = size - sentence_start
                    lines[sentences] = line
                    sentences += 1
                    sentence_start = size
                if word == START_ID:
                    opens_paragraph[sentences] = True
        first_run += run_count
    return size, sentences
