"""The `smooth` stage, from whose tables look-ups make every model."""

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import Array, columns, dictionary_column, positions_in
from nearsyn_spark.settings.sections import EstimateSettings
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.stages.clustering.tables import Classes
from nearsyn_spark.stages.counts.build.bigrams import read_bigrams
from nearsyn_spark.stages.counts.tables import Cooccurrence, Vocabulary
from nearsyn_spark.stages.estimation import fitting
from nearsyn_spark.stages.estimation.bigrams import FREQUENCY_NEIGHBOURS, Bigrams
from nearsyn_spark.stages.estimation.discounting import Discounted
from nearsyn_spark.stages.estimation.models import SUMMED, Models, Nearest
from nearsyn_spark.stages.estimation.tables import BigramCounts, BigramFacts, Smoothing, SmoothingFacts
from nearsyn_spark.stages.nodes import Built, Option, setting, switch, table
from nearsyn_spark.stages.similarity.build.neighbours import Search, find_neighbours
from nearsyn_spark.stages.similarity.build.weights import Weights
from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store import layouts
from nearsyn_spark.store.scratch import Scratch

NO_WORD = -1


@table(BigramCounts)
def bigrams(relation_pairs: Cooccurrence, relation: str = setting("estimate.relation")) -> Built:
    matrix, least_count = read_bigrams(relation_pairs, relation)
    by_second = matrix.tocsc().tocoo()
    rows = pa.table({"first_id": by_second.row, "second_id": by_second.col, "count": by_second.data})
    return Built(rows, BigramFacts(least_count))


@table(layouts.CANDIDATES)
def smoothing_neighbours(
    bigrams: BigramCounts,
    vocabulary: Vocabulary,
    scratch: Scratch | None,
    measure: str = setting("estimate.measure"),
    neighbours: int = setting("estimate.neighbours"),
) -> Flow[pa.Table]:
    """They are found by the thesaurus's search, over the counts of the following words."""

    def as_weights(rows: pa.Table) -> pa.Table:
        word, following, count = columns(rows, "first_id", "second_id", "count")
        relation = dictionary_column(np.zeros(len(rows), np.int32), ["next"])
        return pa.table({"word_id": word, "context_id": following, "relation": relation, "weight": count.astype(float)})

    weights = Weights(bigrams.scan().map(as_weights), bigrams.rows, ["next"], vocabulary.rows)
    return find_neighbours(weights, vocabulary.words, Search.exact(measure, neighbours), scratch)


@switch
def smoothing_classes(classes: Option, vocabulary: Vocabulary, count: int = setting("estimate.classes")) -> Option:
    return classes.given(item_count=vocabulary.rows, class_count=count)


@table(Smoothing)
def smoothing(
    bigrams: BigramCounts,
    smoothing_classes: Classes,
    smoothing_neighbours: BuiltTable,
    thesaurus: BuiltTable,
    vocabulary: Vocabulary,
    settings: EstimateSettings,
) -> Built:
    words = vocabulary.rows
    first, second, counts = columns(bigrams.read(), "first_id", "second_id", "count")
    pairs = Bigrams.of(first, second, counts, words)
    discounted = Discounted.of(pairs, bigrams.facts.least_count)
    class_ids = smoothing_classes.read()["class_id"].to_numpy()
    similar = _nearest_in_thesaurus(thesaurus, vocabulary)

    word, neighbour, rank, similarity = columns(smoothing_neighbours.read(), *layouts.CANDIDATES.schema.names)
    shape = words, settings.neighbours
    neighbours = fitting.padded(word, rank, neighbour, shape, NO_WORD)
    weights = fitting.neighbour_weights(fitting.padded(word, rank, similarity, shape, 0), settings)

    models = Models(pairs, discounted, class_ids, Nearest(neighbours, weights).of, similar, {})
    models.unseen_sums["frequency"] = fitting.unseen_lifts(pairs, similar)
    rows = {
        "id": np.arange(words),
        "total": pairs.totals,
        "as_context": pairs.context_probabilities,
        "kinds": discounted.kinds,
        "discounted_total": discounted.totals,
        "unseen": discounted.unseen,
        "class_id": class_ids,
        "neighbours": _list_column(neighbours),
        "weights": _list_column(weights),
        "similar": _list_column(similar),
        **{f"unseen_{model}": models.unseen_sum(model) for model in SUMMED},
    }
    return Built(pa.table(rows), SmoothingFacts(discounted.low.tolist()))


def _list_column(rows: Array) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(rows.ravel(), rows.shape[1])


def _nearest_in_thesaurus(thesaurus: BuiltTable, vocabulary: Vocabulary) -> Array:
    """The ids of each word's first neighbours, a row a word."""
    names = ["word", "neighbour", "rank"]
    tops = thesaurus.scan(*names).map(lambda rows: rows.filter(rows["rank"].to_numpy() <= FREQUENCY_NEIGHBOURS))
    nearest = tops.to_table(pa.schema(map(layouts.THESAURUS.schema.field, names)))
    word = positions_in(nearest["word"], vocabulary.words)
    neighbour = positions_in(nearest["neighbour"], vocabulary.words)
    shape = vocabulary.rows, FREQUENCY_NEIGHBOURS
    return fitting.padded(word, nearest["rank"].to_numpy(), neighbour, shape, NO_WORD)
