"""The command that compares two releases."""

from collections.abc import Sequence
from typing import Any

import click

from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import note_rows_left_out, print_columns, print_json
from nearsyn_spark.errors import UsageError
from nearsyn_spark.release.changes import Changes, compare
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store.releases import Releases


def _first_few(items: Sequence[str], top: int) -> str:
    shown = "; ".join(items[:top])
    return f"{shown}; and {len(items) - top:,} more" if len(items) > top else shown


def _print_changes(changes: Changes, top: int) -> None:
    rows: list[tuple[Any, ...]] = [(name, before, after) for name, (before, after) in changes.sizes.items()]
    if accuracy := changes.accuracy:
        rows.append((f"accuracy on {accuracy.sets:,} sets", accuracy.before, accuracy.after))
    rows += [(key, str(before), str(after)) for key, (before, after) in changes.settings.items()]
    print_columns(rows, ("release", str(changes.old), str(changes.new)))
    if changes.lists:
        click.echo()
        print_columns((name, _first_few(items, top)) for name, items in changes.lists.items())
    if changes.neighbours_lost is not None:
        click.echo(f"\nThe most frequent words lost {changes.neighbours_lost:.1%} of their nearest neighbours.")
        moves = ((move.word, ", ".join(move.lost), ", ".join(move.gained)) for move in changes.moved[:top])
        print_columns(moves, ("word", "lost", "gained"))
        note_rows_left_out(top, len(changes.moved), "text")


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
    if new is None:
        new = next((manifest.number for manifest in kept), None)
    later = kept.get(new)
    earlier = kept.before(later) if old is None else kept.get(old)
    if earlier is None:
        raise UsageError(f"{kept.store} keeps no release from before release {later.number}")
    changes = compare(
        ReleaseTables.of(kept.files, kept.store, earlier), ReleaseTables.of(kept.files, kept.store, later)
    )
    if as_json:
        print_json(changes)
    else:
        _print_changes(changes, top)
