"""The `associate` stage: each word's attributes, their totals, and their weights."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from nearsyn_spark.errors import UsageError
from nearsyn_spark.numeric.arrays import Array, columns, place_in_run, positions_in, split_by, strongest, whole_runs
from nearsyn_spark.settings.sections import AssociationSettings, Context
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.stages.association.contexts import Marginals, attribute_relations, attribute_sums, attribute_table
from nearsyn_spark.stages.association.measures import Cells
from nearsyn_spark.stages.counts import stage as counts
from nearsyn_spark.stages.counts.cells import BYTES_PER_COUNT, KeyPacking

log = logging.getLogger("nearsyn")


def contexts(
    cooccurrence: Flow[pa.Table], rows: int, words: int, relations: Sequence[str], context: Context
) -> tuple[Flow[pa.Table], list[str]]:
    """Each pair seen from both of its words, sorted by word; and the names of the attributes' relations."""
    seen_as = [attribute_relations(context, relation) for relation in relations]
    names = sorted({name for pair in seen_as for name in pair})
    forward, backward = (np.array([names.index(pair[side]) for pair in seen_as], np.int64) for side in (0, 1))
    packing = KeyPacking(words, words, len(names))

    def both_ways(pairs: pa.Table) -> Iterator[tuple[Array, Array]]:
        first, second, count = columns(pairs, "first_id", "second_id", "count")
        relation = positions_in(pairs["relation"], relations)
        yield packing.keys(first, second, forward.take(relation)), count
        yield packing.keys(second, first, backward.take(relation)), count

    cells = counts.add_up([cooccurrence.flat_map(both_ways)], packing, 2 * rows)
    return cells.map(counts.as_table(packing, names, "word_id", "context_id")), names


def attributes(cells: Flow[pa.Table], relations: Sequence[str], context_ids: int) -> pa.Table:
    sums = cells.pipe(lambda batches: [attribute_sums(batches, relations, context_ids)]).collect()
    return attribute_table(sums, relations)


def associations(
    cells: Flow[pa.Table], marginals: Marginals, measure: Callable[[Cells], Array], settings: AssociationSettings
) -> Flow[pa.Table]:
    """`cells` is sorted by word within each task, and no word is in two tasks."""
    shared = cells.cluster.broadcast(marginals)

    def weigh(rows: pa.Table) -> pa.Table:
        rows, contingency = shared.value.cells(rows, settings.min_count)
        weights = np.asarray(measure(contingency), float)
        if weights.shape != (len(rows),) or not np.isfinite(weights).all():
            raise UsageError(f"association.measure={settings.measure} must give one finite weight for each pair")
        return rows.append_column("weight", pa.array(weights)).filter(weights != 0)

    weighted = cells.pipe(lambda batches: whole_runs(batches, "word_id")).map(weigh)
    if settings.max_words:
        log.info("associations: keeping only the %d strongest words of each attribute", settings.max_words)
        weighted = _cap_words(weighted, marginals, settings.max_words)
    if settings.max_attributes:
        log.info("associations: keeping only the %d strongest attributes of each word", settings.max_attributes)
        limit = settings.max_attributes
        weighted = weighted.map(
            lambda rows: rows.filter(strongest(rows["word_id"].to_numpy(), rows["weight"].to_numpy(), limit))
        )
    return weighted


def _cap_words(weighted: Flow[pa.Table], marginals: Marginals, limit: int) -> Flow[pa.Table]:
    """Find each attribute's last word to keep, so that the rows themselves need not move."""
    cluster = weighted.cluster
    shared, partitions = cluster.broadcast(marginals), cluster.partitions(marginals.words.sum(), BYTES_PER_COUNT)

    def crowded(rows: pa.Table) -> Iterator[tuple[int, pa.Table]]:
        place = shared.value.places(rows)
        keep = shared.value.words[place] > limit
        chosen = rows.select(["word_id", "weight"]).append_column("place", pa.array(place)).filter(keep)
        return split_by(place[keep] % partitions, chosen)

    def last_kept(parcels: Iterable[pa.Table]) -> Iterator[pa.Table]:
        if tables := list(parcels):
            order = [("place", "ascending"), ("weight", "descending"), ("word_id", "ascending")]
            rows = pa.concat_tables(tables).sort_by(order)
            yield rows.filter(place_in_run(rows["place"].to_numpy()) == limit - 1)

    least, last_word = np.full(len(marginals.keys), -np.inf), np.zeros(len(marginals.keys), np.int32)
    for rows in weighted.flat_map(crowded).shuffle(partitions).pipe(last_kept).collect():
        place = rows["place"].to_numpy()
        least[place], last_word[place] = columns(rows, "weight", "word_id")
    cuts = cluster.broadcast((least, last_word))

    def within_cap(rows: pa.Table) -> pa.Table:
        (word, weight), place = columns(rows, "word_id", "weight"), shared.value.places(rows)
        least, last_word = (cut[place] for cut in cuts.value)
        return rows.filter((weight > least) | ((weight == least) & (word <= last_word)))

    return weighted.map(within_cap)
