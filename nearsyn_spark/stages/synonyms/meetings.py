"""How the terms of each pair meet in the text, in any of their forms.

Writers list and contrast siblings and opposites, so those meet within a sentence. They choose between synonyms, and
often keep to their choice for a whole document.
"""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from nearsyn_spark.corpus.segment import SENTENCES, Segment
from nearsyn_spark.numeric.arrays import Array, offsets_of
from nearsyn_spark.numeric.jit import in_place, inline
from nearsyn_spark.stages.counts.phrases import Phrases
from nearsyn_spark.stages.synonyms.words import Role, Words, find_capitals

TOKENS_AT_A_TIME = 1 << 18
LONGEST_LINK = 3  # tokens, as in `, and the`
PARAGRAPH_TOKENS = 100
DOCUMENT_TOKENS = 1500
NEVER = -(1 << 40)


class Way(IntEnum):
    """How a term follows the latest occurrence of another. A meeting counts in each way that holds."""

    ADJACENT = 0
    LISTED = 1  # with only commas and function words between
    JOINED = 2  # with one function word between, as `and` is
    CONTRASTED = 3  # listed, with a word such as `or`
    BRACKETED = 4
    SLASHED = 5
    PARALLEL = 6  # in one sentence, and beside the same content word, as in `high dose ... low dose`
    SENTENCE = 7
    PARAGRAPH = 8
    DOCUMENT = 9


WAYS = len(Way)


class Partners(NamedTuple):
    """For each lemma, the lemmas whose meetings with it are counted. A meeting's number is its place in `earlier`."""

    offsets: Array
    earlier: Array
    lemma_of_term: Array
    keys: Array  # of each meeting, in order: the later lemma × the number of terms + the earlier lemma

    @staticmethod
    def of(lemma_of_term: Array, first: Array, second: Array) -> "Partners":
        """Pair these terms' lemmas in both orders, and each lemma with itself."""
        size = len(lemma_of_term)
        first, second = lemma_of_term[first].astype(np.int64), lemma_of_term[second].astype(np.int64)
        keys = np.unique(np.concatenate([first * size + second, second * size + first, np.arange(size) * (size + 1)]))
        later, earlier = np.divmod(keys, max(size, 1))
        offsets = offsets_of(np.bincount(later, minlength=size))
        return Partners(offsets, earlier.astype(np.int32), lemma_of_term, keys)

    def number(self, later: Array, earlier: Array) -> Array:
        """Give the numbers of the meetings in which the terms `later` follow the terms `earlier`."""
        size = len(self.lemma_of_term)
        keys = self.lemma_of_term[later].astype(np.int64) * size + self.lemma_of_term[earlier]
        return np.searchsorted(self.keys, keys)


class Meetings(NamedTuple):
    times: Array  # by the meeting's number and its Way
    sightings: Array  # by term: the rows in which meetings were looked for
    occurrences: Array  # by term: those, with the counts of n-grams
    capitalised: Array  # by term: the sightings at which its first word has a capital


class Text(NamedTuple):
    """Some rows. Times are counted in tokens, and jump between texts that have nothing to do with each other."""

    offsets: Array
    times: Array  # at the start of each row
    weights: Array
    lemmas: Array
    roles: Array
    has_capital: Array
    is_running: bool


