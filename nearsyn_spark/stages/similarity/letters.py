"""How much two words look alike, as colour and color do."""

from collections.abc import Sequence

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import inline, kernel

LETTERS_KEPT = 24  # of a word, with the marks at its ends; few words are longer
SHORTEST_SHARED_STEM = 3
SHORTEST_SHARED_ENDING = 4
LONGEST_PREFIX = 5
# Both were tuned with the reranker's other weights.
TRIGRAM_WEIGHT = 0.65
STEM_WEIGHT = 0.55
# These pack three letters into 32 bits, with no two trigrams of Latin-1 alike.
FIRST_LETTER_FACTOR = 0x10DCD
SECOND_LETTER_FACTOR = 0x101


def letter_rows(words: Sequence[str]) -> Array:
    """Give each word a row of code points: `<`, its letters, `>`, and then zeros."""
    marked = np.array([f"<{word}>" for word in words], f"U{LETTERS_KEPT}")
    return marked.view(np.uint32).reshape(-1, LETTERS_KEPT)


def count_letters(letters: Array) -> Array:
    """Give the number of letters that `letter_rows` has kept of each word."""
    return (np.count_nonzero(letters, axis=1) - 2).astype(np.int8)


@inline
def _fill_trigrams(letters: Array, trigrams: Array) -> int:
    """Write a number for each run of three letters into `trigrams`, and return how many there are."""
    size = 0
    while size + 2 < len(letters) and letters[size + 2]:
        first_two = letters[size] * FIRST_LETTER_FACTOR + letters[size + 1] * SECOND_LETTER_FACTOR
        trigrams[size] = np.uint32(first_two + letters[size + 2])
        size += 1
    return size


@kernel
def look_alike(letters: Array, words: Array, others: Array) -> Array:
    """Score each pair of word ids by its spelling. It is quickest when equal `words` come together.

    score = TRIGRAM_WEIGHT · Dice(the trigrams of both) + STEM_WEIGHT · the common beginning's share of the longer word
    """
    scores = np.zeros(len(words))
    word_trigrams = np.zeros(LETTERS_KEPT, np.uint32)
    other_trigrams = np.zeros(LETTERS_KEPT, np.uint32)
    word_size = 0
    for pair in range(len(words)):
        word = words[pair]
        other = others[pair]
        if pair == 0 or word != words[pair - 1]:
            word_trigrams[:] = 0
            word_size = _fill_trigrams(letters[word], word_trigrams)
        other_size = _fill_trigrams(letters[other], other_trigrams)

        shared = 0
        for other_at in range(other_size):
            is_shared = False
            for word_at in range(LETTERS_KEPT):  # A fixed length compiles to vector instructions.
                is_shared |= word_trigrams[word_at] == other_trigrams[other_at]
            shared += is_shared
        scores[pair] = TRIGRAM_WEIGHT * 2 * shared / (word_size + other_size)

        stem = 0
        while stem < min(word_size, other_size) and letters[word, stem + 1] == letters[other, stem + 1]:
            stem += 1
        if stem >= SHORTEST_SHARED_STEM:
            scores[pair] += STEM_WEIGHT * stem / max(word_size, other_size)
    return scores


@kernel
def differ_only_in_front(letters: Array, lengths: Array, words: Array, others: Array) -> Array:
    """Tell which pairs have one ending after two short beginnings, as `upload` and `download` have."""
    answers = np.zeros(len(words), np.bool_)
    for pair in range(len(words)):
        word = words[pair]
        other = others[pair]
        shorter = min(lengths[word], lengths[other])
        longer = max(lengths[word], lengths[other])
        ending = 0
        while ending < shorter and letters[word, lengths[word] - ending] == letters[other, lengths[other] - ending]:
            ending += 1
        has_long_ending = ending >= max(SHORTEST_SHARED_ENDING, longer - ending)
        has_two_beginnings = ending < shorter and longer - ending <= LONGEST_PREFIX
        is_more_than_a_letter = longer - ending > 1
        answers[pair] = has_long_ending and has_two_beginnings and is_more_than_a_letter
    return answers
