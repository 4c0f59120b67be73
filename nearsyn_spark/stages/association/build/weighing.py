"""From counts to weights, on Spark. Keywords are weighed by the same steps, with a document in a word's place."""

import logging
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from nearsyn_spark.errors import UsageError
from nearsyn_spark.numeric import exact_sums
from nearsyn_spark.numeric.arrays import (
    columns,
    dictionary_column,
    place_in_run,
    positions_in,
    split_by,
    strongest,
    whole_runs,
)
from nearsyn_spark.settings.sections import AssociationSettings, Context
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.spark.parcels import Partition
from nearsyn_spark.spark.sums import Amounts, Total
from nearsyn_spark.stages.association.contexts import Marginals, attribute_keys, attribute_relations, attribute_table
from nearsyn_spark.stages.association.measures import Weigh
from nearsyn_spark.stages.counts.build.counting import sum_by_key, unpacker
from nearsyn_spark.stages.counts.cells import BYTES_PER_COUNT, KeyCounts, KeyPacking
from nearsyn_spark.stages.counts.tables import Cooccurrence, Occurrences

log = logging.getLogger("nearsyn")


def from_both_words(pairs: Cooccurrence, context: Context) -> tuple[Flow[pa.Table], list[str]]:
    """Each pair as an attribute of each of its words, sorted by word; and the names of the attributes' relations."""
    pair_relations = pairs.facts.relations
    sides = [attribute_relations(context, relation) for relation in pair_relations]
    relations = sorted({name for both in sides for name in both})
    forward = np.array([relations.index(name) for name, _ in sides], np.int64)
    backward = np.array([relations.index(name) for _, name in sides], np.int64)
    packing = KeyPacking(pairs.facts.vocabulary_size, pairs.facts.vocabulary_size, len(relations))

    def both_ways(rows: pa.Table) -> Iterator[KeyCounts]:
        first, second, count = columns(rows, "first_id", "second_id", "count")
        relation = positions_in(rows["relation"], pair_relations)
        yield packing.keys(first, second, forward.take(relation)), count
        yield packing.keys(second, first, backward.take(relation)), count

    totals = sum_by_key([pairs.scan().flat_map(both_ways)], packing, 2 * pairs.rows)
    return totals.map(unpacker(packing, relations, "word_id", "context_id")), relations


def sum_attributes(contexts: Flow[pa.Table], relations: Sequence[str], context_ids: int) -> pa.Table:
    """The `attributes` table, from each attribute's Σ O, its number of words and its Σ O·ln O."""

    def amounts(rows: pa.Table) -> list[Amounts]:
        keys = attribute_keys(rows, relations)
        counts = rows["count"].to_numpy()
        is_repeated = counts > 1  # Most counts are 1, whose logarithm is 0.
        repeated = counts[is_repeated]
        repeated_keys = keys[is_repeated]
        parts = exact_sums.to_whole_and_fraction(repeated * np.log(repeated))
        return [Amounts(keys, counts), Amounts(keys, 1), *(Amounts(repeated_keys, part) for part in parts)]

    size = context_ids * len(relations)
    totals = Total(size, np.int64), Total(size, np.int64), Total(size, np.float64), Total(size, np.float64)
    counts, words, *parts = contexts.map(amounts).reduce(*totals)
    return attribute_table(counts, words, exact_sums.from_whole_and_fraction(*parts), relations)


def weigh(
    contexts: Flow[pa.Table], marginals: Marginals, measure: Weigh, settings: AssociationSettings
) -> Flow[pa.Table]:
    """`contexts` is sorted by word within each task, and no word is in two tasks."""
    shared_marginals = contexts.cluster.broadcast(marginals)

    def add_weights(rows: pa.Table) -> pa.Table:
        rows, cells = shared_marginals.value.cells(rows, settings.min_count)
        weights = np.asarray(measure(cells), float)
        if weights.shape != (len(rows),) or not np.isfinite(weights).all():
            raise UsageError("the association measure must give one finite weight for each pair")
        return rows.append_column("weight", pa.array(weights)).filter(weights != 0)

    def cap_attributes(rows: pa.Table) -> pa.Table:
        word, weight = columns(rows, "word_id", "weight")
        return rows.filter(strongest(word, weight, settings.max_attributes))

    weighted = contexts.pipe(lambda batches: whole_runs(batches, "word_id")).map(add_weights)
    if settings.max_words:
        log.info("associations: keeping only the %d strongest words of each attribute", settings.max_words)
        weighted = _cap_words(weighted, marginals, settings.max_words)
    if settings.max_attributes:
        log.info("associations: keeping only the %d strongest attributes of each word", settings.max_attributes)
        weighted = weighted.map(cap_attributes)
    return weighted


def weigh_groups(occurrences: Occurrences, words: int, measure: Weigh) -> Flow[pa.Table]:
    """Rows as of `associations`, with a document or category in the place of the word and words as its attributes."""

    def as_contexts(rows: pa.Table) -> pa.Table:
        renamed = rows.rename_columns(["word_id", "context_id", "count"])
        return renamed.append_column("relation", dictionary_column(np.zeros(len(rows), np.int32), ["group"]))

    contexts = occurrences.scan(keep_order=True).map(as_contexts)
    unsmoothed = AssociationSettings(shift=1, smoothing=1)
    marginals = Marginals(sum_attributes(contexts, ["group"], words), ["group"], unsmoothed)
    return weigh(contexts, marginals, measure, unsmoothed)


def _cap_words(weighted: Flow[pa.Table], marginals: Marginals, limit: int) -> Flow[pa.Table]:
    """Find each attribute's last word to keep, so that the rows themselves need not move."""
    cluster = weighted.cluster
    shared_marginals = cluster.broadcast(marginals)
    partitions = cluster.partitions(marginals.words.sum(), BYTES_PER_COUNT)

    def of_crowded_attributes(rows: pa.Table) -> Iterator[tuple[int, pa.Table]]:
        attribute = shared_marginals.value.places(rows)
        is_crowded = shared_marginals.value.words[attribute] > limit
        chosen = rows.select(["word_id", "weight"]).append_column("attribute", pa.array(attribute))
        return split_by(attribute[is_crowded] % partitions, chosen.filter(is_crowded))

    def last_kept(partition: Partition) -> pa.Table:
        order = [("attribute", "ascending"), ("weight", "descending"), ("word_id", "ascending")]
        rows = pa.concat_tables(partition.tables).sort_by(order)
        return rows.filter(place_in_run(rows["attribute"].to_numpy()) == limit - 1)

    least_weights = np.full(len(marginals.keys), -np.inf)
    last_words = np.zeros(len(marginals.keys), np.int32)
    for rows in weighted.flat_map(of_crowded_attributes).shuffle(partitions).map(last_kept).collect():
        attribute = rows["attribute"].to_numpy()
        least_weights[attribute] = rows["weight"].to_numpy()
        last_words[attribute] = rows["word_id"].to_numpy()
    cuts = cluster.broadcast((least_weights, last_words))

    def within_cap(rows: pa.Table) -> pa.Table:
        word, weight = columns(rows, "word_id", "weight")
        attribute = shared_marginals.value.places(rows)
        least_weight, last_word = (cut[attribute] for cut in cuts.value)
        return rows.filter((weight > least_weight) | ((weight == least_weight) & (word <= last_word)))

    return weighted.map(within_cap)
