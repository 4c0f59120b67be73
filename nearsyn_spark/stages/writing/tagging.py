"""Learning parts of speech from the lexicon and the counts of adjacent words, without any tagged text.

    P(tag | word, previous, next) ∝ share(word, tag) · lift_after(previous, tag) · lift_before(next, tag)

The lifts are counted beside the words that can have only one tag. The shares of the others are then found by EM.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from nearsyn_spark.language.grammar import FUNCTION_WORDS, QUANTIFIERS, Tag, list_forms, list_lemmas
from nearsyn_spark.numeric.arrays import Array, columns, offsets_of
from nearsyn_spark.stages.writing.forms import NO_WORD

CUE_WORDS = 3000  # Only this many of the most frequent words say anything of the tags beside them.
LIFT_SMOOTHING = 20  # A cue's lifts are drawn towards 1 by this many occurrences.
EM_ROUNDS = 10


class TagModel(NamedTuple):
    shares: Array  # words × tags
    lift_after: Array  # cues × tags: how much likelier than usual each tag is just after the cue
    lift_before: Array


def describe_forms(
    vocabulary: Sequence[str], counts: Array, listed_words: Iterable[str], frequent_bigrams: pa.Table, is_english: bool
) -> pa.Table:
    """Make the `word_forms` table. After the vocabulary come the listed words and the forms that it lacks."""
    words, lemmas = _look_up_lemmas(list(dict.fromkeys([*vocabulary, *listed_words])), is_english)
    first, second, pair_counts = columns(frequent_bigrams, "first_id", "second_id", "count")
    adjacent = sparse.csr_array((pair_counts.astype(np.float32), (first, second)), (len(words), len(words)))
    is_possible = lemmas != NO_WORD
    model = learn_tags(is_possible, adjacent)

    readings = offsets_of(is_possible.sum(axis=1))
    lifts = np.minimum(np.arange(len(words) + 1), CUE_WORDS) * len(Tag)
    return pa.table(
        {
            "id": np.arange(len(words)),
            "word": pa.array(words, pa.string()),
            "count": np.pad(counts, (0, len(words) - len(counts))),
            "tags": pa.ListArray.from_arrays(readings, np.nonzero(is_possible)[1]),
            "lemmas": pa.ListArray.from_arrays(readings, lemmas[is_possible]),
            "shares": pa.ListArray.from_arrays(readings, model.shares[is_possible]),
            "lift_after": pa.ListArray.from_arrays(lifts, model.lift_after.ravel()),
            "lift_before": pa.ListArray.from_arrays(lifts, model.lift_before.ravel()),
        }
    )


def _look_up_lemmas(words: list[str], is_english: bool) -> tuple[list[str], Array]:
    """Return the words with all their other forms added, and for each word and tag its lemma's id, or NO_WORD."""
    ids = {word: id for id, word in enumerate(words)}
    lexemes = dict.fromkeys(lexeme for word in words if is_english and word.islower() for lexeme in list_lemmas(word))
    lemma_of_reading: dict[tuple[int, Tag], int] = {}
    for lemma, part in lexemes:
        for tag, spelling in list_forms(lemma, part):
            if spelling == lemma or spelling not in QUANTIFIERS:
                word_id = ids.setdefault(spelling, len(ids))
                lemma_of_reading.setdefault((word_id, tag), ids[lemma])

    all_words = list(ids)
    lemmas = np.full((len(ids), len(Tag)), NO_WORD, np.int32)
    for reading, lemma_id in lemma_of_reading.items():
        lemmas[reading] = lemma_id
    for word_id in np.flatnonzero((lemmas == NO_WORD).all(axis=1)).tolist():
        word = all_words[word_id]
        is_function = (is_english and word.lower() in FUNCTION_WORDS) or not any(map(str.isalpha, word))
        lemmas[word_id, Tag.FUNCTION if is_function else Tag.UNKNOWN] = word_id
    return all_words, lemmas


def learn_tags(is_possible: Array, adjacent: sparse.csr_array) -> TagModel:
    """`is_possible` is words × tags. `adjacent` counts how often each row's word comes just before each column's."""
    is_certain = is_possible.sum(axis=1) == 1
    certain_tags = (is_possible & is_certain[:, None]).astype(np.float32)
    following = adjacent[:CUE_WORDS]
    preceding = adjacent[:, :CUE_WORDS].T.tocsr()
    lift_after = _measure_lifts(following @ certain_tags)
    lift_before = _measure_lifts(preceding @ certain_tags)

    shares = (is_possible / is_possible.sum(axis=1, keepdims=True)).astype(np.float32)
    ambiguous = np.flatnonzero(~is_certain)
    cues = sparse.vstack([following, preceding]).T.tocsr()[ambiguous]
    shares[ambiguous] = _fit_shares(shares[ambiguous], cues, np.vstack([lift_after, lift_before]))
    return TagModel(shares, lift_after, lift_before)


def _measure_lifts(counts: Array) -> Array:
    """lift = P(tag | cue) / P(tag), from counts of cues × tags."""
    usual = (counts.sum(axis=0) + 1) / (counts.sum() + counts.shape[1])
    given_cue = (counts + LIFT_SMOOTHING * usual) / (counts.sum(axis=1, keepdims=True) + LIFT_SMOOTHING)
    return (given_cue / usual).astype(np.float32)


def _fit_shares(even_shares: Array, cues: sparse.csr_array, lifts: Array) -> Array:
    """Find the mixture of tags that best explains each word's cues. The even shares count as one occurrence."""
    words = np.repeat(np.arange(len(even_shares)), np.diff(cues.indptr))
    lifts_of_pairs = lifts[cues.indices]
    shares = even_shares
    for _ in range(EM_ROUNDS):
        likelihoods = np.einsum("ij,ij->i", shares[words], lifts_of_pairs)
        weights = sparse.csr_array((cues.data / likelihoods, cues.indices, cues.indptr), cues.shape)
        expected = shares * (weights @ lifts) + even_shares
        shares = (expected / expected.sum(axis=1, keepdims=True)).astype(np.float32)
    return shares
