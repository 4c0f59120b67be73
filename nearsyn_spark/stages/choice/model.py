"""What every method learns for a set, and how it scores contexts. All are linear in their features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from nearsyn_spark.forks import cached_property
from nearsyn_spark.language.english import takes_an
from nearsyn_spark.language.morphology import is_english
from nearsyn_spark.language.stop_words import count_function_words
from nearsyn_spark.numeric.arrays import Array, matrix_of
from nearsyn_spark.stages.choice import features
from nearsyn_spark.stages.choice.context import RARE_WORD, REACH, column
from nearsyn_spark.stages.choice.features import ABSENT, WordClasses

WRONG_ARTICLE = np.log(0.005)
FEW_CONTEXTS = 32
DEFAULT_METHOD = "combined"
# Each slot of the dense features adds up the vectors at these distances, with this weight.
SLOTS = [((-1,), 1.0), ((1,), 1.0), ((-2,), 0.7), ((2,), 0.7), ((-4, -3), 0.5), ((3, 4), 0.5)]
COMBINED_TEMPLATES = (*features.PAIRS[:6], *features.TRIGRAMS, *features.FOURGRAMS, *features.CLASSES)


@dataclass(frozen=True)
class WordSpace:
    """The corpus's word vectors and classes, with rows at the end for the negative ids."""

    vectors: Array
    classes: WordClasses
    articles: tuple[int, int] | None  # the ids of `a` and `an`, in English

    @staticmethod
    def of(table: pa.Table) -> "WordSpace":
        """From the `vectors` table."""
        values, common = matrix_of(table["vector"]), table["word"][:1000].to_pylist()
        articles = (
            (common.index("a"), common.index("an")) if is_english(common) and {"a", "an"} <= set(common) else None
        )
        markers = np.arange(RARE_WORD, 0)
        classes = (np.append(table[name].to_numpy(), markers) for name in WordClasses._fields)
        return WordSpace(np.pad(values, ((0, len(markers)), (0, 0))), WordClasses(*classes), articles)

    @cached_property
    def topical(self) -> Array:
        """For each id, whether it is a word that may show the topic."""
        ids = np.arange(len(self.vectors))
        words = len(ids) + RARE_WORD
        return (ids >= count_function_words(words)) & (ids < words)

    def neutral(self, contexts: Array) -> Array:
        """With `a` for `an`: the article follows from the choice, and `check` must be free to change it."""
        return np.where(contexts == self.articles[1], self.articles[0], contexts) if self.articles else contexts

    def with_articles(self, scores: Array, contexts: Array, words: Sequence[str]) -> Array:
        """Log-probabilities given also whether the gap follows `a` or `an`."""
        if not self.articles:
            return scores
        wrong = np.array([self.articles[not takes_an(word)] for word in words])
        return log_softmax(scores + WRONG_ARTICLE * (contexts[:, [column(-1)]] == wrong))

    def topics(self, contexts: Array) -> Array:
        """The sum of each context's topical words, scaled to nearly unit length."""
        counted = self.topical.take(contexts)
        if len(contexts) < FEW_CONTEXTS:
            sums = (self.vectors[contexts] * counted[:, :, None]).sum(axis=1)
        else:
            from scipy import sparse  # It takes longer to load than one look-up does in all.

            bounds, shape = np.append(0, counted.sum(axis=1).cumsum()), (len(contexts), len(self.vectors))
            sums = sparse.csr_array((np.ones(bounds[-1], np.float32), contexts[counted], bounds), shape) @ self.vectors
        return sums / (np.sqrt(np.einsum("ij,ij->i", sums, sums))[:, None] + np.float32(0.5))

    def dense(self, contexts: Array) -> list[Array]:
        """A matrix for each of SLOTS, and one for the topic."""
        slots = [
            weight * reduce(add, (self.vectors.take(contexts[:, column(d)], 0) for d in own)) for own, weight in SLOTS
        ]
        return [*slots, self.topics(contexts)]


def _combined_keys(contexts: Array, space: WordSpace) -> Array:
    words = features.bag_keys(np.where(space.topical.take(contexts), contexts, RARE_WORD), REACH)
    return np.hstack([features.template_keys(contexts, COMBINED_TEMPLATES, space.classes), words])


