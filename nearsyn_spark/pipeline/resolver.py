"""Works out any node of the graph from the nodes that its parameters name. stages/nodes.py has the rules."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple, Protocol

import msgspec

from nearsyn_spark.numeric.plugins import Plugin
from nearsyn_spark.pipeline.graph import all_nodes
from nearsyn_spark.settings import Settings
from nearsyn_spark.settings.sections import Section
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.spark.threads import Once
from nearsyn_spark.stages.nodes import Built, Kind, Node, Option, Setting
from nearsyn_spark.stages.tables import RowSource
from nearsyn_spark.store.scratch import Scratch
from nearsyn_spark.store.tables import Layout, code_version, fingerprint

# These say where a job runs, and have no bearing on its rows.
SURROUNDINGS = Cluster, Store, Scratch
LONGEST_PLAIN_LABEL = 40
SECTION_NAMES = {section.type: section.name for section in msgspec.structs.fields(Settings)}


class Resolved(NamedTuple):
    """`labels` stand for the value in fingerprints. There are none where it has no bearing on any rows."""

    labels: dict[str, str]
    get: Callable[[], Any]


class Recipe(NamedTuple):
    """All that decides a table's rows."""

    layout: Layout
    fingerprint: str
    inputs: dict[str, str]


class Storage(Protocol):
    def obtain(self, recipe: Recipe, make: Callable[[], Built]) -> RowSource:
        """Find the table, or else keep what `make` gives."""


class Resolver:
    """Several threads may ask at once. A node is worked out by the first that needs it, and the others wait."""

    def __init__(self, storage: Storage, settings: Settings, given: Mapping[str, Any]) -> None:
        """`given` has the job's arguments, and may stand in for any node."""
        self.storage = storage
        self.settings = settings
        self._by_name = {name: Once(partial(constant, value)) for name, value in given.items()}
        self._by_fingerprint: dict[str, Once[Resolved]] = {}

    def __getitem__(self, name: str) -> Any:
        return self.resolve(Option(name)).get()

    def resolve(self, option: Option) -> Resolved:
        if option.overrides:
            return self.work_out(all_nodes()[option.name], option.overrides)
        work_out = self._by_name.setdefault(option.name, Once(lambda: self.work_out(all_nodes()[option.name], {})))
        return work_out()

    def work_out(self, node: Node, overrides: Mapping[str, Any]) -> Resolved:
        if unknown := overrides.keys() - {parameter.name for parameter in node.parameters}:
            raise TypeError(f"{node.name} has no parameter {', '.join(sorted(unknown))}")
        if node.condition and not self[node.condition.name]:
            return constant(None)
        inputs = {parameter.name: self._input(parameter, overrides) for parameter in node.parameters}

        def call() -> Any:
            return node.function(**{name: resolved.get() for name, resolved in inputs.items()})

        if node.kind is Kind.SWITCH:
            picked = call()
            return self.resolve(picked) if picked else constant(None)
        if node.kind not in (Kind.TABLE, Kind.DERIVED):
            return constant(call())

        labels = {"node": node.name, "code": code_version(node.function.__module__)}
        for name, resolved in inputs.items():
            labels |= {f"{name}/{path}".rstrip("/"): label for path, label in resolved.labels.items()}
        key = fingerprint(labels)

        def obtain() -> Resolved:
            if node.kind is Kind.DERIVED:
                return Resolved(labels, Once(call))
            source = self.storage.obtain(Recipe(node.table_type.layout, key, labels), lambda: _as_built(call()))
            return constant(node.table_type(source))

        return self._by_fingerprint.setdefault(key, Once(obtain))()

    def _input(self, parameter: inspect.Parameter, overrides: Mapping[str, Any]) -> Resolved:
        if parameter.name in overrides:
            override = overrides[parameter.name]
            return self.resolve(override) if isinstance(override, Option) else constant(override)
        if isinstance(parameter.default, Setting):
            key, affects_rows = parameter.default
            value = self.settings.value_of(key)
            return Resolved({key: _label(value)} if affects_rows else {}, lambda: value)
        if parameter.annotation in SECTION_NAMES:
            return constant(getattr(self.settings, SECTION_NAMES[parameter.annotation]))
        if parameter.annotation is Option:
            return Resolved({}, lambda: Option(parameter.name))
        return self.resolve(Option(parameter.name))


def constant(value: Any) -> Resolved:
    if isinstance(value, SURROUNDINGS):
        return Resolved({}, lambda: value)
    if isinstance(value, Section):
        section = SECTION_NAMES[type(value)]
        fields = msgspec.structs.asdict(value)
        return Resolved({f"{section}.{name}": _label(field) for name, field in fields.items()}, lambda: value)
    return Resolved({"": _label(value)}, lambda: value)


def _label(value: Any) -> str:
    """A short value is its own label, so that `plan` can show how it has changed."""
    if isinstance(value, Plugin):
        return value.name
    if hasattr(value, "fingerprint"):
        return value.fingerprint
    try:
        text = msgspec.json.encode(value, order="deterministic", enc_hook=_label).decode()
    except UnicodeEncodeError:  # A file's name need not be UTF-8.
        text = ascii(value)
    return text if len(text) <= LONGEST_PLAIN_LABEL else fingerprint(text)


def _as_built(result: Any) -> Built:
    return result if isinstance(result, Built) else Built(result)
