"""The tables of the `cluster` stage."""

import msgspec

from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store import layouts


class ClassFacts(msgspec.Struct):
    tree: list[list[float]]  # the linkage matrix of the classes


class Classes(BuiltTable[ClassFacts]):
    """Brown's classes of the most frequent words."""

    layout = layouts.CLASSES


class ClusterFacts(msgspec.Struct):
    method: str
    items: str
    beta: float | None = None  # the last β of soft clustering


class Clusters(BuiltTable[ClusterFacts]):
    layout = layouts.CLUSTERS
