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
from nearsyn_spark.numeric.jit import kernel
from nearsyn_spark.stages.similarity.passages import MOST_WORDS, NO_LEMMA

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


@kernel
def _list_pairings(tokens: Array, offsets: Array, is_sampled: Array, lemmas: Array, ways: Array) -> tuple[Array, Array]:
    """A pair's key is  lower lemma · MOST_WORDS + higher lemma."""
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
            if way < Way.ECHOED:  # The word before it is paired with the word after it.
                first, second, sides = at - 1, at + 1, 1
            else:  # So are the words before its two occurrences, and the words after them.
                farthest = FARTHEST_ECHO if way == Way.ECHOED else FARTHEST_PARALLEL
                if earlier <= offsets[row] or not NEAREST_REPEAT <= at - earlier <= farthest:
                    continue
                first, second, sides = earlier - 1, at - 1, 2
            for side in range(sides):
                one = lemmas[tokens[first + 2 * side]]
                other = lemmas[tokens[second + 2 * side]]
                if one != other and one != NO_LEMMA and other != NO_LEMMA:
                    keys[size] = min(one, other) * MOST_WORDS + max(one, other)
                    their_ways[size] = way
                    size += 1
    return keys[:size], their_ways[:size]


def count_pairings(keys: Array, words: int) -> sparse.coo_array:
    """Count each pair of lemmas, in the row of the lower one."""
    keys = np.sort(keys)
    starts = run_starts(keys)
    lower, higher = np.divmod(keys[starts], MOST_WORDS)
    cells = lower.astype(np.int32), higher.astype(np.int32)
    return sparse.coo_array((np.diff(starts, append=len(keys)).astype(np.float32), cells), (words, words))
