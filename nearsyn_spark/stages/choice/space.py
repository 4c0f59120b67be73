"""What the default method knows of words from the corpus as a whole: their vectors and classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nearsyn_spark.forks import cached_property
from nearsyn_spark.language.english import takes_an
from nearsyn_spark.language.languages import ENGLISH
from nearsyn_spark.language.stop_words import count_function_words
from nearsyn_spark.numeric.arrays import Array, matrix_of, offsets_of
from nearsyn_spark.stages.choice import features
from nearsyn_spark.stages.choice.context import RARE_WORD, REACH, column

MARKERS = np.arange(RARE_WORD, 0)
COMMON_WORDS = 1000  # In English, `a` and `an` are among this many.
FEW_CONTEXTS = 32  # For fewer, a dense sum is quicker than building a sparse matrix.
TOPIC_DAMPING = np.float32(0.5)  # It is added to a topic's length, so that a word or two make a weak topic.
TEMPLATES = (*features.pairs_within(3), *features.TRIGRAMS, *features.FOURGRAMS, *features.CLASSES)


class Slot(NamedTuple):
    """A dense feature: the sum of the vectors of the words at these distances from the gap, times a weight."""

    distances: tuple[int, ...]
    weight: float


SLOTS = [
    Slot((-1,), 1.0),
    Slot((1,), 1.0),
    Slot((-2,), 0.7),
    Slot((2,), 0.7),
    Slot((-4, -3), 0.5),
    Slot((3, 4), 0.5),
]
DENSE_FEATURES = len(SLOTS) + 1  # The last is the sentence's topic.


class Articles(NamedTuple):
    a: int
    an: int


@dataclass(frozen=True)
class WordSpace:
    """The corpus's word vectors and classes. Both end with rows for the markers, whose ids are negative."""

    vectors: Array
    classes: features.WordClasses
    articles: Articles | None  # their ids, in English

    @staticmethod
    def of(table: pa.Table, language: str) -> "WordSpace":
        """Read the rows of the `vectors` table."""
        vectors = np.pad(matrix_of(table["vector"]), ((0, len(MARKERS)), (0, 0)))
        classes = features.WordClasses(
            fine=np.append(table["fine"].to_numpy(), MARKERS), broad=np.append(table["broad"].to_numpy(), MARKERS)
        )
        return WordSpace(vectors, classes, _find_articles(table["word"][:COMMON_WORDS].to_pylist(), language))

    @cached_property
    def _is_topical(self) -> Array:
        """For each id, whether it is a word that may show the topic."""
        ids = np.arange(len(self.vectors))
        words = len(ids) - len(MARKERS)
        return (ids >= count_function_words(words)) & (ids < words)

    def merge_articles(self, contexts: Array) -> Array:
        """Put `a` for `an`: the article follows from the choice, and `check` must be free to change it."""
        if not self.articles:
            return contexts
        return np.where(contexts == self.articles.an, self.articles.a, contexts)

    def has_wrong_article(self, contexts: Array, words: Sequence[str]) -> Array:
        """For each context and English word, tell whether the gap follows the article that the word does not take."""
        assert self.articles
        wrong_articles = np.array([self.articles.a if takes_an(word) else self.articles.an for word in words])
        return contexts[:, [column(-1)]] == wrong_articles

    def sparse_features(self, contexts: Array) -> Array:
        """Return the keys of each context's templates and of its topical words."""
        topical_words = np.where(self._is_topical.take(contexts), contexts, RARE_WORD)
        by_position = features.template_keys(contexts, TEMPLATES, self.classes)
        return np.hstack([by_position, features.bag_keys(topical_words, REACH)])

    def dense_features(self, contexts: Array) -> list[Array]:
        """Return a matrix of contexts × dimensions for each of SLOTS, and one for the topic."""
        return [*(self._fill_slot(slot, contexts) for slot in SLOTS), self.topics(contexts)]

    def _fill_slot(self, slot: Slot, contexts: Array) -> Array:
        total, *others = (self.vectors.take(contexts[:, column(distance)], axis=0) for distance in slot.distances)
        for vectors in others:
            total += vectors
        return slot.weight * total

    def topics(self, contexts: Array) -> Array:
        """Return the sum of the vectors of each context's topical words, scaled to nearly unit length."""
        is_topical = self._is_topical.take(contexts)
        if len(contexts) < FEW_CONTEXTS:
            sums = (self.vectors[contexts] * is_topical[:, :, None]).sum(axis=1)
        else:
            from scipy import sparse  # It takes longer to load than one look-up does in all.

            offsets = offsets_of(is_topical.sum(axis=1))
            ones = np.ones(offsets[-1], np.float32)
            shape = len(contexts), len(self.vectors)
            sums = sparse.csr_array((ones, contexts[is_topical], offsets), shape) @ self.vectors
        lengths = np.sqrt(np.einsum("ij,ij->i", sums, sums))
        return sums / (lengths[:, None] + TOPIC_DAMPING)


def _find_articles(common_words: list[str], language: str) -> Articles | None:
    if language == ENGLISH and "a" in common_words and "an" in common_words:
        return Articles(common_words.index("a"), common_words.index("an"))
    return None
