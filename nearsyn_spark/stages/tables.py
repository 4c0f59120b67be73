"""A finished table, as the functions that build later ones see it. Each stage's tables.py adds kinds of table."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, TypeVar, get_args

import msgspec
import pyarrow as pa

from nearsyn_spark.forks import cached_property
from nearsyn_spark.store.tables import Layout

if TYPE_CHECKING:
    from nearsyn_spark.spark.flow import Flow

Facts = TypeVar("Facts", bound=msgspec.Struct)


class NoFacts(msgspec.Struct, frozen=True):
    pass


class RowSource(Protocol):
    """Where a table's rows are: in a store, or in a DataFrame."""

    @property
    def fingerprint(self) -> str: ...

    @property
    def facts(self) -> dict[str, Any]: ...

    @property
    def rows(self) -> int: ...

    def read(self, *columns: str) -> pa.Table: ...

    def scan(self, *columns: str, keep_order: bool = False) -> "Flow[pa.Table]": ...

    def reader(self) -> Callable[[], Iterable[pa.Table]]: ...


class BuiltTable(Generic[Facts]):
    """A subclass names its layout, and the type of the facts that are recorded beside its rows."""

    layout: ClassVar[Layout]

    def __init__(self, source: RowSource) -> None:
        self.source = source

    @classmethod
    def decode_facts(cls, recorded: dict[str, Any]) -> Facts:
        [facts_type] = get_args(cls.__orig_bases__[0])  # type: ignore[attr-defined]
        return msgspec.convert(recorded, facts_type)

    @cached_property
    def facts(self) -> Facts:
        return self.decode_facts(self.source.facts)

    @property
    def fingerprint(self) -> str:
        return self.source.fingerprint

    @property
    def rows(self) -> int:
        return self.source.rows

    def read(self, *columns: str) -> pa.Table:
        """Bring the whole table to the driver. This is for tables that are no larger than the vocabulary."""
        return self.source.read(*columns)

    def scan(self, *columns: str, keep_order: bool = False) -> "Flow[pa.Table]":
        """Have the workers read the rows. With `keep_order`, they stay sorted, and no key is split between tasks."""
        return self.source.scan(*columns, keep_order=keep_order)

    def reader(self) -> Callable[[], Iterable[pa.Table]]:
        """A function with which any worker can stream the whole table."""
        return self.source.reader()
