"""Passes over the corpus for the members of sets: their counts, their examples and their features."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import rebatch
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.spark.sums import Amounts, Total
from nearsyn_spark.stages.choice.training.examples import Members
from nearsyn_spark.stages.counts.build.supply import Segments

# With all of WordNet most tokens are members, and each takes several 64-bit numbers.
TOKENS_PER_SLICE = 3_000_000
FEATURES_PER_BATCH = 2_000_000


def _sliced(segments: Segments) -> Segments:
    return segments.flat_map(lambda item: ((part, item[1]) for part in item[0].slices(TOKENS_PER_SLICE)))


def count_spellings(segments: Segments, spellings: Sequence[str]) -> dict[str, int]:
    members = segments.cluster.broadcast(Members(spellings))
    counts = _sliced(segments).map(lambda item: members.value.counts(*item))
    amounts = counts.map(lambda by_spelling: [Amounts(np.arange(len(by_spelling)), by_spelling)])
    [totals] = amounts.reduce(Total(len(spellings), np.int64))
    return dict(zip(spellings, totals.tolist(), strict=True))


def sample_examples(segments: Segments, rates: Mapping[str, float], vocabulary: pa.Array, seed: int) -> Flow[pa.Table]:
    """`rates` gives the fraction that is wanted of each word's occurrences."""
    broadcast = segments.cluster.broadcast
    members = broadcast(Members(list(rates)))
    words = broadcast(vocabulary)
    fractions = broadcast(np.array(list(rates.values())))
    return _sliced(segments).flat_map(lambda item: members.value.examples(item[0], words.value, fractions.value, seed))


def count_features(segments: Segments, spellings: Sequence[str], vocabulary: pa.Array) -> Flow[pa.Table]:
    """Sums are taken within a task only, so a word and feature may have several rows."""
    members = segments.cluster.broadcast(Members(spellings))
    words = segments.cluster.broadcast(vocabulary)

    def add_up(rows: pa.Table) -> pa.Table:
        sums = rows.group_by(["member", "feature"], use_threads=False).aggregate([("count", "sum")]).sort_by("member")
        word = members.value.words.take(sums["member"])
        return pa.table({"word": word, "feature": sums["feature"], "count": sums["count_sum"]})

    features = _sliced(segments).flat_map(lambda item: members.value.features(*item, words.value))
    return features.pipe(lambda batches: rebatch(batches, FEATURES_PER_BATCH)).map(add_up)
