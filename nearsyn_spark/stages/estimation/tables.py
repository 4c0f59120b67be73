"""The tables of the `smooth` stage."""

import msgspec

from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store import layouts


class SmoothingFacts(msgspec.Struct):
    low_counts: list[float]  # what a count of 0, 1, 2 ... is discounted to


class Smoothing(BuiltTable[SmoothingFacts]):
    layout = layouts.SMOOTHING
