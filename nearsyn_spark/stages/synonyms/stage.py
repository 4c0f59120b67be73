"""Gathering the evidence on near pairs. Only what concerns them comes to the driver."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import Array, columns, positions_in
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.stages.synonyms.features import DEPTH, MOST_WORDS, Pairs
from nearsyn_spark.store import layouts


def nearest(candidates: Flow[pa.Table]) -> pa.Table:
    def wanted(rows: pa.Table) -> pa.Table:
        word, rank, similarity = columns(rows, "word_id", "rank", "similarity")
        return rows.filter((word < MOST_WORDS) & (rank <= DEPTH) & (similarity > 0))

    return pa.concat_tables([layouts.CANDIDATES.schema.empty_table(), *candidates.map(wanted).collect()])


def counts_together(rows: Flow[pa.Table], pairs: Pairs, groups: Mapping[str, Sequence[str]]) -> Array:
    """For each group of relations, each pair's count in either order."""
    shared = rows.cluster.broadcast(
        np.append(pairs.first.astype(np.int64) << 32 | pairs.second, np.iinfo(np.int64).max)
    )

    def found(batch: pa.Table) -> list[tuple[Array, Array]]:
        first, second, count = columns(batch, "first_id", "second_id", "count")
        keys = np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)
        places = np.searchsorted(shared.value, keys)
        hits = np.flatnonzero(shared.value[places] == keys)
        in_groups = (hits[positions_in(batch["relation"].take(hits), group) >= 0] for group in groups.values())
        return [(places[own], count[own]) for own in in_groups]

    sums = np.zeros((len(groups), len(pairs.first)), np.int64)
    for batch in rows.map(found).collect():
        for total, (places, counts) in zip(sums, batch, strict=True):
            np.add.at(total, places, counts)
    return sums
