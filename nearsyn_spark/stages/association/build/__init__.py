"""The `associate` stage: each word's attributes, their totals, and their weights."""

import msgspec
import pyarrow as pa

from nearsyn_spark.numeric import plugins
from nearsyn_spark.numeric.plugins import Plugin
from nearsyn_spark.settings.sections import AssociationSettings, Context
from nearsyn_spark.stages.association.build import weighing
from nearsyn_spark.stages.association.contexts import Marginals
from nearsyn_spark.stages.association.measures import MEASURES, Weigh
from nearsyn_spark.stages.association.tables import AssociationFacts, Associations, ContextFacts, Contexts
from nearsyn_spark.stages.counts.build.groups import DocumentGroups, count_in_groups
from nearsyn_spark.stages.counts.build.supply import StoredSupply
from nearsyn_spark.stages.counts.tables import Cooccurrence, Vocabulary
from nearsyn_spark.stages.nodes import Built, Option, argument, setting, switch, table, value
from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store import layouts


@argument
def association_measure(
    given_association_measure: Weigh | None, name: str = setting("association.measure")
) -> Plugin[Weigh]:
    return plugins.resolve("association.measure", name, MEASURES, given_association_measure)


@table(Contexts)
def word_contexts(cooccurrence: Cooccurrence, context: Context) -> Built:
    rows, relations = weighing.from_both_words(cooccurrence, context)
    return Built(rows, ContextFacts(relations, cooccurrence.facts.vocabulary_size, context))


@table(Contexts)
def document_contexts(
    supply: StoredSupply, vocabulary: Vocabulary, phrase_list: list[str], document_groups: DocumentGroups
) -> Built:
    occurrences = count_in_groups(supply, vocabulary, phrase_list, document_groups, group_first=False)
    rows = occurrences.map(lambda batch: batch.rename_columns({"group_id": "context_id"}))
    return Built(rows, ContextFacts(["document"], len(document_groups), "document"))


@switch
def contexts(context: Context, word_contexts: Option, document_contexts: Option) -> Option:
    return document_contexts if context == "document" else word_contexts


@switch
def context_documents(context: Context, documents: Option) -> Option | None:
    return documents if context == "document" else None


@table(layouts.ATTRIBUTES)
def attributes(contexts: Contexts) -> pa.Table:
    rows = contexts.scan("context_id", "relation", "count")
    return weighing.sum_attributes(rows, contexts.facts.relations, contexts.facts.context_ids)


@value
def weighting(settings: AssociationSettings, association_measure: Plugin[Weigh]) -> AssociationSettings:
    """The settings that bear on the weights. A user's measure is named by its code, and not by its path."""
    return msgspec.structs.replace(settings, context=None, measure=association_measure.name)


@table(Associations)
def associations(
    contexts: Contexts, attributes: BuiltTable, association_measure: Plugin[Weigh], weighting: AssociationSettings
) -> Built:
    relations = contexts.facts.relations
    marginals = Marginals(attributes.read(), relations, weighting)
    rows = weighing.weigh(contexts.scan(keep_order=True), marginals, association_measure.value, weighting)
    return Built(rows, AssociationFacts(relations, contexts.facts.context_ids, weighting.max_attributes))
