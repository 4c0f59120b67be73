"""The collocations in a segment of the corpus."""

from collections.abc import Iterator

import numpy as np

from nearsyn_spark.corpus.segment import END_ID, START_ID, Segment
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.counts.cells import KeyCounts, KeyPacking
from nearsyn_spark.stages.writing.forms import BREAK
from nearsyn_spark.stages.writing.links import MARGIN, Parser

TOKENS_PER_SLICE = 1 << 17  # The tagger's arrays for so many take a few megabytes.


def count_links(segment: Segment, spans: int, ids: Array, parser: Parser, packing: KeyPacking) -> Iterator[KeyCounts]:
    """Yield the segment's links. `ids` gives each word of its dictionary its id in `word_forms`.

    As with other pairs, a row of n-grams gives only the link that begins at its first token, unless it ends a
    sentence; and only links of the lengths that `spans` has.
    """
    ids[[START_ID, END_ID]] = BREAK
    for rows in segment.slices(TOKENS_PER_SLICE):
        row_starts = rows.offsets[:-1]
        parted_ids = np.insert(ids.take(rows.tokens), row_starts, BREAK)
        parse = parser.parse(np.append(parted_ids, MARGIN))
        firsts, seconds, relations = parse.links

        first_places = row_starts + np.arange(1, len(row_starts) + 1)
        row_numbers = np.repeat(np.arange(len(row_starts)), rows.lengths + 1).take(firsts)
        ends_sentence = rows.tokens[rows.offsets[1:] - 1] == END_ID
        is_given = (firsts == first_places[row_numbers]) | ends_sentence[row_numbers]
        is_given &= (spans >> (seconds - firsts + 1)) & 1 == 1
        keys = packing.keys(parse.entries[firsts[is_given]], parse.entries[seconds[is_given]], relations[is_given])
        yield keys, rows.weights[row_numbers[is_given]]
