"""A dry run: the tables that a refresh would build, and why. It takes no lock, writes nothing and runs no task."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

import msgspec

from nearsyn_spark.pipeline import graph
from nearsyn_spark.pipeline.request import Request
from nearsyn_spark.pipeline.resolver import Recipe, Resolved, Resolver
from nearsyn_spark.pipeline.storage import StoredRows
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.stages import stage_of
from nearsyn_spark.stages.nodes import Built, Kind, Node, Option
from nearsyn_spark.store.tables import Table

UNKNOWN = "?"
DIGEST = re.compile(r"[0-9a-f]{16}")
PLAIN_NAMES = {
    "scanned_corpus": "the corpus",
    "supply": "the corpus",
    "files_found": "the list of files",
    "code": "nearsyn's code",
}


class Step(msgspec.Struct):
    table: str
    reasons: list[str]
    certain: bool = True  # Otherwise an earlier step will show whether the table is wanted.


class NotBuiltYet(Exception):
    """What was asked for depends on the rows of a table that would first have to be built."""


def _not_built_yet(*_: object, **__: object) -> NoReturn:
    raise NotBuiltYet


@dataclass
class UnbuiltRows:
    fingerprint: str
    facts = rows = property(_not_built_yet)
    read = scan = reader = _not_built_yet


class ReadOnlyStore(Store):
    """The scan sees the shards that exist, and its wish for new ones is noted."""

    wants_shards = False

    def record(self, name: str, facts: dict[str, Any]) -> Table:
        return Table(name, "", parts=[], seconds=0.0, facts=facts)

    def build_each(self, name: str, fingerprints: Sequence[str], *_: Any) -> list[Table]:
        self.wants_shards |= bool(fingerprints)
        return []


@dataclass
class Notebook:
    """Storage that only notes what it lacks."""

    store: ReadOnlyStore
    steps: list[Step] = field(default_factory=list)

    def obtain(self, recipe: Recipe, make: Callable[[], Built]) -> Any:
        if record := self.store.find(recipe.layout.name, recipe.fingerprint):
            return StoredRows(self.store, record)
        self.steps.append(Step(recipe.layout.name, _reasons(recipe, self.store.finished(recipe.layout.name))))
        return UnbuiltRows(recipe.fingerprint)


class Planner(Resolver):
    storage: Notebook

    def work_out(self, node: Node, overrides: Mapping[str, Any]) -> Resolved:
        try:
            resolved = super().work_out(node, overrides)
        except NotBuiltYet:
            if stage_of(node.name):
                self.storage.steps.append(Step(node.name, ["the tables above will show if it is needed"], False))
            return Resolved({"": UNKNOWN}, _not_built_yet)
        if node.kind is Kind.DERIVED and self.storage.store.wants_shards:  # It would see only part of the corpus.
            return resolved._replace(get=_not_built_yet)
        return resolved


def plan(request: Request) -> list[Step]:
    """The request's store must be a ReadOnlyStore."""
    store = request.store
    assert isinstance(store, ReadOnlyStore)
    store.cluster.cores = 1  # Asking for the real number would start Spark.
    stages = request.stages(request.settings.refresh.stages)
    notebook = Notebook(store)
    planner = Planner(notebook, request.settings, request.given | {"given_stages": stages})
    for name in [*graph.checks(stages), *graph.targets(stages, for_export=True)]:
        planner.resolve(Option(name))
    if store.wants_shards:
        return [Step("shards", [_why_shards(planner)]), *notebook.steps]
    return notebook.steps


def _why_shards(planner: Planner) -> str:
    corpus = planner["scanned_corpus"]
    unread = {item.source.name for key, item in corpus.pieces.items() if key not in corpus.reports}
    total = len({item.source.name for item in corpus.pieces.values()})
    if not unread:
        return "files have left the corpus, or small shards are due to be merged"
    return f"{len(unread):,} of the corpus's {total:,} files are to be read, or moved to other shards"


def _reasons(recipe: Recipe, stored: list[Table]) -> list[str]:
    """How the recipe differs from that of the most similar table in the store."""
    alike = [table for table in stored if table.inputs.get("node") == recipe.inputs["node"]]
    if not alike:
        is_old = bool(stored) and not any(table.inputs for table in stored)
        return ["the store's was made by an earlier version" if is_old else "the store has none"]
    differences = min((_differences(table.inputs, recipe.inputs) for table in alike), key=len)
    return differences or ["the store's is damaged"]


def _differences(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    reasons = []
    for path, label in after.items():
        if before.get(path) == label:
            continue
        name = path.rpartition("/")[2]
        name = PLAIN_NAMES.get(name, name)
        if label == UNKNOWN:
            reasons.append(f"{name} may change")
        elif path not in before or DIGEST.fullmatch(label) or DIGEST.fullmatch(before[path]):
            reasons.append(f"{name} changed")
        else:
            reasons.append(f"{name}: {before[path]} → {label}")
    return list(dict.fromkeys(reasons))
