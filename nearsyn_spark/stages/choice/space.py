"""What the default method knows of words from the corpus as a whole: their vectors and classes."""

from collections.abc import Iterable, Sequence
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
# Only the most frequent words' vectors and classes are used, since every training task and look-up holds them all.
# These take 100 MB.
MOST_VECTORS = 200_000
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

    vectors: Array  # of the first MOST_VECTORS words
    classes: features.WordClasses  # of all words: for those without a vector, RARE_WORD
    articles: Articles | None  # their ids, in English

    @staticmethod
    def read(batches: Iterable[pa.Table], words: int, language: str) -> "WordSpace":
        """Read as much as is needed of the `vectors` table, which has a row for each of so many words."""
        wanted = min(words, MOST_VECTORS)
        vectors = np.zeros((len(MARKERS), 1), np.float32)  # if there are no words
        fine = np.append(np.full(words, RARE_WORD), MARKERS)
        broad = fine.copy()
        common_words: list[str] = []
        start = 0
        for batch in filter(len, batches):
            rows = batch[: wanted - start]
            end = start + len(rows)
            values = matrix_of(rows["vector"])
            if start == 0:
                vectors = np.zeros((wanted + len(MARKERS), values.shape[1]), np.float32)
            vectors[start:end] = values
            fine[start:end] = rows["fine"].to_numpy()
            broad[start:end] = rows["broad"].to_numpy()
            common_words += rows["word"][: COMMON_WORDS - len(common_words)].to_pylist()
            start = end
            if end == wanted:
                break
        return WordSpace(vectors, features.WordClasses(fine, broad), _find_articles(common_words, language))

    @cached_property
    def _is_topical(self) -> Array:
        """For each id, whether it is a word that may show the topic."""
        ids = np.arange(len(self.classes.fine))
        words = len(ids) - len(MARKERS)
        return (ids >= count_function_words(words)) & (ids < words)

    def vector_rows(self, ids: Array) -> Array:
        """Return each id's row of `vectors`. A word that has none gets the zeros of RARE_WORD."""
        if len(self.vectors) == len(self.classes.fine):
            return ids
        return np.where(ids < len(self.vectors) - len(MARKERS), ids, RARE_WORD)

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
        rows = self.vector_rows(contexts)
        return [*(self._fill_slot(slot, rows) for slot in SLOTS), self.topics(contexts)]

    def _fill_slot(self, slot: Slot, rows: Array) -> Array:
        total, *others = (self.vectors.take(rows[:, column(distance)], axis=0) for distance in slot.distances)
        for vectors in others:
            total += vectors
        return slot.weight * total

    def topics(self, contexts: Array) -> Array:
        """Return the sum of the vectors of each context's topical words, scaled to nearly unit length."""
        rows = self.vector_rows(contexts)
        is_topical = self._is_topical.take(rows)
        if len(contexts) < FEW_CONTEXTS:
            sums = (self.vectors[rows] * is_topical[:, :, None]).sum(axis=1)
        else:
            from scipy import sparse  # It takes longer to load than one look-up does in all.

            offsets = offsets_of(is_topical.sum(axis=1))
            ones = np.ones(offsets[-1], np.float32)
            shape = len(contexts), len(self.vectors)
            sums = sparse.csr_array((ones, rows[is_topical], offsets), shape) @ self.vectors
        lengths = np.sqrt(np.einsum("ij,ij->i", sums, sums))
        return sums / (lengths[:, None] + TOPIC_DAMPING)


def _find_articles(common_words: list[str], language: str) -> Articles | None:
    if language == ENGLISH and "a" in common_words and "an" in common_words:
        return Articles(common_words.index("a"), common_words.index("an"))
    return None
