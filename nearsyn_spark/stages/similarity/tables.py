"""The tables of the `similar` stage that have facts."""

from typing import Any

import msgspec

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store import layouts

Count = int | Array


class WeightTotalFacts(msgspec.Struct):
    longest: int  # the cap on a word's attributes, or else the most that a word has


class WeightTotals(BuiltTable[WeightTotalFacts]):
    """The sum of each attribute's weights. With it, a look-up can apply any measure to any two words."""

    layout = layouts.WEIGHT_TOTALS


class PassageFacts(msgspec.Struct):
    chance: float  # the passages that two lemmas would share by chance, if each were in one


class LemmaPassages(BuiltTable[PassageFacts]):
    """Each frequent word's lemma, and the numbers of the sampled passages that each lemma is in."""

    layout = layouts.PASSAGES


def measure_affinity(shared: Count, passages: Count, other_passages: Count, chance: float) -> Any:
    """affinity = (1 + the passages that two lemmas share) / (1 + those that they would share by chance)"""
    return (1 + shared) / (1 + chance * passages * other_passages)
