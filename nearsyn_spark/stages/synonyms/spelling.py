"""How the spellings of each pair's terms are related."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from rapidfuzz import process
from rapidfuzz.distance import OSA, LCSseq, Postfix, Prefix

from nearsyn_spark.language.english import americanise
from nearsyn_spark.language.languages import ENGLISH
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.synonyms.termlist import TermList

# Two spellings have a change in common only if they share this many letters, and each has at most this many others.
LEAST_SHARED_LETTERS = 3
MOST_CHANGED_LETTERS = 5
NO_CHANGE = -1
MOST_RESPELLING_EDITS = 2


class Spelling(NamedTuple):
    """Each array has a value for each pair. Spaces and hyphens are not counted among the letters."""

    shorter: Array  # how many letters the shorter term has
    longer: Array
    edits: Array  # insertions, deletions, replacements and swaps from one to the other
    same_start: Array  # letters
    same_end: Array
    in_order: Array  # how many letters both have, in the same order
    is_clipping: Array  # One is the beginning of the other.
    are_initials: Array  # One is the initials of the other.
    is_respelling: Array  # They differ as British and American spelling do.
    change: Array  # a number for the letters in which they differ, such as `s` for `z`, or NO_CHANGE


def compare_spellings(terms: TermList, first: Array, second: Array, language: str) -> Spelling:
    americanised = cache(lambda term: [americanise(word) for word in terms.plain[term].as_py().split(" ")])
    one, other = terms.letters[first], terms.letters[second]
    shorter, longer = np.sort([terms.sizes[first], terms.sizes[second]], axis=0)
    edits, same_start, same_end, in_order = (
        process.cpdist(one, other, scorer=scorer, dtype=np.int32)
        for scorer in (OSA.distance, Prefix.similarity, Postfix.similarity, LCSseq.similarity)
    )
    same_end = np.minimum(same_end, shorter - same_start)
    shared = same_start + same_end
    is_close = (shared >= LEAST_SHARED_LETTERS) & (longer - shared <= MOST_CHANGED_LETTERS) & (edits > 0)
    changes = [
        _describe_change(one[pair], other[pair], same_start[pair], same_end[pair]) for pair in np.flatnonzero(is_close)
    ]
    change = np.full(len(first), NO_CHANGE)
    change[is_close] = pa.array(changes, pa.string()).dictionary_encode().indices.to_numpy()
    is_respelling = np.zeros(len(first), bool)
    if language == ENGLISH:
        for pair in np.flatnonzero((edits > 0) & (edits <= MOST_RESPELLING_EDITS) & (same_start > 0)):
            is_respelling[pair] = americanised(first[pair]) == americanised(second[pair])
    is_clipping = (same_start == shorter) & (edits > 0)
    are_initials = (one == terms.initials[second]) | (other == terms.initials[first])
    return Spelling(
        shorter, longer, edits, same_start, same_end, in_order, is_clipping, are_initials, is_respelling, change
    )


def _describe_change(one: str, other: str, same_start: int, same_end: int) -> str:
    """Name the two middles, the letter after them, and whether they begin the word, as a prefix does."""
    middles = sorted(word[same_start : len(word) - same_end] for word in (one, other))
    return f"{same_start > 0} {middles} {one[len(one) - same_end :][:1]}"
