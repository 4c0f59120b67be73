"""From the nearest words to the likeliest synonyms.

Distribution alone puts hub words, inflections and opposites high. Each factor below corrects for one thing;
the exponents were chosen on half of the queries of the WordNet evaluation, and docs/thesaurus.md reports both.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import regex

from nearsyn_spark.language.english import negated_roots
from nearsyn_spark.language.morphology import families, untagged
from nearsyn_spark.numeric.arrays import Array, columns, place_in_run, positions_in, run_starts
from nearsyn_spark.numeric.jit import inline, kernel
from nearsyn_spark.settings.sections import PatternSettings
from nearsyn_spark.stages.similarity.pair_counts import ANTONYM_RATE

DEPTH = 200  # candidates a word
HUB_NEIGHBOURS = 20
HUB, STEM, LETTERS, GLOSS, OPPOSED, FAMILY, INFLECTED = 0.85, 0.55, 0.65, 0.55, -0.8, 0.5, -0.55
# Pattern counts are taken per this many occurrences of the words, so that a larger corpus weighs the same.
TYPICAL_COUNT = 3000
LETTERS_KEPT = 24


class Lexicon(NamedTuple):
    """What is known of each word."""

    counts: Array
    hubness: Array  # its mean similarity to its own nearest words
    spelling: Array
    is_word: Array  # not a number or punctuation
    letters: Array
    lemmas: Array
    base: Array
    negates: Array  # the word that it is the negation of, or -1


def lexicon(words: Sequence[str], counts: Array, spelling: Array) -> Lexicon:
    """All but the hubness, which the lists give."""
    plain, ids = [untagged(word) for word in words], {word: id for id, word in enumerate(words)}
    is_word = np.array([bool(regex.match(r"[^\p{L}\p{N}]*\p{L}", word)) for word in plain], bool)
    letters = np.array([f"<{word}>" for word in plain], f"U{LETTERS_KEPT}").view(np.uint32).reshape(-1, LETTERS_KEPT)
    negates = np.array(
        [max((ids.get(root, -1) for root in negated_roots(word)), default=-1) for word in words], np.int32
    )
    return Lexicon(counts.astype(float), np.zeros(0), spelling, is_word, letters, *families(words), negates)


def mean_similarities(lists: pa.Table) -> tuple[Array, Array]:
    """The words of these whole lists, and their hubness."""
    word, rank, similarity = columns(lists, "word_id", "rank", "similarity")
    word, similarity = (column[rank <= HUB_NEIGHBOURS] for column in (word, similarity.clip(0)))
    starts = run_starts(word)
    return word[starts], np.add.reduceat(similarity, starts) / np.diff(starts, append=len(word))


@inline
def _trigrams(letters: Array, trigrams: Array) -> int:
    size = 0
    while size + 2 < len(letters) and letters[size + 2]:
        trigrams[size] = np.uint32(letters[size] * 0x10DCD + letters[size + 1] * 0x101 + letters[size + 2])
        size += 1
    return size


@kernel
def spelling_evidence(letters: Array, lemmas: Array, words: Array, others: Array) -> tuple[Array, Array]:
    """For each pair, the logarithm of the factor for looking alike, and whether they are forms of one word."""
    evidence, related = np.zeros(len(words)), np.zeros(len(words), np.bool_)
    ours, theirs, size = np.zeros(LETTERS_KEPT, np.uint32), np.zeros(LETTERS_KEPT, np.uint32), 0
    for at in range(len(words)):
        word, other = words[at], others[at]
        if at == 0 or word != words[at - 1]:
            ours[:] = 0
            size = _trigrams(letters[word], ours)
        other_size, shared, stem = _trigrams(letters[other], theirs), 0, 0
        for index in range(other_size):
            found = False
            for own in range(LETTERS_KEPT):
                found |= ours[own] == theirs[index]
            shared += found
        while stem < min(size, other_size) and letters[word, stem + 1] == letters[other, stem + 1]:
            stem += 1
        evidence[at] = LETTERS * 2 * shared / (size + other_size) + STEM * (stem >= 3) * stem / max(size, other_size)
        for left in range(lemmas.shape[1]):
            for right in range(lemmas.shape[1]):
                related[at] |= lemmas[word, left] == lemmas[other, right]
    return evidence, related


@kernel
def _family_support(base: Array, bounds: Array, others: Array, standing: Array) -> Array:
    """For a candidate in its base form, how far its best inflected form stands out in the same list."""
    support, best = np.zeros(len(others)), np.zeros(len(base))
    for row in range(len(bounds) - 1):
        start, end = bounds[row], bounds[row + 1]
        usual = standing[start:end].mean()
        for at in range(start, end):
            if base[others[at]] != others[at]:
                best[base[others[at]]] = max(best[base[others[at]]], standing[at] - usual)
        for at in range(start, end):
            support[at] = best[others[at]]
        for at in range(start, end):
            best[base[others[at]]] = 0
    return support


def _pattern_counts(
    patterns: Iterable[pa.Table], groups: PatternSettings, words: Array, others: Array, size: int
) -> Array:
    """For each pair, its count in the gloss patterns and in the opposite ones, in either order."""
    keys, counts = words.astype(np.int64) * size + others, np.zeros((2, len(words)))
    order = np.argsort(keys)
    keys = np.append(keys[order], np.iinfo(np.int64).max)
    for rows in patterns:
        first, second, count = columns(rows, "first_id", "second_id", "count")
        for sums, group in zip(counts, (groups.gloss, groups.opposite), strict=True):
            in_group = positions_in(rows["relation"], group) >= 0
            for x, y in ((first, second), (second, first)):
                wanted = x.astype(np.int64) * size + y
                found = in_group & (keys[place := np.searchsorted(keys, wanted)] == wanted)
                np.add.at(sums, order[place[found]], count[found])
    return counts


def reranked(
    candidates: pa.Table, known: Lexicon, patterns: Iterable[pa.Table], groups: PatternSettings, k: int
) -> pa.Table:
    """`candidates` holds whole lists."""
    words, others, similarity = columns(candidates, "word_id", "neighbour_id", "similarity")
    alike, related = spelling_evidence(known.letters, known.lemmas, words, others)
    keep = known.is_word[others] & ~related & (similarity > 0)
    words, others, similarity, alike = words[keep], others[keep], similarity[keep], alike[keep]
    bounds = np.append(run_starts(words), len(words))

    log_hubness, is_inflected = (np.log(np.maximum(known.hubness, 1e-300)), known.base != np.arange(len(known.base)))
    standing = np.log(similarity) - HUB * log_hubness[others] - (1 - HUB) * log_hubness[words]
    glossed, opposed = _pattern_counts(patterns, groups, words, others, len(known.counts))
    occurrences = np.sqrt(known.counts[words] * known.counts[others])
    scale = np.minimum(1, TYPICAL_COUNT / occurrences)
    negation = (known.negates[words] == others) | (known.negates[others] == words)
    in_base_form = FAMILY * _family_support(known.base, bounds, others, standing) + INFLECTED * is_inflected[others]
    score = standing + alike * ~negation + in_base_form * ~is_inflected[words]
    score += GLOSS * np.log1p(glossed * scale) + OPPOSED * np.log1p(opposed * scale)
    score = np.round(np.exp(score), 8)

    best = _best_of_each(bounds, score, known.spelling[others], k)
    return pa.table(
        {
            "word_id": words[best],
            "neighbour_id": others[best],
            "rank": place_in_run(words[best]) + 1,
            "similarity": score[best],
            "antonym": (negation | (opposed >= ANTONYM_RATE * occurrences))[best],
        }
    )


def _best_of_each(bounds: Array, scores: Array, spellings: Array, k: int) -> Array:
    """The places of each list's k best, in order. Lists are padded to one length and sorted as rows."""
    places = bounds[:-1, None] + np.arange(np.diff(bounds).max(initial=0))
    real = places < bounds[1:, None]
    places *= real
    by_spelling = np.argsort(np.where(real, spellings[places], np.iinfo(np.int32).max))
    places = np.take_along_axis(places, by_spelling, axis=1)
    order = np.argsort(np.where(real, -scores[places], np.inf), kind="stable")[:, :k]
    return np.take_along_axis(places, order, axis=1)[real[:, :k]]
