"""The graph as a whole: every stage's nodes by name, and which of them a job asks for."""

import functools
import importlib
from collections.abc import Collection, Iterator

from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.stages import OTHER_MODULES, STAGES
from nearsyn_spark.stages.nodes import Kind, Node


def nodes_of(module: str) -> list[Node]:
    members = vars(importlib.import_module(f"nearsyn_spark.stages.{module}"))
    return [member for member in members.values() if isinstance(member, Node)]


@functools.cache
def all_nodes() -> dict[str, Node]:
    nodes: dict[str, Node] = {}
    for module in [*(stage.module for stage in STAGES.values()), *OTHER_MODULES]:
        for node in nodes_of(module):
            if nodes.setdefault(node.name, node) is not node:
                raise ValueError(f"two nodes are named {node.name}")
    return nodes


def arguments() -> list[str]:
    return [name for name, node in all_nodes().items() if node.kind is Kind.ARGUMENT]


def check_stages(stages: Collection[str]) -> None:
    for stage in stages:
        if stage not in STAGES:
            raise UsageError(f"refresh.stages cannot be {stage!r}{nearest_hint(stage, STAGES)}")


def wanted_stages(asked: Collection[str], trains_on_clusters: bool) -> list[str]:
    """The stages whose tables a job gives, in order."""
    wanted = {"count", *asked}
    if wanted != {"count"}:
        wanted.add("associate")
    if "train" in wanted and trains_on_clusters:
        wanted.add("cluster")
    return [stage for stage in STAGES if stage in wanted]


def checks(stages: Collection[str]) -> Iterator[str]:
    """The nodes to work out before any table."""
    for stage in stages:
        yield from (node.name for node in nodes_of(STAGES[stage].module) if node.kind is Kind.CHECK)


def targets(stages: Collection[str], for_export: bool) -> Iterator[str]:
    """The nodes that give these stages' tables."""
    for stage in stages:
        yield from STAGES[stage].tables.split()
        if for_export:
            yield from STAGES[stage].export_tables.split()


def table_edges() -> list[tuple[str, str]]:
    """Each pair of tables of which the first may be an input of the second. The corpus's files count as `shards`."""
    edges = set()
    for node in all_nodes().values():
        if node.kind is Kind.TABLE:
            name = node.table_type.layout.name
            edges |= {(source, name) for source in _tables_behind(node) if source != name}
    return sorted(edges)


def _tables_behind(node: Node) -> Iterator[str]:
    """The nearest tables among a node's inputs, looking through the nodes that are not stored."""
    for parameter in node.parameters:
        source = all_nodes().get(parameter.name)
        # The phrases are found from a first count, and would make a loop of the picture.
        if source is None or source.name == "phrase_list":
            continue
        if source.name in ("supply", "scanned_corpus"):
            yield "shards"
        elif source.kind is Kind.TABLE:
            yield source.table_type.layout.name
        else:
            yield from _tables_behind(source)
