"""The command that compares two releases."""

from collections.abc import Sequence
from typing import Any

import click

from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import print_columns, print_json
from nearsyn_spark.errors import UsageError
from nearsyn_spark.release.changes import Changes, compare
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store.releases import Releases


def _some(items: Sequence[str], top: int) -> str:
    return "; ".join(items[:top]) + (f"; and {len(items) - top:,} more" if len(items) > top else "")


def _print_changes(found: Changes, top: int) -> None:
    rows: list[tuple[Any, ...]] = [(name, *own) for name, own in found.sizes.items()]
    if accuracy := found.accuracy:
        rows.append((f"accuracy on {accuracy.sets:,} sets", accuracy.before, accuracy.after))
    rows += [(key, *map(str, own)) for key, own in found.settings.items()]
    print_columns(rows, ("release", str(found.old), str(found.new)))
    click.echo("\n" * bool(found.lists), nl=False)
    print_columns((name, _some(own, top)) for name, own in found.lists.items())
    if found.neighbours_lost is not None:
        click.echo(f"\nThe most frequent words lost {found.neighbours_lost:.1%} of their nearest neighbours.")
        moves = ((own.word, ", ".join(own.lost), ", ".join(own.gained)) for own in found.moved[:top])
        print_columns(moves, ("word", "lost", "gained"))


@click.command()
@click.argument("old", type=int, required=False)
@click.argument("new", type=int, required=False)
@options.store
@options.top(10)
@options.as_json
def diff(old: int | None, new: int | None, store: str, top: int, as_json: bool) -> None:
    """Show what differs between two releases. NEW is by default the latest, even if it was refused, and OLD the
    one published before it."""
    kept = Releases(*options.to_read(store))
    second = next(iter(kept), None) or kept.get() if new is None else kept.get(new)
    if not (first := kept.before(second) if old is None else kept.get(old)):
        raise UsageError(f"{kept.store} keeps no release from before release {second.number}")
    found = compare(*(ReleaseTables.of(kept.files, kept.store, own) for own in (first, second)))
    return print_json(found) if as_json else _print_changes(found, top)
