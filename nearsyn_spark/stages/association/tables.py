"""The tables of the `associate` stage."""

import msgspec

from nearsyn_spark.settings.sections import Context
from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store import layouts


class ContextFacts(msgspec.Struct):
    """An attribute is a context with a relation. The contexts are words, or else documents."""

    relations: list[str]
    context_ids: int
    context: Context


class Contexts(BuiltTable[ContextFacts]):
    layout = layouts.CONTEXTS


class AssociationFacts(msgspec.Struct):
    relations: list[str]
    context_ids: int
    attribute_cap: int = 0  # the most attributes that a word was allowed, or 0 for no limit


class Associations(BuiltTable[AssociationFacts]):
    layout = layouts.ASSOCIATIONS