KEYS: dict[str, Callable[[Array, WordSpace], Array]] = {
    "combined": _combined_keys,
    "discriminative": lambda contexts, _: features.bag_keys(contexts, 4),
    "cosine": lambda contexts, _: features.bag_keys(contexts, 4),
    "pmi": lambda contexts, _: features.bag_keys(contexts, 2, distinct=False),
    "ngram": lambda contexts, _: features.template_keys(contexts, features.FOURGRAMS),
    "network": lambda contexts, _: features.bag_keys(contexts, REACH),
}


class Term(NamedTuple):
    name: str
    scores: list[float]  # for each member


def _none() -> Array:
    return np.zeros(0, np.float32)


@dataclass
class Model:
    method: str
    features: Array  # sorted keys
    weights: Array  # features × members
    # The rest belong to the default method.
    dense: Array = field(default_factory=_none)  # slots × dimensions × members
    bias: Array = field(default_factory=_none)  # forms × members
    prior: Array = field(default_factory=_none)  # forms × members: the logarithms of their counts
    threshold: float | None = None  # the log-odds against a written word at which `check` speaks

    def _places(self, keys: Array) -> Array:
        """Each key's row of weights; one past the last if it has none."""
        places = np.searchsorted(self.features, keys)
        if len(self.features):
            places[self.features.take(places, mode="clip") != keys] = len(self.features)
        return places

    def scores(self, contexts: Array, space: WordSpace, forms: Array | int = 0) -> Array:
        """A row for each context. The default method's are logarithms of probabilities."""
        contexts = space.neutral(contexts) if self.method == DEFAULT_METHOD else contexts
        keys = KEYS[self.method](contexts, space)
        present = keys != ABSENT
        rows, places = np.nonzero(present)[0], self._places(keys[present])
        rows, found = rows[places < len(self.features)], self.weights[places[places < len(self.features)]]
        scores = np.stack([np.bincount(rows, own, len(keys)) for own in found.T], 1, dtype=float)
        if self.method in ("cosine", "discriminative"):
            return scores / np.sqrt(np.maximum(present.sum(axis=1, keepdims=True), 1))
        if self.method != DEFAULT_METHOD:
            return scores
        scores += sum(slot @ weights for slot, weights in zip(space.dense(contexts), self.dense, strict=True))
        return log_softmax(scores + self.bias[forms] + self.prior[forms])

    def terms(self, context: Array, space: WordSpace, words: Sequence[str]) -> list[Term]:
        """What each feature of one context adds to each member's score."""
        contexts = space.neutral(context[None]) if self.method == DEFAULT_METHOD else context[None]
        keys = KEYS[self.method](contexts, space)[0]
        found = [
            (key, at)
            for key, at in zip(keys.tolist(), self._places(keys).tolist(), strict=True)
            if at < len(self.features)
        ]
        terms = [Term(features.describe(key, words), self.weights[at].tolist()) for key, at in found]
        if self.method == DEFAULT_METHOD:
            near = [
                [features.word_name(id, words) for d in own if (id := contexts[0, column(d)]) >= 0] for own, _ in SLOTS
            ]
            names = [
                f"words like {' '.join(own)!r} {'before' if slot[0][0] < 0 else 'after'} it"
                for own, slot in zip(near, SLOTS, strict=True)
            ]
            parts = zip([*names, "the sentence's topic"], space.dense(contexts), self.dense, strict=True)
            terms += [Term(name, (slot[0] @ weights).tolist()) for name, slot, weights in parts if slot.any()]
        return terms

    def to_row(self, synset_id: int) -> dict[str, Any]:
        arrays = {name: getattr(self, name).astype(np.float32).ravel() for name in _ARRAYS}
        return {
            "synset_id": synset_id,
            "method": self.method,
            "features": self.features,
            "threshold": self.threshold,
            **arrays,
        }

    @staticmethod
    def from_row(row: pa.Table, members: int) -> "Model":
        weights, dense, bias, prior = (row[name][0].values.to_numpy().reshape(-1, members) for name in _ARRAYS)
        dense = dense.reshape(len(SLOTS) + 1, len(dense) // (len(SLOTS) + 1), members)
        keys, threshold = row["features"][0].values.to_numpy(), row["threshold"][0].as_py()
        return Model(row["method"][0].as_py(), keys, weights, dense, bias, prior, threshold)


_ARRAYS = "weights", "dense", "bias", "prior"


def log_softmax(scores: Array) -> Array:
    shifted = scores - scores.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def ranking(scores: Array, counts: Array) -> Array:
    """The members of each row, the best first. The more frequent wins a tie."""
    by_count = np.argsort(-counts, kind="stable")
    return by_count[np.argsort(-scores[..., by_count], kind="stable")]
