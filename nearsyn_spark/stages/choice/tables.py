"""The tables of the `train` stage."""

import msgspec

from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store import layouts


class SynsetFacts(msgspec.Struct):
    induced: bool  # The sets came from the thesaurus or the clusters, and not from the user.


class Synsets(BuiltTable[SynsetFacts]):
    layout = layouts.SYNSETS


class ClassifierFacts(msgspec.Struct):
    methods: list[str]


class Classifiers(BuiltTable[ClassifierFacts]):
    layout = layouts.CLASSIFIERS
