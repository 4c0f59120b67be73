"""Probabilities and expected counts of word pairs, from a release."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pyarrow as pa

from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.forks import cached_property
from nearsyn_spark.numeric.arrays import Array, columns, matrix_of
from nearsyn_spark.stages.clustering.tables import Clusters
from nearsyn_spark.stages.estimation.bigrams import Bigrams
from nearsyn_spark.stages.estimation.discounting import Discounted
from nearsyn_spark.stages.estimation.models import BACKING_OFF, MODELS, SUMMED, Memberships, Models, Nearest
from nearsyn_spark.stages.estimation.tables import Smoothing
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store import layouts
from nearsyn_spark.store.tables import Layout

FEW_PAIRS = 20  # For this many, reading their words' rows is quicker than reading whole tables.
UNKNOWN = -1


class Estimator:
    def __init__(self, tables: ReleaseTables) -> None:
        self.tables = tables

    @property
    def names(self) -> list[str]:
        """The models that this release can give."""
        has_word_clusters = "clusters" in self.tables.records and self.tables.facts(Clusters).items == "words"
        return [name for name in MODELS if name != "cluster" or has_word_clusters]

    @cached_property
    def models(self) -> Models:
        """The models with all the bigrams."""
        models = self._add_bigrams(self.tables.read("bigrams"))
        if "cluster" in self.names:
            models.memberships = Memberships(*columns(self.tables.read("clusters"), "id", "cluster", "probability"))
        return models

    def estimate(self, words: Sequence[str], contexts: Sequence[str], model: str) -> pa.Table:
        """Return a row for each pair. Its numbers are null if either word is not in the vocabulary."""
        if model not in self.names:
            hint = ": it needs clusters of words" if model in MODELS else nearest_hint(model, self.names)
            raise UsageError(f"this release has no model {model!r}{hint}")
        word_ids = self._find_ids(words)
        context_ids = self._find_ids(contexts)
        is_known = (word_ids != UNKNOWN) & (context_ids != UNKNOWN)
        first = word_ids[is_known]
        second = context_ids[is_known]
        models = self._load_models(model, second)
        probabilities = models.probability(model, first, second)
        place_among_known = pa.array(np.cumsum(is_known) - 1, mask=~is_known)
        return pa.table(
            {
                "word": pa.array(words, pa.string()),
                "context": pa.array(contexts, pa.string()),
                "count": pa.array(models.pairs.count(first, second)).take(place_among_known),
                "probability": pa.array(probabilities).take(place_among_known),
                "expected": pa.array(models.frequency(model, first, second, probabilities)).take(place_among_known),
            }
        )

    def _find_ids(self, words: Sequence[str]) -> Array:
        ids = self.tables.ids

        @cache
        def find_id(word: str) -> int:
            return ids[word] if word in ids else ids.get(self.tables.spell(word), UNKNOWN)

        return np.fromiter(map(find_id, words), np.int64, len(words))

    def _load_models(self, model: str, contexts: Array) -> Models:
        """For a few pairs, a model that backs off needs only the bigrams of their contexts."""
        if len(contexts) > FEW_PAIRS or model not in BACKING_OFF:
            return self.models
        needed = set(contexts.tolist())
        if model == "frequency":
            needed.update(self._models_without_bigrams.similar[contexts].ravel().tolist())
        return self._add_bigrams(self._read_rows(layouts.BIGRAMS, sorted(needed)))

    def _read_rows(self, layout: Layout, ids: list[int]) -> pa.Table:
        if not ids:
            return layout.schema.empty_table()
        return pa.concat_tables(self.tables.rows(layout, word_id) for word_id in ids)

    def _add_bigrams(self, bigrams: pa.Table) -> Models:
        first, second, counts = columns(bigrams, "first_id", "second_id", "count")
        models = self._models_without_bigrams
        return replace(models, pairs=replace(models.pairs, first=first, second=second, counts=counts))

    @cached_property
    def _models_without_bigrams(self) -> Models:
        small_columns = set(layouts.SMOOTHING.schema.names) - {"id", "neighbours", "weights"}
        rows = self.tables.read("smoothing", *small_columns)
        low_counts = np.array(self.tables.facts(Smoothing).low_counts)
        no_pairs = np.zeros(0, np.int64)
        return Models(
            pairs=Bigrams(no_pairs, no_pairs, no_pairs, *columns(rows, "total", "as_context")),
            discounted=Discounted(low_counts, *columns(rows, "kinds", "discounted_total", "unseen")),
            classes=rows["class_id"].to_numpy(),
            nearest=self._find_nearest,
            similar=matrix_of(rows["similar"]),
            unseen_sums={name: rows[f"unseen_{name}"].to_numpy() for name in SUMMED},
        )

    def _find_nearest(self, words: Array) -> tuple[Nearest, Array]:
        """The neighbours of all words are too many to read for a few pairs."""
        if len(words) > FEW_PAIRS:
            return self._nearest_of_all.of(words)
        return _to_nearest(self._read_rows(layouts.SMOOTHING, words.tolist())), np.arange(len(words))

    @cached_property
    def _nearest_of_all(self) -> Nearest:
        return _to_nearest(self.tables.read("smoothing", "neighbours", "weights"))


def _to_nearest(rows: pa.Table) -> Nearest:
    return Nearest(matrix_of(rows["neighbours"]), matrix_of(rows["weights"]))
