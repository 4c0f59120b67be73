"""Where a resolver keeps tables: in a store for the jobs, and nowhere for the DataFrame functions."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
import pyarrow as pa
from pyspark.sql import DataFrame

from nearsyn_spark.pipeline.resolver import Recipe
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.stages.nodes import Built, Rows
from nearsyn_spark.store.tables import Table


@dataclass
class StoredRows:
    store: Store
    record: Table

    @property
    def fingerprint(self) -> str:
        return self.record.fingerprint

    @property
    def facts(self) -> dict[str, Any]:
        return self.record.facts

    @property
    def rows(self) -> int:
        return self.record.rows

    def read(self, *columns: str) -> pa.Table:
        return self.store.read(self.record, *columns)

    def scan(self, *columns: str, keep_order: bool = False) -> Flow[pa.Table]:
        return self.store.scan(self.record, *columns, keep_order=keep_order)

    def reader(self) -> Callable[[], Iterable[pa.Table]]:
        return self.store.reader(self.record)


@dataclass
class InStore:
    """A table is built only if the store lacks it."""

    store: Store

    def obtain(self, recipe: Recipe, make: Callable[[], Built]) -> StoredRows:
        def rows_and_facts() -> tuple[Rows, dict[str, Any]]:
            built = make()
            return built.rows, msgspec.to_builtins(built.facts)

        record = self.store.find(recipe.layout.name, recipe.fingerprint)
        if record is None:
            record = self.store.write_table(recipe.layout, recipe.fingerprint, recipe.inputs, rows_and_facts)
        return StoredRows(self.store, self.store.use(record))


@dataclass
class UnstoredRows:
    """Rows that Spark works out again each time that they are read."""

    cluster: Cluster
    content: Rows | DataFrame
    schema: pa.Schema
    facts: dict[str, Any]
    fingerprint: str = ""

    @cached_property
    def rows(self) -> int:
        if isinstance(self.content, Flow):
            return sum(self.content.pipe(lambda tables: [sum(map(len, tables))]).collect())
        return len(self.content) if isinstance(self.content, pa.Table) else self.content.count()

    def read(self, *columns: str) -> pa.Table:
        schema = self._schema_of(columns)
        if isinstance(self.content, pa.Table):
            return self.content.select(schema.names).cast(schema)
        return self.scan(*columns).to_table(schema)

    def scan(self, *columns: str, keep_order: bool = False) -> Flow[pa.Table]:
        """A flow is always in the order in which it was built."""
        schema = self._schema_of(columns)
        if isinstance(self.content, Flow):
            return self.content.map(lambda rows: rows.select(schema.names))
        if isinstance(self.content, pa.Table):
            return Flow.of_tasks(self.cluster, [[self.read(*columns)]])
        return Flow.of_dataframe(self.cluster, self.content.select(*schema.names)).map(lambda rows: rows.cast(schema))

    def reader(self) -> Callable[[], Iterable[pa.Table]]:
        rows = self.cluster.broadcast(self.read())
        return lambda: [rows.value]

    def to_dataframe(self) -> DataFrame:
        return self.scan().to_dataframe(self.schema)

    def _schema_of(self, columns: tuple[str, ...]) -> pa.Schema:
        return pa.schema([self.schema.field(name) for name in columns or self.schema.names])


@dataclass
class Unstored:
    cluster: Cluster

    def obtain(self, recipe: Recipe, make: Callable[[], Built]) -> UnstoredRows:
        built = make()
        facts = msgspec.to_builtins(built.facts)
        return UnstoredRows(self.cluster, built.rows, recipe.layout.schema, facts, recipe.fingerprint)
