"""Probabilities and expected counts of word pairs, from a release."""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np
import pyarrow as pa

from nearsyn_spark.arrays import Array, columns, matrix_of
from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.estimation.bigrams import Bigrams
from nearsyn_spark.estimation.models import MODELS, Memberships, Models, Nearest
from nearsyn_spark.lookup.tables import Tables
from nearsyn_spark.store import layouts

SUMMED = "katz", "similarity", "frequency"
FEW_PAIRS = 20


class Estimator:
    def __init__(self, tables: Tables) -> None:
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
    def models(self) -> Models:
        tables = self.tables
        rows = tables.read("smoothing", "class_id", "similar", *(f"unseen_{name}" for name in SUMMED))
        first, second, counts = columns(tables.read("bigrams"), "first_id", "second_id", "count")
        sums = {name: rows[f"unseen_{name}"].to_numpy() for name in SUMMED}
        pairs, cut = Bigrams(first, second, counts, len(rows)), tables.record("smoothing").facts["cut"]
        models = Models(pairs, cut, rows["class_id"].to_numpy(), self._nearest, matrix_of(rows["similar"]), sums)
        if "cluster" in self.names:
            models.memberships = Memberships(*columns(tables.read("clusters"), "id", "cluster", "probability"))
        return models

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
        probability = self.models.probability(model, first, second)
        found = {
            "count": self.models.pairs.count(first, second),
            "probability": probability,
            "expected": self.models.frequency(model, first, second, probability),
        }
        typed = {"word": pa.array(words, pa.string()), "context": pa.array(contexts, pa.string())}
        return pa.table(typed | {name: pa.array(values).take(places) for name, values in found.items()})
