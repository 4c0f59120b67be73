"""The matrix that is searched: a row a word and a column an attribute, spread over Spark."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from nearsyn_spark.errors import UsageError
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.stages.association.contexts import attribute_keys
from nearsyn_spark.stages.association.tables import Associations

MOST_ATTRIBUTES = 100_000_000


@dataclass(frozen=True)
class Weights:
    """Rows of `word_id`, `context_id`, `relation` and `weight`, and what is known of them without reading them."""

    rows: Flow[pa.Table]
    size: int
    relations: Sequence[str]
    context_ids: int
    attribute_cap: int = 0

    @staticmethod
    def of(associations: Associations) -> "Weights":
        rows = associations.scan("word_id", "context_id", "relation", "weight")
        facts = associations.facts
        return Weights(rows, associations.rows, facts.relations, facts.context_ids, facts.attribute_cap)

    @property
    def attributes(self) -> int:
        return self.context_ids * len(self.relations)

    def without_contexts(self, ids: Sequence[int]) -> "Weights":
        if not ids:
            return self
        is_kept = np.isin(np.arange(self.context_ids), ids, invert=True)
        return replace(self, rows=self.rows.map(lambda rows: rows.filter(is_kept.take(rows["context_id"].to_numpy()))))

    def entries(self, signed: bool = True) -> Flow[pa.Table]:
        """Rows of `word`, `attribute` and `weight`. Unless `signed`, only the positive weights."""
        if self.attributes >= MOST_ATTRIBUTES:
            raise UsageError(
                f"words × relations is {self.attributes:,}, past {MOST_ATTRIBUTES:,}: lower counts.vocabulary"
            )
        relations = self.relations

        def as_entries(rows: pa.Table) -> pa.Table:
            attributes = attribute_keys(rows, relations).astype(np.int32)
            weights = rows["weight"].to_numpy()
            entries = pa.table({"word": rows["word_id"], "attribute": attributes, "weight": weights})
            is_usable = weights != 0 if signed else weights > 0
            return entries if is_usable.all() else entries.filter(is_usable)

        return self.rows.map(as_entries)
