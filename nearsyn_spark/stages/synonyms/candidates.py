"""The pairs of terms that are worth judging: those that are near each other, defined by each other or spelled alike."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from rapidfuzz import process
from rapidfuzz.distance import LCSseq
from scipy import sparse

from nearsyn_spark.numeric.arrays import Array, columns, place_in_run, positions_in
from nearsyn_spark.stages.synonyms.termlist import TermList
from nearsyn_spark.stages.synonyms.terms import LEAST_NEAR_COUNT
from nearsyn_spark.stages.synonyms.variants import LONGEST_SHORT_FORM, find_variants

DEPTH = 20  # Each term's list has so many of its nearest.
# Two terms are near if each lists the other, and one of them this high.
NEAR_RANK = 4
HUB_RANK = 10
NOT_LISTED = 2 * DEPTH  # the rank of a term that is not in a list


class Lists:
    """Each term's nearest, but for its forms and the terms that it is a part of, or that are a part of it.

    Those are near because they occur at the same places, and a search for `browser` finds `web browser` as it is.
    """

    def __init__(self, rows: pa.Table, terms: TermList) -> None:
        word, neighbour, similarity = columns(rows, "word_id", "neighbour_id", "similarity")
        is_other = ~terms.are_nested(word, neighbour)
        word, neighbour, similarity = word[is_other], neighbour[is_other], similarity[is_other]
        place = place_in_run(word)
        is_kept = place < DEPTH
        word, neighbour, similarity, place = word[is_kept], neighbour[is_kept], similarity[is_kept], place[is_kept]
        self.ranks = sparse.csr_array(((place + 1).astype(np.int8), (word, neighbour)), (len(terms), len(terms)))
        self.similarities = np.zeros((len(terms), DEPTH), np.float32)
        self.similarities[word, place] = similarity

    def rank(self, terms: Array, others: Array) -> Array:
        """The rank of each of `others` in the list of its term."""
        ranks = self.ranks[terms, others] if len(terms) else np.zeros(0, np.int8)
        return np.where(ranks > 0, ranks, NOT_LISTED)

    def count_shared(self, terms: Array, others: Array) -> Array:
        """How many terms both lists hold."""
        is_listed = self.ranks.astype(bool)
        return is_listed[terms].multiply(is_listed[others]).sum(axis=1)


class Candidates(NamedTuple):
    """Pairs in order, with the more frequent term first.

    A pair's core is what is left without the words that both terms begin or end with: (renal, kidney) for
    (renal failure, kidney failure). Each core is among the pairs, if only as evidence.
    """

    first: Array
    second: Array
    is_judged: Array
    core: Array  # the number of that pair, or this pair's own if its core is not two terms
    shared_words: Array
    abbreviation: Array  # the row of `abbreviations` that has the two, or -1


def find_candidates(terms: TermList, lists: Lists, word_lists: Lists, abbreviations: pa.Table) -> Candidates:
    short, long = (positions_in(abbreviations[name], terms.terms) for name in ("short", "long"))
    rows_of_terms = np.flatnonzero((short >= 0) & (long >= 0))
    defined = _keys(terms, short[rows_of_terms], long[rows_of_terms])
    near = [_near_pairs(terms, some_lists) for some_lists in {lists, word_lists}]
    judged = np.unique(np.concatenate([*near, _keys(terms, *find_variants(terms)), defined]))
    first, second = np.divmod(judged, max(len(terms), 1))
    judged = judged[~terms.are_nested(first, second)]

    *cores, shared_words = _strip_shared_words(terms, *np.divmod(judged, max(len(terms), 1)))
    core_first, core_second = (positions_in(pa.array(core, pa.string()), terms.lemmas) for core in cores)
    has_core = (shared_words > 0) & (core_first >= 0) & (core_second >= 0)
    core_keys = _keys(terms, core_first[has_core], core_second[has_core])
    keys = np.union1d(judged, core_keys)
    places = np.searchsorted(keys, judged)

    def spread(values: Array | bool, missing: int | bool, among: Array = places) -> Array:
        of_all = np.full(len(keys), missing)
        of_all[among] = values
        return of_all

    core = np.arange(len(keys))
    core[places[has_core]] = np.searchsorted(keys, core_keys)
    is_kept = np.isin(defined, judged)
    return Candidates(
        *np.divmod(keys, max(len(terms), 1)),
        is_judged=spread(True, False),
        core=core,
        shared_words=spread(shared_words, 0),
        abbreviation=spread(rows_of_terms[is_kept], -1, np.searchsorted(keys, defined[is_kept])),
    )


def _keys(terms: TermList, one: Array, other: Array) -> Array:
    return np.minimum(one, other).astype(np.int64) * len(terms) + np.maximum(one, other)


def _near_pairs(terms: TermList, lists: Lists) -> Array:
    """A rare variant is too noisy to be in the list of its common form, so a short form needs only one list."""
    listed = lists.ranks.tocoo()
    term, other = listed.row, listed.col
    is_near = (listed.data <= NEAR_RANK) & (lists.rank(other, term) <= DEPTH)
    is_near &= np.minimum(terms.counts[term], terms.counts[other]) >= LEAST_NEAR_COUNT
    shorter = np.minimum(terms.sizes[term], terms.sizes[other])
    may_shorten = np.flatnonzero(shorter <= LONGEST_SHORT_FORM)
    one, another = terms.letters[term[may_shorten]], terms.letters[other[may_shorten]]
    has_all_letters = process.cpdist(one, another, scorer=LCSseq.similarity) == shorter[may_shorten]
    is_near[may_shorten] |= has_all_letters & (one.astype("U1") == another.astype("U1"))
    return _keys(terms, term[is_near], other[is_near])


def _strip_shared_words(terms: TermList, first: Array, second: Array) -> tuple[Array, Array, Array]:
    """Give what is left of each pair's two lemmas, and how many words each lost."""
    rests = terms.lemma_strings[first], terms.lemma_strings[second]
    shared = np.zeros(len(first), np.int64)
    for pair in np.flatnonzero(terms.lengths[first] + terms.lengths[second] > 2).tolist():
        one, other = rests[0][pair].split(" "), rests[1][pair].split(" ")
        words = len(one)
        for end in (0, -1):
            while one and other and one[end] == other[end]:
                del one[end], other[end]
        if len(one) < words:
            rests[0][pair] = " ".join(one)
            rests[1][pair] = " ".join(other)
            shared[pair] = words - len(one)
    return *rests, shared
