"""What stands around each term: the two words on each side, by their places, and the content words of its topic."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.segment import SENTENCES, Segment
from nearsyn_spark.numeric.arrays import Array, columns, dictionary_column, positions_in, run_starts, strongest
from nearsyn_spark.numeric.jit import in_place, inline
from nearsyn_spark.stages.association.measures import Cells, ppmi
from nearsyn_spark.stages.counts.cells import KeyCounts, KeyPacking
from nearsyn_spark.stages.counts.phrases import Phrases
from nearsyn_spark.stages.synonyms.terms import MOST_IN_ONE_LONGER
from nearsyn_spark.stages.synonyms.words import UNKNOWN, Role, Words, draw_for_rows

RELATIONS = "-1", "+1", "-2", "+2", "topic"
LEFT, RIGHT, SECOND_LEFT, SECOND_RIGHT, TOPIC = range(len(RELATIONS))
TOPIC_WINDOW = 6
MOST_CONTEXTS = TOPIC + 2 * TOPIC_WINDOW  # of one occurrence: four by place, and those of its topic
TOKENS_AT_A_TIME = 1 << 18
# The sample has this many occurrences for each term, on average, but a small corpus is taken nearly whole.
OCCURRENCES_PER_TERM = 55
LEAST_OCCURRENCES = 2_000_000
GREATEST_FACTOR = 50.0
# As in the thesaurus.
SMOOTHING = 0.75
SHIFT = 2.0
# The search for a term's nearest takes so many of its strongest contexts by place, and so many of its topic's.
SEARCHED_CONTEXTS = 130
MOST_HOLDERS = 4000  # A context that more terms have says little, and would be most of the search's work.
TOPIC_SHARE = 0.5  # of that similarity


def choose_rates(counts: Array) -> Array:
    """Give the share of each term's occurrences to take contexts from: c·√count of them, for as great a c as fits.

    c falls in steps, so that most nights leave it as it is.
    """
    budget = max(OCCURRENCES_PER_TERM * len(counts), LEAST_OCCURRENCES)
    factor = GREATEST_FACTOR
    while np.minimum(counts, factor * np.sqrt(counts)).sum() > budget:
        factor *= 0.9
    return np.minimum(factor / np.sqrt(counts), 1)


def count_contexts(
    segment: Segment, words: Words, terms: Phrases, rates: Array, packing: KeyPacking
) -> Iterator[KeyCounts]:
    """Yield a key for each context of each term, in the share of the rows that `rates` gives for it."""
    draws = draw_for_rows(segment)
    topic_ids = np.where(words.roles == Role.CONTENT, words.lemmas, UNKNOWN)
    ids_of_dictionary = segment.ids_in(words.spellings)
    first_row = 0
    for rows, matches in terms.find_in_slices(segment, TOKENS_AT_A_TIME):
        ids = ids_of_dictionary.take(rows.tokens)
        row_of_match = np.repeat(np.arange(len(rows.lengths)), rows.lengths).take(matches[:, 0])
        sampled = np.flatnonzero(draws.take(first_row + row_of_match) < rates.take(matches[:, 2]))
        first_row += len(rows.lengths)
        is_text = rows.order == SENTENCES
        room = np.empty((3, len(sampled) * MOST_CONTEXTS), np.int32)
        size = _list_contexts(matches[sampled], row_of_match[sampled], rows.offsets, ids, topic_ids, is_text, room)
        yield packing.keys(*room[:, :size]), np.ones(size, np.int8)


@inline
def _add(contexts: Array, size: int, term: int, word: int, relation: int) -> int:
    """Write a context after the first `size`, and return how many there are then."""
    contexts[0, size] = term
    contexts[1, size] = word
    contexts[2, size] = relation
    return size + (word != UNKNOWN)


@in_place
def _list_contexts(
    matches: Array, rows: Array, offsets: Array, ids: Array, topic_ids: Array, is_text: bool, contexts: Array
) -> int:
    """Write the term, the word and the relation of each context in three rows, and return how many there are.

    Overlapping n-grams show one occurrence several times. So what follows a term is taken only from those that begin
    with it, and what precedes it only from those that end with it.
    """
    size = 0
    for match in range(len(matches)):
        start = matches[match, 0]
        length = matches[match, 1]
        term = matches[match, 2]
        before = start - offsets[rows[match]]
        after = offsets[rows[match] + 1] - start - length
        for side in (LEFT, RIGHT):
            reach, other_reach = (before, after) if side == LEFT else (after, before)
            if other_reach and not is_text:
                continue
            for distance in range(1, min(reach, TOPIC_WINDOW) + 1):
                at = start - distance if side == LEFT else start + length - 1 + distance
                by_place = side + SECOND_LEFT * (distance - 1)
                if by_place < TOPIC:
                    size = _add(contexts, size, term, ids[at], by_place)
                size = _add(contexts, size, term, topic_ids[ids[at]], TOPIC)
    return size


class Totals(NamedTuple):
    """Sums of the contexts' counts."""

    of_terms: Array  # by term and relation
    of_words: Array  # by context word and relation
    holders: Array  # likewise, but of the terms that have the context
    roles: Array  # by term, LEFT or RIGHT, and the role of the word there
    commonest: Array  # by term and side: the count of the one content word that is most often there

    @property
    def is_fragment(self) -> Array:
        """Whether one content word nearly always stands before each term, or after it."""
        shares = self.commonest / np.maximum(self.of_terms[:, : RIGHT + 1], 1)
        return shares.max(axis=1) >= MOST_IN_ONE_LONGER


