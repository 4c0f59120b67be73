"""The tables of the `writing` stage."""

import msgspec

from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store import layouts

# Look-ups hold these tables whole, so each has a limit that no corpus moves.
MOST_WORDS = 100_000
MOST_PAIRS = 2_000_000


class PairFacts(msgspec.Struct):
    least_count: int  # A pair that the table lacks was seen less often than this.


class FrequentBigrams(BuiltTable[PairFacts]):
    layout = layouts.FREQUENT_BIGRAMS


class Collocations(BuiltTable[PairFacts]):
    layout = layouts.COLLOCATIONS
