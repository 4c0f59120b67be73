"""The evidence that tells substitutes from siblings (monday, tuesday), opposites and names.

Writers list and contrast siblings and opposites, but choose between synonyms; siblings come in large, tight
classes; and names are not in the dictionary. Similarities enter only as ratios, which hold across corpora.
The features' names are those of network.json, which must be trained again if any feature changes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import regex
from scipy import sparse

from nearsyn_spark.language.english import americanise, parts_of_speech
from nearsyn_spark.language.languages import ENGLISH
from nearsyn_spark.language.morphology import untagged
from nearsyn_spark.language.stop_words import count_function_words, is_stop_word
from nearsyn_spark.numeric.arrays import Array, columns
from nearsyn_spark.stages.similarity.letters import look_alike
from nearsyn_spark.stages.similarity.lexicon import Lexicon
from nearsyn_spark.stages.similarity.rerank import HUB_NEIGHBOURS, TYPICAL_COUNT

DEPTH = 40  # Each word of a pair is among this many nearest words of the other,
NEAREST = 12  # and one of them is among this many.
LEAST_COUNT = 15  # A rarer word has too few contexts to be judged by.
MOST_WORDS = 100_000  # Only the most frequent are judged, since their lists must fit the driver.
WAYS_TOGETHER = "adjacent", "one apart", "glossed", "opposed"
PARTS_OF_SPEECH = "NOUN", "VERB", "ADJ", "ADV"
TINY_SIMILARITY = 1e-9  # It stands in for 0 as a divisor.
# A word's rate of being listed starts from 0.3 times in 300 occurrences, so that a rare word's is not extreme.
PRIOR_TIMES_LISTED = 0.3
PRIOR_OCCURRENCES = 300
# Common words have many senses. Below this share of the corpus, all words count as equally rare.
LEAST_FREQUENCY = 1e-5
BASE_FORM = 0
IRREGULAR_FORM = -1


class Pairs(NamedTuple):
    first: Array  # the id of the more frequent word
    second: Array
    features: dict[str, Array]


def _least_and_greatest(name: str, first: Array, second: Array) -> dict[str, Array]:
    """Turn a value for each word of a pair into two features that do not depend on their order."""
    return {f"least {name}": np.minimum(first, second), f"greatest {name}": np.maximum(first, second)}


def _may_have_synonyms(words: Sequence[str], counts: Array, language: str) -> Array:
    """Mark the words that are not numbers, punctuation, stop words, reflexive pronouns or rare."""
    is_plain_word = regex.compile(r"\p{L}[\p{L}\p{M} -]+(?<!sel(f|ves))").fullmatch
    mask = counts >= LEAST_COUNT
    mask[: count_function_words(len(words))] = False
    mask[MOST_WORDS:] = False
    for id in np.flatnonzero(mask).tolist():
        word = untagged(words[id])
        mask[id] = bool(is_plain_word(word)) and not is_stop_word(word, language)
    return mask


def _number_forms(words: Sequence[str], lexicon: Lexicon) -> Array:
    """Give each word a number for its form: one for each English ending, and one for pasts and irregular forms."""
    find_ending = regex.compile(r"(?:(s)|(ing)|(er)|(est))$").search
    forms = np.full(len(words), BASE_FORM, np.int8)
    for id in np.flatnonzero(lexicon.is_inflected).tolist():
        ending = find_ending(untagged(words[id]))
        forms[id] = ending.lastindex if ending else IRREGULAR_FORM
    return forms


def _similarity_at_rank(lists: pa.Table, rank: int, vocabulary_size: int) -> Array:
    """Give each word's similarity to its neighbour of that rank."""
    words, ranks, similarities = columns(lists, "word_id", "rank", "similarity")
    by_word = np.full(vocabulary_size, TINY_SIMILARITY)
    by_word[words[ranks == rank]] = similarities[ranks == rank]
    return by_word


def _choose_pairs(
    lists: pa.Table, ranks: sparse.csr_array, words: Sequence[str], lexicon: Lexicon, language: str
) -> pa.Table:
    """Keep the rows of `lists` that are worth judging, one a pair, and add the word's `rank_back` in the other's list.

    Forms of one word, negations, and words in different forms never pair.
    """
    may_pair = _may_have_synonyms(words, lexicon.counts, language)
    forms = _number_forms(words, lexicon)
    first, second = columns(lists, "word_id", "neighbour_id")
    rows = lists.filter((first < second) & may_pair[first] & may_pair[second] & (forms[first] == forms[second]))
    rows = rows.sort_by([("word_id", "ascending"), ("neighbour_id", "ascending")])

    first, second, rank = columns(rows, "word_id", "neighbour_id", "rank")
    rank_back = ranks[second, first] if len(rows) else rank  # SciPy gives no array for no indices.
    are_near = (rank_back > 0) & (np.minimum(rank, rank_back) <= NEAREST)
    are_distinct = ~lexicon.are_one_word(first, second) & ~lexicon.are_negations(first, second)
    return rows.append_column("rank_back", pa.array(rank_back)).filter(are_near & are_distinct)


