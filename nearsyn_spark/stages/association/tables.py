"""The tables of the `associate` stage."""

from functools import cached_property
from typing import Any

import msgspec
import pyarrow as pa

from nearsyn_spark.numeric import plugins
from nearsyn_spark.stages.association import stage
from nearsyn_spark.stages.association.contexts import Marginals
from nearsyn_spark.stages.association.measures import MEASURES, Weigh
from nearsyn_spark.stages.counts.groups import Groups
from nearsyn_spark.stages.counts.tables import CountTables
from nearsyn_spark.store import layouts
from nearsyn_spark.store.tables import Table


class AssociationTables:
    def __init__(self, count: CountTables, own_measure: Weigh | None) -> None:
        self.count, self.store, self.settings = count, count.store, count.settings.association
        self.groups = Groups(count)
        self.measure = plugins.resolve("association.measure", self.settings.measure, MEASURES, own_measure)

    def tables(self) -> list[Table]:
        documents = [self.groups.documents] if self.count.context == "document" else []
        return [*documents, self.contexts, self.attributes, self.associations]

    def _document_contexts(self) -> Table:
        def make() -> Any:
            rows = self.groups.counted("document", by_group=False)
            facts = {"relations": ["document"], "context_ids": self.groups.size("document"), "context": "document"}
            return rows.map(lambda own: own.rename_columns({"group_id": "context_id"})), facts

        return self.store.table(layouts.CONTEXTS, [self.count.vocabulary, "document", self.groups.by_file], make)

    @cached_property
    def contexts(self) -> Table:
        if (context := self.count.context) == "document":
            return self._document_contexts()
        pairs, words = self.count.cooccurrence, self.count.vocabulary.rows

        def make() -> Any:
            rows, names = stage.contexts(self.store.scan(pairs), pairs.rows, words, pairs.facts["relations"], context)
            return rows, {"relations": names, "context_ids": words, "context": context}

        return self.store.table(layouts.CONTEXTS, [pairs, context], make)

    @cached_property
    def attributes(self) -> Table:
        def make() -> pa.Table:
            cells = self.store.scan(self.contexts, "context_id", "relation", "count")
            return stage.attributes(cells, self.contexts.facts["relations"], self.contexts.facts["context_ids"])

        return self.store.table(layouts.ATTRIBUTES, [self.contexts], make)

    @cached_property
    def associations(self) -> Table:
        def make() -> Any:
            marginals = Marginals(self.store.read(self.attributes), self.contexts.facts["relations"], self.settings)
            cells = self.store.scan(self.contexts, keep_order=True)
            return stage.associations(cells, marginals, self.measure.value, self.settings)

        content = msgspec.structs.replace(self.settings, context=None, measure=self.measure.name)
        return self.store.table(layouts.ASSOCIATIONS, [self.contexts, content], make)