def count_meetings(segments: Iterable[Segment], words: Words, terms: Phrases, partners: Partners) -> Meetings:
    """Each piece of running text must come whole and in order."""
    size = len(partners.lemma_of_term)
    meetings = Meetings(np.zeros((len(partners.earlier), WAYS), np.int64), *np.zeros((3, size), np.int64))
    latest = np.full((size, 2), NEVER)  # the times at which each lemma last began and ended
    clock = 0
    last_piece = None
    for segment in segments:
        pieces = np.repeat(segment.pieces, segment.piece_rows)
        if not len(pieces):
            continue
        begins_text = np.append(pieces[0] != last_piece, pieces[1:] != pieces[:-1]) | (segment.order != SENTENCES)
        times = clock + segment.offsets[:-1] + np.cumsum(begins_text) * DOCUMENT_TOKENS
        clock = times[-1] + segment.lengths[-1]
        last_piece = pieces[-1]
        ids_of_dictionary = segment.ids_in(words.spellings)
        lemmas_of_dictionary = words.lemmas[ids_of_dictionary]
        roles_of_dictionary = words.roles[ids_of_dictionary]
        has_capital = find_capitals(segment)
        for rows, matches in terms.find_in_slices(segment, TOKENS_AT_A_TIME):
            text = Text(
                rows.offsets,
                times,
                rows.weights,
                lemmas_of_dictionary.take(rows.tokens),
                roles_of_dictionary.take(rows.tokens),
                has_capital,
                rows.order == SENTENCES,
            )
            _count(text, matches, partners, latest, meetings)
            times = times[len(rows.lengths) :]
            has_capital = has_capital[len(rows.tokens) :]
    return meetings


@inline
def _count_link(roles: Array, start: int, end: int, times: Array) -> None:
    """Count a meeting by the tokens between its terms."""
    if start == end:
        times[Way.ADJACENT.value] += 1
        return
    is_bracketed = False
    is_slashed = False
    is_contrasted = False
    for role in roles[start:end]:
        if role == Role.CONTENT or role == Role.NUMBER or role == Role.OTHER:
            return
        is_bracketed |= role == Role.BRACKET
        is_slashed |= role == Role.SLASH
        is_contrasted |= role == Role.CONTRAST
    if is_bracketed:
        times[Way.BRACKETED.value] += 1
    elif is_slashed:
        times[Way.SLASHED.value] += 1
    else:
        times[Way.LISTED.value] += 1
        times[Way.JOINED.value] += end == start + 1 and roles[start] == Role.FUNCTION
        times[Way.CONTRASTED.value] += is_contrasted


@inline
def _are_one_content_word(text: Text, row: int, earlier: int, later: int) -> bool:
    is_inside = text.offsets[row] <= earlier and later < text.offsets[row + 1]
    return is_inside and text.roles[later] == Role.CONTENT and text.lemmas[earlier] == text.lemmas[later]


@in_place
def _count(text: Text, matches: Array, partners: Partners, latest: Array, meetings: Meetings) -> None:
    """An n-gram counts only for the term that it ends with, since others show its other terms."""
    row = 0
    for match in range(len(matches)):
        start = matches[match, 0]
        length = matches[match, 1]
        term = matches[match, 2]
        while text.offsets[row + 1] <= start:
            row += 1
        shift = text.times[row] - text.offsets[row]  # from a place to a time
        lemma = partners.lemma_of_term[term]
        if text.is_running or start + length == text.offsets[row + 1]:
            meetings.sightings[term] += 1
            meetings.occurrences[term] += text.weights[row]
            meetings.capitalised[term] += text.has_capital[start]
            for number in range(partners.offsets[lemma], partners.offsets[lemma + 1]):
                earlier_end = latest[partners.earlier[number], 1] - shift
                gap = start - earlier_end
                if gap < 0 or gap >= DOCUMENT_TOKENS:
                    continue
                times = meetings.times[number]
                times[Way.DOCUMENT.value] += 1
                times[Way.PARAGRAPH.value] += gap < PARAGRAPH_TOKENS
                if earlier_end <= text.offsets[row]:
                    continue
                earlier_start = latest[partners.earlier[number], 0] - shift
                follows_same = _are_one_content_word(text, row, earlier_start - 1, start - 1)
                precedes_same = _are_one_content_word(text, row, earlier_end, start + length)
                times[Way.SENTENCE.value] += 1
                times[Way.PARALLEL.value] += follows_same or precedes_same
                if gap <= LONGEST_LINK:
                    _count_link(text.roles, earlier_end, start, times)
        latest[lemma, 0] = start + shift
        latest[lemma, 1] = start + length + shift
