"""The part that each word of the vocabulary can play in a term, or beside one."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus.segment import Segment
from nearsyn_spark.language.languages import ANY_OTHER, GRAMMARS
from nearsyn_spark.language.morphology import untagged
from nearsyn_spark.language.stop_words import STOP_LISTS, count_function_words, is_function_word
from nearsyn_spark.language.token_patterns import is_address
from nearsyn_spark.language.tokeniser import MARKERS
from nearsyn_spark.numeric.arrays import Array, take
from nearsyn_spark.numeric.hashing import hash_words

UNKNOWN = -1  # the id of a word that the vocabulary lacks
HASHED_AT_A_TIME = 1 << 17  # tokens, whose hashes stay in the processor's cache


class Role(IntEnum):
    CONTENT = 0
    LINK = 1  # a function word that may stand inside a term
    CONTRAST = 2  # one such as `or`
    FUNCTION = 3  # any other
    NUMBER = 4
    COMMA = 5
    BRACKET = 6  # an opening one
    SLASH = 7
    MARK = 8  # any other punctuation
    EDGE = 9  # the start or the end of a sentence
    OTHER = 10  # an address, or a word that the vocabulary lacks


ROLE_OF_TOKEN = {
    **dict.fromkeys(",、，", Role.COMMA),
    **dict.fromkeys("(（", Role.BRACKET),
    **dict.fromkeys("/|", Role.SLASH),
    **dict.fromkeys(MARKERS[:2], Role.EDGE),
    MARKERS[2]: Role.OTHER,
}


class Words(NamedTuple):
    """The vocabulary. Each array has one more element, at the end, so that UNKNOWN can index it."""

    spellings: pa.Array
    roles: Array
    lemmas: Array  # the id of the word that each is a form of

    @staticmethod
    def of(spellings: pa.Array, lemmas: Array, language: str) -> "Words":
        roles = find_roles(spellings.to_pylist(), language)
        return Words(spellings, np.array([*roles, Role.OTHER], np.int8), np.append(lemmas, UNKNOWN).astype(np.int32))


def find_roles(words: Sequence[str], language: str) -> list[Role]:
    """`words` has the most frequent first. In a language with no list of stop words, the first few are taken for it."""
    grammar = GRAMMARS.get(language, ANY_OTHER)
    assumed_function_words = 0 if language in STOP_LISTS else count_function_words(len(words))
    roles = []
    for rank, word in enumerate(map(untagged, words)):
        if word in ROLE_OF_TOKEN:
            roles.append(ROLE_OF_TOKEN[word])
        elif not any(map(str.isalpha, word)):
            roles.append(Role.NUMBER if any(map(str.isdigit, word)) else Role.MARK)
        elif word in grammar.links:
            roles.append(Role.LINK)
        elif word in grammar.contrasts:
            roles.append(Role.CONTRAST)
        elif rank < assumed_function_words or is_function_word(word, language):
            roles.append(Role.FUNCTION)
        else:
            roles.append(Role.OTHER if is_address(word) else Role.CONTENT)
    return roles


def find_capitals(segment: Segment) -> Array:
    """Mark the tokens that were written with a capital letter."""
    has_capital = pc.match_substring_regex(segment.written, r"\p{Lu}").to_numpy(zero_copy_only=False)
    return take(has_capital.view(np.uint8), segment.forms).view(bool)


def draw_for_rows(segment: Segment) -> Array:
    """Give each row a number from 0 to 1 that depends only on its words, so a sample stays the same as files come."""
    word_hashes = hash_words(segment.words)
    row_hashes = [np.zeros(0, np.uint64)]
    for rows in segment.slices(HASHED_AT_A_TIME):
        row_hashes.append(np.add.reduceat(word_hashes.take(rows.tokens), rows.offsets[:-1]))
    return np.concatenate(row_hashes) / 2.0**64
