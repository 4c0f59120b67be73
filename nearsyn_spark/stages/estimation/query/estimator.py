"""Probabilities and expected counts of word pairs, from a release."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pyarrow as pa

from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.forks import cached_property
from nearsyn_spark.numeric.arrays import Array, columns, matrix_of
from nearsyn_spark.stages.estimation.bigrams import Bigrams
from nearsyn_spark.stages.estimation.discounting import Discounted
from nearsyn_spark.stages.estimation.models import BACKING_OFF, MODELS, SUMMED, Memberships, Models, Nearest
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store import layouts

FEW_PAIRS = 20


class Estimator:
    def __init__(self, tables: ReleaseTables) -> None:
        self.tables = tables

    @property
    def names(self) -> list[str]:
        """The models that this release can give."""
        clusters = self.tables.records.get("clusters")
        return [name for name in MODELS if name != "cluster" or (clusters and clusters.facts["items"] == "words")]

    @cached_property
    def _of_all(self) -> Nearest:
        return Nearest(*map(matrix_of, self.tables.read("smoothing", "neighbours", "weights").columns))

    def _nearest(self, words: Array) -> tuple[Nearest, Array]:
        """The neighbours of all words are too many to read for a few pairs."""
        if len(words) > FEW_PAIRS:
            return self._of_all.of(words)
        rows = pa.concat_tables(self.tables.rows(layouts.SMOOTHING, id) for id in words.tolist() or [-1])
        return Nearest(matrix_of(rows["neighbours"]), matrix_of(rows["weights"])), np.arange(len(words))

    @cached_property
    def _without_pairs(self) -> Models:
        rows = self.tables.read("smoothing", *set(layouts.SMOOTHING.schema.names) - {"id", "neighbours", "weights"})
        low, none = np.array(self.tables.record("smoothing").facts["low_counts"]), np.zeros(0, np.int64)
        return Models(
            Bigrams(none, none, none, *columns(rows, "total", "as_context")),
            Discounted(low, *columns(rows, "kinds", "discounted_total", "unseen")),
            rows["class_id"].to_numpy(),
            self._nearest,
            matrix_of(rows["similar"]),
            {name: rows[f"unseen_{name}"].to_numpy() for name in SUMMED},
        )

    def _with(self, bigrams: pa.Table) -> Models:
        first, second, counts = columns(bigrams, "first_id", "second_id", "count")
        models = self._without_pairs
        return replace(models, pairs=replace(models.pairs, first=first, second=second, counts=counts))

    @cached_property
    def models(self) -> Models:
        models = self._with(self.tables.read("bigrams"))
        if "cluster" in self.names:
            models.memberships = Memberships(*columns(self.tables.read("clusters"), "id", "cluster", "probability"))
        return models

    def _models_for(self, model: str, contexts: Array) -> Models:
        """For a few pairs, a model that backs off needs only the bigrams of their contexts."""
        if len(contexts) > FEW_PAIRS or model not in BACKING_OFF:
            return self.models
        near = self._without_pairs.similar[contexts].ravel().tolist() if model == "frequency" else []
        ids = sorted({*contexts.tolist(), *near}) or [-1]
        return self._with(pa.concat_tables(self.tables.rows(layouts.BIGRAMS, id) for id in ids))

    def ids(self, words: Sequence[str]) -> Array:
        """-1 for a word that is not in the vocabulary."""
        ids, spell = self.tables.ids, self.tables.spell
        id_of = cache(lambda word: ids[word] if word in ids else ids.get(spell(word), -1))
        return np.fromiter(map(id_of, words), np.int64, len(words))

    def estimate(self, words: Sequence[str], contexts: Sequence[str], model: str) -> pa.Table:
        if model not in self.names:
            hint = ": it needs clusters of words" if model in MODELS else nearest_hint(model, self.names)
            raise UsageError(f"this release has no model {model!r}{hint}")
        first, second = self.ids(words), self.ids(contexts)
        known = (first | second) >= 0
        first, second, places = first[known], second[known], pa.array(np.cumsum(known) - 1, mask=~known)
        models = self._models_for(model, second)
        probability = models.probability(model, first, second)
        found = {
            "count": models.pairs.count(first, second),
            "probability": probability,
            "expected": models.frequency(model, first, second, probability),
        }
        typed = {"word": pa.array(words, pa.string()), "context": pa.array(contexts, pa.string())}
        return pa.table(typed | {name: pa.array(values).take(places) for name, values in found.items()})