def find_near_pairs(lists: pa.Table, words: Sequence[str], lexicon: Lexicon, language: str) -> Pairs:
    """Choose the pairs to judge, with the features that the lists give. `lists` holds the candidates down to DEPTH."""
    listing, listed, rank = columns(lists, "word_id", "neighbour_id", "rank")
    ranks = sparse.csr_array((rank, (listing, listed)), shape=(len(words), len(words)))
    chosen = _choose_pairs(lists, ranks, words, lexicon, language)
    first, second, similarity = columns(chosen, "word_id", "neighbour_id", "similarity")
    rank, rank_back = columns(chosen, "rank", "rank_back")

    is_listed = ranks.astype(bool).astype(np.int8)
    hubness = np.maximum(lexicon.hubness, TINY_SIMILARITY)
    nearest = _similarity_at_rank(lists, 1, len(words))
    flatness = _similarity_at_rank(lists, HUB_NEIGHBOURS, len(words)) / nearest
    mutual = is_listed.multiply(is_listed.T).sum(axis=1) / DEPTH
    features = {
        **_least_and_greatest("rank", np.log(rank), np.log(rank_back)),
        **_least_and_greatest("standing", np.log(similarity / hubness[first]), np.log(similarity / hubness[second])),
        **_least_and_greatest("share of the nearest", similarity / nearest[first], similarity / nearest[second]),
        **_least_and_greatest("flatness", flatness[first], flatness[second]),
        **_least_and_greatest("mutual neighbours", mutual[first], mutual[second]),
        "shared neighbours": is_listed[first].multiply(is_listed[second]).sum(axis=1) / DEPTH,
        "alike": look_alike(lexicon.letters, first, second),
    }
    return Pairs(first, second, features)


def add_usage(pairs: Pairs, together: Array, counts: Array) -> Pairs:
    """Add how the words are used. `together` has a row for each of WAYS_TOGETHER, with each pair's count."""
    first, second, _ = pairs
    features = {}
    occurrences = np.sqrt(counts[first] * counts[second])
    times_together = dict(zip(WAYS_TOGETHER, together, strict=True))
    for way, times in times_together.items():
        # The floor keeps one sighting of two rare words from counting for more than ten.
        features[way] = np.log1p(times * TYPICAL_COUNT / np.maximum(occurrences, TYPICAL_COUNT / 10))

    # A rare pair may never be listed by chance, but its words are, with their other neighbours.
    both_words = np.append(first, second)
    occurrences_by_word = np.bincount(both_words, np.tile(occurrences, 2), len(counts))
    for way in ("one apart", "opposed"):
        times_by_word = np.bincount(both_words, np.tile(times_together[way], 2), len(counts))
        rate = np.log((times_by_word + PRIOR_TIMES_LISTED) / (occurrences_by_word + PRIOR_OCCURRENCES))
        features |= _least_and_greatest(f"rate {way}", rate[first], rate[second])

    features["evidence"] = np.log(np.minimum(counts[second], TYPICAL_COUNT))
    features["frequency"] = np.log(counts[first] / counts.sum()).clip(np.log(LEAST_FREQUENCY))
    features["imbalance"] = np.log(counts[first] / counts[second])
    return Pairs(first, second, pairs.features | features)


def _look_up(words: Sequence[str], ids: Array, language: str) -> tuple[Array, Array]:
    """Give the words of these ids a flag for each of PARTS_OF_SPEECH, and a spelling that their variants share."""
    has_part = np.zeros((len(words), len(PARTS_OF_SPEECH)), bool)
    spellings = np.empty(len(words), object)
    for id in ids:
        word = untagged(words[id])
        if language == ENGLISH:
            parts = parts_of_speech(word)
            spellings[id] = americanise(word)
        else:  # Every word passes for a noun of the dictionary, and an accent makes another word.
            parts = {"NOUN"}
            spellings[id] = word.replace("-", "")
        has_part[id] = [part in parts for part in PARTS_OF_SPEECH]
    return has_part, spellings


def add_dictionary(pairs: Pairs, words: Sequence[str], lexicon: Lexicon, language: str) -> Pairs:
    """Add what the dictionary and the words' other forms say."""
    first, second, _ = pairs
    has_part, spellings = _look_up(words, np.union1d(first, second), language)
    features = {}
    for column, part in enumerate(PARTS_OF_SPEECH):
        features[f"both {part.lower()}"] = has_part[first, column] & has_part[second, column]
    in_dictionary = has_part.any(axis=1)
    features |= _least_and_greatest("in the dictionary", in_dictionary[first], in_dictionary[second])
    features["inflected"] = lexicon.is_inflected[first]
    lengths = np.count_nonzero(lexicon.letters, axis=1)
    features |= _least_and_greatest("length", np.log(lengths[first]), np.log(lengths[second]))
    features["respelling"] = spellings[first] == spellings[second]

    # A family is the pairs with the same two base forms, such as (car, auto) and (cars, autos).
    lower_base, higher_base = np.sort([lexicon.base[first], lexicon.base[second]], axis=0)
    family_keys = lower_base.astype(np.int64) * len(words) + higher_base
    _, family, family_sizes = np.unique(family_keys, return_inverse=True, return_counts=True)
    features["other forms"] = np.log(family_sizes[family])
    for name in ("least standing", "one apart", "opposed"):
        family_means = np.bincount(family, pairs.features[name]) / family_sizes
        features[f"family's {name}"] = family_means[family]
    return Pairs(first, second, pairs.features | features)
