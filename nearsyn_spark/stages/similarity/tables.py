"""The tables of the `similar` stage that have facts."""

import msgspec

from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store import layouts


class WeightTotalFacts(msgspec.Struct):
    longest: int  # the cap on a word's attributes, or else the most that a word has


class WeightTotals(BuiltTable[WeightTotalFacts]):
    """The sum of each attribute's weights. With it, a look-up can apply any measure to any two words."""

    layout = layouts.WEIGHT_TOTALS
