"""Pairs of terms that may be one term written in two ways. They are judged even if they are not near each other."""

from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import regex
from rapidfuzz import process
from rapidfuzz.distance import OSA

from nearsyn_spark.numeric.arrays import Array, place_in_run, positions_in
from nearsyn_spark.stages.synonyms.termlist import TermList

SHORTEST_RESPELLED = 5  # Any shorter word is one edit from many others.
SHORTEST_SHORT_FORM = 3
LONGEST_SHORT_FORM = 8
LEAST_CLIPPED_LETTERS = 2
LEAST_FULL_COUNT = 20  # Writers shorten only what they write often.
FULL_FORMS_TRIED = 3  # for each short form, the most frequent
LATER_VOWELS = regex.compile(r"(?<=.)[aeiou]")


def find_variants(terms: TermList) -> tuple[Array, Array]:
    """Give the ids of each pair's two terms, in either order."""
    is_word = terms.lengths == 1
    is_common = terms.counts >= LEAST_FULL_COUNT
    initials = pa.array(terms.initials, pa.string())
    pairs = [
        _with_same_letters(terms),
        _one_edit_apart(terms, is_word & (terms.sizes >= SHORTEST_RESPELLED)),
        _with_short_forms(terms, *_vary(terms, is_word & is_common, _shorten)),
        _with_short_forms(terms, np.flatnonzero(is_common & ~is_word), initials.filter(is_common & ~is_word)),
    ]
    one, other = np.concatenate(pairs, axis=1)
    return one, other


def _with_same_letters(terms: TermList) -> Array:
    """Pair each term with the most frequent that has its letters, as `filesystem` and `file system` do."""
    letters = pa.array(terms.letters, pa.string())
    return np.array([positions_in(letters, letters), np.arange(len(terms))])


def _vary(terms: TermList, chosen: Array, change: Callable[[str], Iterable[str]]) -> tuple[Array, pa.Array]:
    """List the changed spellings of the chosen terms, and beside each the id of its term."""
    spellings = [list(change(letters)) for letters in terms.letters[chosen]]
    ids = np.repeat(np.flatnonzero(chosen), np.array(list(map(len, spellings)), int))
    return ids, pa.array(spellings, pa.list_(pa.string())).flatten()


def _one_edit_apart(terms: TermList, chosen: Array) -> Array:
    """Two such words are the same once each has lost at most a letter. Each goes with the commonest of its like."""
    ids, spellings = _vary(terms, chosen, lambda word: [word[:at] + word[at + 1 :] for at in range(len(word) + 1)])
    commonest = ids[positions_in(spellings, spellings)]
    pairs = np.array([commonest, ids])[:, commonest != ids]
    return pairs[:, process.cpdist(terms.letters[pairs[0]], terms.letters[pairs[1]], scorer=OSA.distance) <= 1]


def _shorten(word: str) -> list[str]:
    """List the word's beginnings, such as `repo`, and what is left without its vowels, such as `cntrl`."""
    longest = min(len(word) - LEAST_CLIPPED_LETTERS, LONGEST_SHORT_FORM)
    return [*(word[:size] for size in range(SHORTEST_SHORT_FORM, longest + 1)), LATER_VOWELS.sub("", word)]


def _with_short_forms(terms: TermList, full_ids: Array, short_forms: pa.Array) -> Array:
    """Pair each of these short forms that is a term with the commonest terms that it may be short for."""
    short_ids = positions_in(short_forms, terms.plain)
    pairs = np.array([short_ids, full_ids])[:, short_ids >= 0]
    pairs = pairs[:, np.argsort(pairs[0], kind="stable")]
    return pairs[:, place_in_run(pairs[0]) < FULL_FORMS_TRIED]
