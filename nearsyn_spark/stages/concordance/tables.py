"""The table that leads from a release to its text."""

import msgspec

from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store import layouts


class PieceFacts(msgspec.Struct):
    shards: list[str]  # Their fingerprints.
    has_trees: bool
    text_digest: int  # It shows an edit that changes no count, such as one to a rare word.


class Pieces(BuiltTable[PieceFacts]):
    layout = layouts.PIECES
