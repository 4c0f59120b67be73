"""What a sample of running text shows of each two lemmas: the passages that they share, and how they are paired."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from nearsyn_spark.corpus.segment import Segment
from nearsyn_spark.language.stop_words import count_function_words
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.similarity.lexicon import Lexicon
from nearsyn_spark.stages.similarity.reranking.opposites import weigh_pairings
from nearsyn_spark.stages.similarity.reranking.pairings import NO_WAY, Way, count_pairings, find_ways, list_pairings
from nearsyn_spark.stages.similarity.reranking.passages import (
    MOST_WORDS,
    NO_LEMMA,
    PASSAGES_READ,
    PassageIndex,
    Passages,
    sample_passages,
)
from nearsyn_spark.stages.similarity.tables import measure_affinity

# A lemma is taken to have so many more occurrences, each in a passage of its own, so that a rare one is not bursty.
UNSEEN_PASSAGES = 5
USUAL_BURSTINESS = 0.2  # for a lemma that the passages leave out


class Findings(NamedTuple):
    """What one segment gives."""

    passages: Passages
    pairings: list[Array]  # for each way, the keys of the pairs


class Sampler(NamedTuple):
    """Each array has a cell for each of `words`, and a last one for any other word."""

    words: pa.Array
    lemmas: Array
    ways: Array
    function_words: int
    rate: float

    @staticmethod
    def of(vocabulary: pa.Array, lexicon: Lexicon, language: str, rate: float) -> "Sampler":
        words = vocabulary[:MOST_WORDS]
        base = lexicon.base[:MOST_WORDS]
        is_word = lexicon.is_word[:MOST_WORDS]
        lemmas = np.append(np.where(is_word & (base < MOST_WORDS), base, NO_LEMMA), NO_LEMMA).astype(np.int32)
        function_words = count_function_words(len(vocabulary))
        ways = find_ways(words.to_pylist(), is_word, function_words, language)
        return Sampler(words, lemmas, np.append(ways, np.int8(NO_WAY)), function_words, rate)

    def read(self, segment: Segment) -> Findings:
        ids = segment.ids_in(self.words)
        lemmas = self.lemmas[ids]
        content_lemmas = np.where(lemmas < self.function_words, NO_LEMMA, lemmas)
        passages, is_sampled = sample_passages(segment, content_lemmas, self.rate)
        return Findings(passages, list_pairings(segment, is_sampled, lemmas, self.ways[ids]))


class TextSample(NamedTuple):
    passages: PassageIndex
    chance: float  # See PassageIndex.
    contrasts: sparse.csr_array  # for two lemmas, what their pairings add to the log odds that they are opposites
    burstiness: Array  # for each lemma, ln(its occurrences / its passages); names and jargon have the most

    @staticmethod
    def of(findings: Sequence[Findings], lexicon: Lexicon, rate: float) -> "TextSample":
        words = len(lexicon.base)
        index = PassageIndex.of([passages for passages, _ in findings], min(words, MOST_WORDS))
        occurrences = rate * lexicon.family_counts
        no_keys = np.zeros(0, np.uint32)
        by_way = [count_pairings(np.concatenate([no_keys, *(keys[way] for _, keys in findings)]), words) for way in Way]
        passages = index.count_passages(np.arange(words))
        burstiness = np.log((occurrences + UNSEEN_PASSAGES) / (passages + UNSEEN_PASSAGES))
        burstiness[passages == 0] = USUAL_BURSTINESS
        return TextSample(index, index.chance, weigh_pairings(by_way, occurrences), burstiness)

    def affinity(self, lemmas: Array, others: Array) -> Array:
        """Give each pair's affinity. Equal `lemmas` should come together."""
        passages_read = np.minimum(self.passages.count_passages(lemmas), PASSAGES_READ)
        shared = self.passages.count_shared(lemmas, others)
        return measure_affinity(shared, passages_read, self.passages.count_passages(others), self.chance)
