"""The tables of the `smooth` stage."""

import msgspec

from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store import layouts


class BigramFacts(msgspec.Struct):
    least_count: int = 1  # Rarer pairs were left out, by the corpus or for want of memory.


class BigramCounts(BuiltTable[BigramFacts]):
    layout = layouts.BIGRAMS


class SmoothingFacts(msgspec.Struct):
    low_counts: list[float]  # what a count of 0, 1, 2 ... is discounted to


class Smoothing(BuiltTable[SmoothingFacts]):
    layout = layouts.SMOOTHING
