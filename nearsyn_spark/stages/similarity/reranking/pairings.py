"""How writers pair two words within a sentence. Opposites are paired often, and mostly with each other.

Siblings such as the days of the week are paired too, but each with many others, and in lists.
"""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
from scipy import sparse

from nearsyn_spark.corpus.segment import Segment
from nearsyn_spark.language.languages import ANY_OTHER, GRAMMARS
from nearsyn_spark.language.morphology import untagged
from nearsyn_spark.numeric.arrays import Array, run_starts
from nearsyn_spark.numeric.jit import inline, kernel
from nearsyn_spark.stages.similarity.reranking.passages import MOST_WORDS, NO_LEMMA

NEAREST_REPEAT = 3  # tokens
FARTHEST_ECHO = 4
FARTHEST_PARALLEL = 20
NO_WAY = -1


class Way(IntEnum):
    """Each is also the part that a token plays in pairing the words around it."""

    JOINED = 0  # `rich and poor`
    CONTRASTED = 1  # `rich or poor`
    LISTED = 2  # `rich, poor`
    ECHOED = 3  # beside one function word, as in `the rich or the poor`
    PARALLEL = 4  # beside one content word, as in `rich countries ... poor countries`


def find_ways(words: Sequence[str], is_word: Array, function_words: int, language: str) -> Array:
    """Give the way in which each word pairs others, or NO_WAY. `words` has the most frequent first."""
    grammar = GRAMMARS.get(language, ANY_OTHER)
    way_of_link = {
        **dict.fromkeys(grammar.conjunctions, Way.JOINED),
        **dict.fromkeys([*grammar.contrasts, "/"], Way.CONTRASTED),
        **dict.fromkeys(",、，", Way.LISTED),
    }
    ways = np.where(is_word, Way.PARALLEL, NO_WAY).astype(np.int8)
    ways[:function_words][is_word[:function_words]] = Way.ECHOED
    for id, word in enumerate(words):
        ways[id] = way_of_link.get(untagged(word), ways[id])
    return ways


def list_pairings(segment: Segment, is_sampled: Array, lemmas: Array, ways: Array) -> list[Array]:
    """Give for each way the keys of the pairs in these rows. `lemmas` and `ways` are of the segment's dictionary."""
    keys, their_ways = _list_pairings(segment.tokens, segment.offsets, is_sampled, lemmas, ways)
    return [keys[their_ways == way] for way in Way]


@inline
def _add_pair(keys: Array, size: int, one: int, other: int) -> int:
    """Write the key of two different lemmas after the first `size`, and return how many there are then."""
    if one == other or min(one, other) == NO_LEMMA:
        return size
    keys[size] = min(one, other) * MOST_WORDS + max(one, other)
    return size + 1


@kernel
def _list_pairings(tokens: Array, offsets: Array, is_sampled: Array, lemmas: Array, ways: Array) -> tuple[Array, Array]:
    """A link pairs the words on its two sides. A repeated word pairs the words before it, and the words after it."""
    keys = np.empty(2 * len(tokens), np.uint32)
    their_ways = np.empty(2 * len(tokens), np.int8)
    last_place = np.zeros(len(ways), np.int32)
    size = 0
    for row in range(len(is_sampled)):
        if not is_sampled[row]:
            continue
        for at in range(offsets[row] + 1, offsets[row + 1] - 1):  # The markers at the ends have no lemma.
            token = np.uint32(tokens[at])
            way = ways[token]
            earlier = last_place[token]
            last_place[token] = at
            if way == NO_WAY:
                continue
            farthest = FARTHEST_ECHO if way == Way.ECHOED else FARTHEST_PARALLEL
            first_key = size
            if way < Way.ECHOED:
                size = _add_pair(keys, size, lemmas[tokens[at - 1]], lemmas[tokens[at + 1]])
            elif earlier > offsets[row] and NEAREST_REPEAT <= at - earlier <= farthest:
                size = _add_pair(keys, size, lemmas[tokens[earlier - 1]], lemmas[tokens[at - 1]])
                size = _add_pair(keys, size, lemmas[tokens[earlier + 1]], lemmas[tokens[at + 1]])
            for key in range(first_key, size):
                their_ways[key] = way
    return keys[:size], their_ways[:size]


def count_pairings(keys: Array, words: int) -> sparse.coo_array:
    """Count each pair of lemmas, in the row of the lower one."""
    keys = np.sort(keys)
    starts = run_starts(keys)
    lower, higher = np.divmod(keys[starts], MOST_WORDS)
    cells = lower.astype(np.int32), higher.astype(np.int32)
    return sparse.coo_array((np.diff(starts, append=len(keys)).astype(np.float32), cells), (words, words))