def sum_contexts(rows: pa.Table, words: Words) -> list[tuple[Array, Array | int]]:
    """Give the keys and amounts that these whole terms add to each of the Totals."""
    term, word, count = columns(rows, "word_id", "context_id", "count")
    relation = positions_in(rows["relation"], RELATIONS)
    is_beside = relation <= RIGHT
    sides = term[is_beside] * 2 + relation[is_beside]
    roles = words.roles[word[is_beside]]
    first_side = 2 * term[0]
    commonest = np.zeros(2 * (term[-1] + 1) - first_side, np.int64)
    np.maximum.at(commonest, sides - first_side, np.where(roles == Role.CONTENT, count[is_beside], 0))
    return [
        (term * len(RELATIONS) + relation, count),
        (word * len(RELATIONS) + relation, count),
        (word * len(RELATIONS) + relation, 1),
        (sides * len(Role) + roles, count[is_beside]),
        (first_side + np.arange(len(commonest)), commonest),
    ]


class Weigher:
    """Weighs contexts by positive PMI, within each relation."""

    def __init__(self, totals: Totals) -> None:
        self.of_terms = totals.of_terms.astype(np.float32)
        self.is_searched = (totals.holders > 1) & (totals.holders <= MOST_HOLDERS)
        smoothed = totals.of_words**SMOOTHING
        self.chances = (smoothed / np.maximum(smoothed.sum(axis=0), 1)).astype(np.float32)

    def weigh(self, term: Array, word: Array, relation: Array, count: Array) -> Array:
        unused = np.zeros(0)
        of_term = self.of_terms[term, relation]
        return ppmi(
            Cells(count.astype(np.float32), of_term, unused, 0, smoothed=self.chances[word, relation], shift=SHIFT)
        )

    def for_search(self, rows: pa.Table) -> pa.Table:
        """Scale whole terms' strongest weights so that a cosine is the mean of those by place and by topic."""
        term, word, count = columns(rows, "word_id", "context_id", "count")
        relation = positions_in(rows["relation"], RELATIONS)
        is_searched = self.is_searched[word, relation]
        term, word, relation, count = term[is_searched], word[is_searched], relation[is_searched], count[is_searched]
        weight = self.weigh(term, word, relation, count)
        kept = []
        for is_topic, share in ((False, 1 - TOPIC_SHARE), (True, TOPIC_SHARE)):
            places = np.flatnonzero(((relation == TOPIC) == is_topic) & (weight > 0))
            # A rare context that was seen once has a great PMI, and is seldom shared.
            places = places[strongest(term[places], weight[places] * np.sqrt(count[places]), SEARCHED_CONTEXTS)]
            starts = run_starts(term[places])
            squares = np.add.reduceat(weight[places].astype(float) ** 2, starts)
            weight[places] *= np.repeat(np.sqrt(share / squares), np.diff(starts, append=len(places)))
            kept.append(places)
        places = np.sort(np.concatenate(kept))
        return pa.table(
            {
                "word_id": term[places],
                "context_id": word[places],
                "relation": dictionary_column(relation[places], RELATIONS),
                "weight": weight[places].astype(float),
            }
        )
