"""What a method learns for one set of near-synonyms, and how that scores contexts. All are linear in their features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.settings.methods import DEFAULT_METHOD, METHODS
from nearsyn_spark.stages.choice import features
from nearsyn_spark.stages.choice.context import column
from nearsyn_spark.stages.choice.features import ABSENT
from nearsyn_spark.stages.choice.space import DENSE_FEATURES, SLOTS, Slot, WordSpace

# The chance, as a logarithm, that a writer puts `a` before a word that takes `an`, or the reverse. It is a guess.
WRONG_ARTICLE = np.log(0.005)


class Term(NamedTuple):
    """What one feature adds to the score of each member."""

    name: str
    scores: list[float]


@dataclass
class Model:
    """A weight for each feature and member. `settings/methods.py` says which features the method reads."""

    method: str
    features: Array  # sorted keys
    weights: Array  # features × members

    def scores(self, contexts: Array, space: WordSpace, forms: Array | int = 0) -> Array:
        """Return a matrix of contexts × members. Only the default method uses `space` and inflected `forms`."""
        method = METHODS[self.method]
        keys = features.method_keys(contexts, method)
        scores = self._add_weights(keys)
        if method.unit_length:
            present = (keys != ABSENT).sum(axis=1, keepdims=True)
            return scores / np.sqrt(np.maximum(present, 1))
        return scores

    def explain(self, context: Array, space: WordSpace, words: Sequence[str]) -> list[Term]:
        """Return a term for each feature of one context. `words` is the vocabulary."""
        return self._explain_keys(features.method_keys(context[None], METHODS[self.method])[0], words)

    def to_row(self, synset_id: int) -> dict[str, Any]:
        """Return its row of the `classifiers` table."""
        row = {"synset_id": synset_id, "method": self.method, "features": self.features}
        return row | {"weights": _flatten(self.weights), "dense": [], "bias": [], "prior": [], "threshold": None}

    def _find(self, keys: Array) -> tuple[Array, Array]:
        """Return which of the keys have weights, and the rows of those weights."""
        if len(keys) > len(self.features):  # Then it pays to build a hash table of the features.
            rows = pc.index_in(keys, value_set=pa.array(self.features)).fill_null(-1).to_numpy()
            is_known = rows >= 0
            return is_known, rows.compress(is_known)
        rows = np.searchsorted(self.features, keys)
        is_known = self.features.take(rows, mode="clip") == keys
        return is_known, rows[is_known]

    def _add_weights(self, keys: Array) -> Array:
        """Add up the weights of each row of keys, for each member."""
        is_present = keys != ABSENT
        is_known, weight_rows = self._find(keys[is_present])
        context_rows = np.repeat(np.arange(len(keys)), is_present.sum(axis=1)).compress(is_known)
        sums = [np.bincount(context_rows, weights, len(keys)) for weights in self.weights.take(weight_rows, axis=0).T]
        return np.stack(sums, axis=1, dtype=float)

    def _explain_keys(self, keys: Array, words: Sequence[str]) -> list[Term]:
        is_known, weight_rows = self._find(keys)
        names = [features.describe(key, words) for key in keys[is_known].tolist()]
        return list(map(Term, names, self.weights[weight_rows].tolist()))


@dataclass
class CombinedModel(Model):
    """The default method's softmax regression, whose scores are the logarithms of probabilities.

    log P(member | context) = log softmax(Σ weights of its features + Σ dense feature · dense + bias + prior)
    """

    dense: Array  # dense features × dimensions × members
    bias: Array  # forms × members
    prior: Array  # forms × members: the logarithms of their counts
    threshold: float | None = None  # the log-odds against a written word at which `check` speaks

    def evidence(self, contexts: Array, space: WordSpace, forms: Array | int = 0) -> Array:
        """Return what each context says for each member, before the prior is added."""
        contexts = space.merge_articles(contexts)
        scores = self._add_weights(space.sparse_features(contexts))
        dense_features = space.dense_features(contexts)
        scores += sum(values @ weights for values, weights in zip(dense_features, self.dense, strict=True))
        return scores + self.bias[forms]

    def scores(self, contexts: Array, space: WordSpace, forms: Array | int = 0) -> Array:
        return log_softmax(self.evidence(contexts, space, forms) + self.prior[forms])

    def explain(self, context: Array, space: WordSpace, words: Sequence[str]) -> list[Term]:
        contexts = space.merge_articles(context[None])
        terms = self._explain_keys(space.sparse_features(contexts)[0], words)
        names = [*(_describe_slot(slot, contexts[0], words) for slot in SLOTS), "the sentence's topic"]
        for name, values, weights in zip(names, space.dense_features(contexts), self.dense, strict=True):
            if values.any():
                terms.append(Term(name, (values[0] @ weights).tolist()))
        return terms

    def to_row(self, synset_id: int) -> dict[str, Any]:
        arrays = {"dense": _flatten(self.dense), "bias": _flatten(self.bias), "prior": _flatten(self.prior)}
        return super().to_row(synset_id) | arrays | {"threshold": self.threshold}


def _flatten(values: Array) -> Array:
    return values.astype(np.float32).ravel()


def _describe_slot(slot: Slot, context: Array, words: Sequence[str]) -> str:
    ids = [context[column(distance)] for distance in slot.distances]
    phrase = " ".join(words[word_id] for word_id in ids if word_id >= 0)
    side = "before" if slot.distances[0] < 0 else "after"
    return f"words like {phrase!r} {side} it"


def read_model(row: pa.Table, members: int) -> Model:
    """Read one row of the `classifiers` table."""

    def read_matrix(name: str) -> Array:
        return row[name][0].values.to_numpy().reshape(-1, members)

    method = row["method"][0].as_py()
    keys = row["features"][0].values.to_numpy()
    if method != DEFAULT_METHOD:
        return Model(method, keys, read_matrix("weights"))
    dense = read_matrix("dense").reshape(DENSE_FEATURES, -1, members)
    threshold = row["threshold"][0].as_py()
    return CombinedModel(
        method, keys, read_matrix("weights"), dense, read_matrix("bias"), read_matrix("prior"), threshold
    )


def weigh_articles(scores: Array, contexts: Array, words: Sequence[str], space: WordSpace) -> Array:
    """Return the log-probabilities of the words, given also whether each gap follows `a` or `an`."""
    if not space.articles:
        return scores
    return log_softmax(scores + WRONG_ARTICLE * space.has_wrong_article(contexts, words))


def log_softmax(scores: Array) -> Array:
    shifted = scores - scores.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def rank_members(scores: Array, counts: Array) -> Array:
    """Return the members for each row of scores, the best first. The more frequent wins a tie."""
    by_count = np.argsort(-counts, kind="stable")
    return by_count[np.argsort(-scores[..., by_count], kind="stable")]
