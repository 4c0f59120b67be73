"""The tables of the `smooth` stage, from which look-ups make every model."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import Array, columns, dictionary_column, positions_in
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.stages.clustering.tables import ClusterTables
from nearsyn_spark.stages.counts import bigrams
from nearsyn_spark.stages.estimation import fitting
from nearsyn_spark.stages.estimation.bigrams import FREQUENCY_NEIGHBOURS, Bigrams
from nearsyn_spark.stages.estimation.discounting import Discounted
from nearsyn_spark.stages.estimation.models import SUMMED, Models, Nearest
from nearsyn_spark.stages.similarity import stage as similarity
from nearsyn_spark.stages.similarity.tables import searched
from nearsyn_spark.store import layouts
from nearsyn_spark.store.tables import Table


def _lists(rows: Array) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(rows.ravel(), rows.shape[1])


class EstimateTables:
    def __init__(self, cluster: ClusterTables) -> None:
        self.cluster, self.similar, self.count, self.store = cluster, cluster.similar, cluster.count, cluster.store
        self.settings = self.count.settings.estimate

    def tables(self) -> list[Table]:
        return [self.bigrams, self.smoothing]

    @cached_property
    def bigrams(self) -> Table:
        def make() -> pa.Table:
            by_second = bigrams.matrix(self.count).tocsc().tocoo()
            return pa.table({"first_id": by_second.row, "second_id": by_second.col, "count": by_second.data})

        return self.store.table(layouts.BIGRAMS, bigrams.source(self.count), make)

    @cached_property
    def _neighbours(self) -> Table:
        """By the same search as the thesaurus, over the counts of the following words."""
        own, words = self.settings, self.count.words

        def as_weights(rows: pa.Table) -> pa.Table:
            word, context, count = columns(rows, "first_id", "second_id", "count")
            relation = dictionary_column(np.zeros(len(rows), np.int32), ["next"])
            return pa.table({"word_id": word, "context_id": context, "relation": relation, "weight": count * 1.0})

        def search(shallow: bool) -> Flow[pa.Table]:
            rows = self.store.scan(self.bigrams).map(as_weights)
            vectors = similarity.Vectors(rows, self.bigrams.rows, ["next"], len(words), 0, self.store.scratch)
            return similarity.exact_neighbours(vectors, words, own.measure, own.neighbours, shallow)

        return searched(self.store, layouts.CANDIDATES, [self.bigrams, own.measure, own.neighbours], search)

    def _similar(self) -> Array:
        rows = self.store.scan(self.similar.thesaurus, "word", "neighbour", "rank")
        found = rows.map(lambda own: own.filter(own["rank"].to_numpy() <= FREQUENCY_NEIGHBOURS)).collect()
        nearest = pa.concat_tables([layouts.THESAURUS.schema.empty_table().select([0, 1, 2]), *found])
        word, other = (positions_in(nearest[name], self.count.words) for name in ("word", "neighbour"))
        return fitting.padded(
            word, nearest["rank"].to_numpy(), other, (len(self.count.words), FREQUENCY_NEIGHBOURS), -1
        )

    @cached_property
    def smoothing(self) -> Table:
        own, size, cut = self.settings, len(self.count.words), self.count.plan.least_count
        classes = self.cluster.classes(own.classes, size)

        def make() -> Any:
            first, second, counts = columns(self.store.read(self.bigrams), "first_id", "second_id", "count")
            word, other, rank, score = columns(self.store.read(self._neighbours), *layouts.CANDIDATES.schema.names)
            pairs, shape, similar = Bigrams.of(first, second, counts, size), (size, own.neighbours), self._similar()
            labels = self.store.read(classes)["class_id"].to_numpy()
            neighbours = fitting.padded(word, rank, other, shape, -1)
            weights = fitting.neighbour_weights(fitting.padded(word, rank, score, shape, 0), own)
            discounted = Discounted.of(pairs, cut)
            models = Models(pairs, discounted, labels, Nearest(neighbours, weights).of, similar, {})
            models.unseen_sums["frequency"] = fitting.unseen_lifts(pairs, similar)
            rows = {
                "id": np.arange(size),
                "total": pairs.totals,
                "as_context": pairs.context_probabilities,
                "kinds": discounted.kinds,
                "discounted_total": discounted.totals,
                "unseen": discounted.unseen,
                "class_id": labels,
                "neighbours": _lists(neighbours),
                "weights": _lists(weights),
                "similar": _lists(similar),
            }
            sums = {f"unseen_{name}": models.unseen_sum(name) for name in SUMMED}
            return pa.table(rows | sums), {"low_counts": discounted.low.tolist()}

        return self.store.table(layouts.SMOOTHING, [self._neighbours, self.similar.thesaurus, classes, own, cut], make)
