"""How a stage declares its part of the graph: one function a node, whose parameters are its inputs.

    @table(Attributes)
    def attributes(contexts: Contexts) -> pa.Table: ...

A parameter is given the node of the same name; or the section of settings that is its type; or the one setting
that its default names, as in `dimensions: int = setting("vectors.dimensions")`. A table's fingerprint is made of
exactly these and of the code that its module imports, so it cannot go stale. pipeline/resolver.py does the work.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple, TypeAlias

import msgspec
import pyarrow as pa

from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.stages.tables import BuiltTable, NoFacts
from nearsyn_spark.store.tables import Layout

Function = Callable[..., Any]
Rows: TypeAlias = Flow[pa.Table] | pa.Table


class Built(NamedTuple):
    """A table's function gives this if it has facts to record beside its rows."""

    rows: Rows
    facts: msgspec.Struct = NoFacts()


class Kind(Enum):
    TABLE = auto()
    VALUE = auto()
    ARGUMENT = auto()
    CHECK = auto()
    DERIVED = auto()
    SWITCH = auto()


@dataclass(frozen=True)
class Node:
    kind: Kind
    function: Function
    table_type: type[BuiltTable] = BuiltTable
    condition: "Node | None" = None

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.function).parameters.values())


@dataclass(frozen=True)
class Option:
    """A node that has not been worked out. A parameter of this type gets one, for its switch to pick or to leave."""

    name: str
    overrides: Mapping[str, Any] = field(default_factory=dict)

    def given(self, **overrides: Any) -> "Option":
        """The same node with some parameters replaced, by plain values or by other options."""
        return Option(self.name, {**self.overrides, **overrides})


class Setting(NamedTuple):
    key: str
    affects_rows: bool


def setting(key: str, affects_rows: bool = True) -> Any:
    """The default of a parameter that takes one setting."""
    return Setting(key, affects_rows)


def table(kind: type[BuiltTable] | Layout, when: Node | None = None) -> Callable[[Function], Node]:
    """Rows that are built once and stored. A layout will do for a table with no facts or methods of its own.

    Where the value `when` is false, the node gives None.
    """
    table_type = type(kind.name, (BuiltTable,), {"layout": kind}) if isinstance(kind, Layout) else kind
    return lambda function: Node(Kind.TABLE, function, table_type, when)


def value(function: Function) -> Node:
    """Something small that every job works out anew. Tables depend on what it is, not on what it came from."""
    return Node(Kind.VALUE, function)


def argument(function: Function) -> Node:
    """A value that the user gave. It is read and checked before the store is touched, whichever stages run."""
    return Node(Kind.ARGUMENT, function)


def check(function: Function) -> Node:
    """A limit of the stage in whose module it stands. It is checked before any table is built."""
    return Node(Kind.CHECK, function)


def derived(function: Function) -> Node:
    """Something costly that is worked out only when it is needed, and not stored. Tables depend on its inputs."""
    return Node(Kind.DERIVED, function)


def switch(function: Function) -> Node:
    """A name for whichever of its `Option` parameters the function picks, or for None."""
    return Node(Kind.SWITCH, function)
