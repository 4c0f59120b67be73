"""The matrix that is searched: a row a word and a column an attribute, spread over Spark."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from nearsyn_spark.errors import UsageError
from nearsyn_spark.numeric import exact_sums
from nearsyn_spark.numeric.arrays import columns
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.spark.sums import Amounts, Total
from nearsyn_spark.stages.association.contexts import attribute_keys
from nearsyn_spark.stages.association.tables import Associations
from nearsyn_spark.stages.similarity.measures import TableTotals

MOST_ATTRIBUTES = 100_000_000  # Weighing and the vectors hold arrays with a cell for each.


def check_attributes(count: int) -> None:
    if count >= MOST_ATTRIBUTES:
        raise UsageError(
            f"contexts × relations is {count:,}, past {MOST_ATTRIBUTES:,}: lower counts.vocabulary or counts.window"
        )


@dataclass(frozen=True)
class Weights:
    """Rows of `word_id`, `context_id`, `relation` and `weight`, and what is known of them without reading them."""

    rows: Flow[pa.Table]
    size: int
    relations: Sequence[str]
    context_ids: int
    attribute_cap: int = 0

    @staticmethod
    def of(associations: Associations, keep_order: bool = False) -> "Weights":
        rows = associations.scan("word_id", "context_id", "relation", "weight", keep_order=keep_order)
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
        """Return rows of `word`, `attribute` and `weight`. Unless `signed`, only the positive weights."""
        check_attributes(self.attributes)
        relations = self.relations

        def as_entries(rows: pa.Table) -> pa.Table:
            attributes = attribute_keys(rows, relations).astype(np.int32)
            weights = rows["weight"].to_numpy()
            entries = pa.table({"word": rows["word_id"], "attribute": attributes, "weight": weights})
            is_usable = weights != 0 if signed else weights > 0
            return entries if is_usable.all() else entries.filter(is_usable)

        return self.rows.map(as_entries)

    def table_totals(self, words: int, signed: bool) -> TableTotals:
        """Add up each attribute's weights, the same however the rows are split, and find the longest row."""
        entries = self.entries(signed)

        def find_greatest(batches: Iterable[pa.Table]) -> list[float]:
            return [max((np.abs(rows["weight"].to_numpy()).max(initial=0) for rows in batches), default=0.0)]

        greatest = max(entries.pipe(find_greatest).collect(), default=0.0)

        def amounts(rows: pa.Table) -> list[Amounts]:
            word, attribute, weight = columns(rows, "word", "attribute", "weight")
            return [Amounts(word, 1), *(Amounts(attribute, digit) for digit in exact_sums.to_digits(weight, greatest))]

        of_digits = [Total(self.attributes, np.int64) for _ in range(exact_sums.DIGITS)]
        lengths, *digit_sums = entries.map(amounts).reduce(Total(words, np.int64), *of_digits)
        return TableTotals(
            exact_sums.from_digits(digit_sums, greatest), self.attribute_cap or int(lengths.max(initial=1))
        )
