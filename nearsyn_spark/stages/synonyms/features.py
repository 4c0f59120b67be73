"""The evidence that tells substitutes from siblings (monday, tuesday), opposites and names.

Writers list and contrast siblings and opposites, but choose between synonyms; siblings come in large, tight
classes; and names are not in the dictionary. Similarities enter only as ratios, which hold across corpora.
The features' names are those of network.json, which must be trained again if any feature changes.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import regex

from nearsyn_spark.language.english import americanise, parts_of_speech
from nearsyn_spark.language.languages import ENGLISH
from nearsyn_spark.language.morphology import untagged
from nearsyn_spark.language.stop_words import count_function_words, is_stop_word
from nearsyn_spark.numeric.arrays import Array, columns, run_starts
from nearsyn_spark.stages.similarity.letters import look_alike
from nearsyn_spark.stages.similarity.lexicon import Lexicon
from nearsyn_spark.stages.similarity.rerank import TYPICAL_COUNT
from nearsyn_spark.stages.synonyms.near_lists import DEPTH, NEVER_PAIRS, ListSummaries

LEAST_COUNT = 15  # A rarer word has too few contexts to be judged by.
PAIRS_AT_A_TIME = 200_000  # Their features take about 50 MB.
WAYS_TOGETHER = "adjacent", "one apart", "glossed", "opposed"
PARTS_OF_SPEECH = "NOUN", "VERB", "ADJ", "ADV"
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
    for id in np.flatnonzero(mask).tolist():
        word = untagged(words[id])
        mask[id] = bool(is_plain_word(word)) and not is_stop_word(word, language)
    return mask


def number_forms(words: Sequence[str], lexicon: Lexicon, language: str) -> Array:
    """Give each word a number for its form: one for each English ending, and one for pasts and irregular forms.

    Words in different forms never pair, and nor do those that are given NEVER_PAIRS.
    """
    find_ending = regex.compile(r"(?:(s)|(ing)|(er)|(est))$").search
    may_pair = _may_have_synonyms(words, lexicon.counts, language)
    forms = np.where(may_pair, BASE_FORM, NEVER_PAIRS).astype(np.int8)
    for id in np.flatnonzero(may_pair & lexicon.is_inflected).tolist():
        ending = find_ending(untagged(words[id]))
        forms[id] = (ending and ending.lastindex) or IRREGULAR_FORM
    return forms


def keep_distinct(pairs: pa.Table, lexicon: Lexicon) -> pa.Table:
    """Drop the forms of one word and the negations from rows of NEAR_PAIRS, and put the rest in order."""
    first, second = columns(pairs, "first", "second")
    are_distinct = ~lexicon.are_one_word(first, second) & ~lexicon.are_negations(first, second)
    return pairs.filter(are_distinct).sort_by([("first", "ascending"), ("second", "ascending")])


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


class NearPairs:
    """The pairs that are worth judging, and what is known of their words. Features are made a batch at a time.

    `rows` has the columns of NEAR_PAIRS, and each pair's count in each of WAYS_TOGETHER. `mutual_counts` says for each
    word how many of its neighbours list it too.
    """

    def __init__(
        self,
        rows: pa.Table,
        lists: ListSummaries,
        mutual_counts: Array,
        words: Sequence[str],
        lexicon: Lexicon,
        language: str,
    ) -> None:
        self._rows = rows
        self._lexicon = lexicon
        self._hubness = lists.hubness
        self._nearest = lists.nearest
        self._flatness = lists.at_hub_rank / lists.nearest
        self._mutual = mutual_counts / DEPTH
        self._lengths = np.count_nonzero(lexicon.letters, axis=1)
        self._has_part, self._spellings = _look_up(words, np.union1d(*columns(rows, "first", "second")), language)
        self._rates = {way: self._rate_by_word(way) for way in ("one apart", "opposed")}

    def __iter__(self) -> Iterator[Pairs]:
        """Yield batches of whole families: pairs with the same base forms, such as (car, auto) and (cars, autos)."""
        first, second = columns(self._rows, "first", "second")
        lower_base, higher_base = np.sort([self._lexicon.base[first], self._lexicon.base[second]], axis=0)
        family_keys = lower_base.astype(np.int64) * len(self._lexicon.base) + higher_base
        by_family = np.argsort(family_keys, kind="stable")
        family_starts = run_starts(family_keys[by_family])
        batch_starts = family_starts[run_starts(family_starts // PAIRS_AT_A_TIME)]
        for start, end in pairwise([*batch_starts, len(by_family)]):
            chosen = np.sort(by_family[start:end])
            rows = self._rows.take(chosen)
            features = self._from_lists(rows) | self._from_usage(rows) | self._from_dictionary(rows)
            yield Pairs(first[chosen], second[chosen], features | _from_family(family_keys[chosen], features))

    def _rate_by_word(self, way: str) -> Array:
        """A rare pair may never be listed by chance, but its words are, with their other neighbours."""
        counts = self._lexicon.counts
        first, second, times = columns(self._rows, "first", "second", way)
        both_words = np.append(first, second)
        occurrences = np.bincount(both_words, np.tile(np.sqrt(counts[first] * counts[second]), 2), len(counts))
        times_by_word = np.bincount(both_words, np.tile(times, 2), len(counts))
        return np.log((times_by_word + PRIOR_TIMES_LISTED) / (occurrences + PRIOR_OCCURRENCES))

    def _from_lists(self, rows: pa.Table) -> dict[str, Array]:
        first, second, similarity, rank, rank_back = columns(rows, "first", "second", "similarity", "rank", "rank_back")
        standings = [np.log(similarity / self._hubness[words]) for words in (first, second)]
        shares_of_nearest = [similarity / self._nearest[words] for words in (first, second)]
        return {
            **_least_and_greatest("rank", np.log(rank), np.log(rank_back)),
            **_least_and_greatest("standing", *standings),
            **_least_and_greatest("share of the nearest", *shares_of_nearest),
            **_least_and_greatest("flatness", self._flatness[first], self._flatness[second]),
            **_least_and_greatest("mutual neighbours", self._mutual[first], self._mutual[second]),
            "shared neighbours": rows["shared_neighbours"].to_numpy() / DEPTH,
            "alike": look_alike(self._lexicon.letters, first, second),
        }

    def _from_usage(self, rows: pa.Table) -> dict[str, Array]:
        counts = self._lexicon.counts
        first, second = columns(rows, "first", "second")
        # The floor keeps one sighting of two rare words from counting for more than ten.
        occurrences = np.maximum(np.sqrt(counts[first] * counts[second]), TYPICAL_COUNT / 10)
        features = {way: np.log1p(rows[way].to_numpy() * TYPICAL_COUNT / occurrences) for way in WAYS_TOGETHER}
        for way, rate in self._rates.items():
            features |= _least_and_greatest(f"rate {way}", rate[first], rate[second])
        features["evidence"] = np.log(np.minimum(counts[second], TYPICAL_COUNT))
        features["frequency"] = np.log(counts[first] / counts.sum()).clip(np.log(LEAST_FREQUENCY))
        features["imbalance"] = np.log(counts[first] / counts[second])
        return features

    def _from_dictionary(self, rows: pa.Table) -> dict[str, Array]:
        first, second = columns(rows, "first", "second")
        first_parts = self._has_part[first]
        second_parts = self._has_part[second]
        features = {}
        for column, part in enumerate(PARTS_OF_SPEECH):
            features[f"both {part.lower()}"] = first_parts[:, column] & second_parts[:, column]
        in_dictionary = [np.count_nonzero(parts, axis=1) > 0 for parts in (first_parts, second_parts)]
        features |= _least_and_greatest("in the dictionary", *in_dictionary)
        features["inflected"] = self._lexicon.is_inflected[first]
        features |= _least_and_greatest("length", np.log(self._lengths[first]), np.log(self._lengths[second]))
        features["respelling"] = self._spellings[first] == self._spellings[second]
        return features


def _from_family(family_keys: Array, features: dict[str, Array]) -> dict[str, Array]:
    """Give each pair its family's size, and the family's mean of a few features."""
    _, family, sizes = np.unique(family_keys, return_inverse=True, return_counts=True)
    of_family = {"other forms": np.log(sizes[family])}
    for name in ("least standing", "one apart", "opposed"):
        means = np.bincount(family, features[name]) / sizes
        of_family[f"family's {name}"] = means[family]
    return of_family
