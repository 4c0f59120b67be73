"""The commands that look after a store's releases."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click
import msgspec

from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import print_columns, print_folders, print_json
from nearsyn_spark.errors import NearsynError, UsageError

if TYPE_CHECKING:
    from nearsyn_spark.release.changes import Changes
    from nearsyn_spark.settings import Settings
    from nearsyn_spark.store.releases import Releases


def _releases(store: str) -> "Releases":
    from nearsyn_spark.store.releases import Releases

    return Releases(*options.to_read(store))


@click.command()
@options.store
@options.as_json
def releases(store: str, as_json: bool) -> None:
    """List the releases that are kept. With --json, their whole manifests."""
    kept = _releases(store)
    manifests, current = list(kept) or [kept.get()], kept.current
    if as_json:
        return print_json([{"current": own == current, **msgspec.to_builtins(own)} for own in manifests])
    withdrawn = current.withdrawn if current else []
    rows = (
        (
            own.number,
            own.created[:19].replace("T", " "),
            "refused" if own.refusals else "current" if own == current else "withdrawn" * (own.identity in withdrawn),
            f"{own.action} of {own.copy_of}".replace("rollback of", "rollback to") if own.copy_of else own.action,
            own.tables["vocabulary"].rows,
            "; ".join(own.refusals),
        )
        for own in manifests
    )
    return print_columns(rows, ("release", "made (UTC)", "state", "by", "words", ""))


def _some(items: Sequence[str], top: int) -> str:
    return "; ".join(items[:top]) + (f"; and {len(items) - top:,} more" if len(items) > top else "")


def _print_changes(found: "Changes", top: int) -> None:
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
    from nearsyn_spark.release.changes import compare
    from nearsyn_spark.stages.query import ReleaseTables

    kept = _releases(store)
    second = next(iter(kept), None) or kept.get() if new is None else kept.get(new)
    if not (first := kept.before(second) if old is None else kept.get(old)):
        raise UsageError(f"{kept.store} keeps no release from before release {second.number}")
    found = compare(*(ReleaseTables.of(kept.files, kept.store, own) for own in (first, second)))
    return print_json(found) if as_json else _print_changes(found, top)


def _restoring(action: str, help: str) -> click.Command:
    @click.command(action, help=help)
    @click.argument("release", type=int, required=False)
    @options.store
    def command(release: int | None, store: str) -> None:
        from nearsyn_spark.store import lease
        from nearsyn_spark.store.releases import Releases

        files, path = options.to_write(store)
        kept = Releases(files, path)
        next(iter(kept), None) or kept.get()  # Raises if there is no store to lock.
        with lease.held(files, path) as held:
            current = getattr(kept, action)(release, held)
        copy = f", with the tables of release {current.copy_of}" if current.copy_of else ""
        click.echo(f"release {current.number} is current{copy}")

    return command


@click.command()
@options.store
@click.option("--output", required=True, metavar="DIR", help="A new folder, or an earlier copy to bring up to date.")
def pull(store: str, output: str) -> None:
    """Copy the current release, for look-ups on this machine."""
    from nearsyn_spark.store import mirror, retention
    from nearsyn_spark.store.files import LocalFiles, local_path

    if not (target := local_path(output)):
        raise UsageError(f"--output {output} must be a local folder")
    kept = _releases(store)
    manifest = kept.get()
    with retention.pinned(kept.files, kept.store, manifest.number):
        copy = mirror.pull(kept.files, kept.store, manifest, LocalFiles(), target)
    print_folders({name: table.folder(target) for name, table in copy.tables.items()})


@click.command()
@click.argument("run", required=False)
@options.store
@options.as_json
def outcome(run: str | None, store: str, as_json: bool) -> None:
    """Print what the latest job, or the one with --run-id RUN, printed at its end, and exit as it did."""
    from nearsyn_spark.store.runs import outcomes

    if not (found := next((own for own in outcomes(*options.to_read(store)) if run in (None, own.id)), None)):
        raise NearsynError(
            f"{store} holds no outcome of {f'the run {run}' if run else 'any run'}: see the driver's log"
        )
    print_json(found) if as_json else print_folders(found.folders)
    if found.message:
        click.echo(f"nearsyn: {found.message}", err=True)
    sys.exit(found.exit_code)


@click.command()
@click.argument("format")
@click.option("--output", required=True, metavar="PATH", help="The file to write or replace.")
@options.store
@options.release
@click.option("--allow", metavar="FILE", help="Words that are synonyms, in place of the list that the store has.")
@click.option("--block", metavar="FILE", help="Words that are not, likewise.")
@options.settings
def export(format: str, output: str, store: str, release: int | None, settings: "Settings", **given: str) -> None:
    """Write a release as solr, elasticsearch, opensearch, elasticsearch-api, mythes, word2vec, paths, csv or jsonl."""
    from nearsyn_spark.release import export as exporting
    from nearsyn_spark.release.export.curated import read_lists
    from nearsyn_spark.stages.query import ReleaseTables
    from nearsyn_spark.store import curation
    from nearsyn_spark.store.files import read_text

    exporting.checked(format)
    own, kept = settings.updated({"export": {k: v for k, v in given.items() if v}}).export, _releases(store)
    tables = ReleaseTables.of(kept.files, kept.store, kept.get(release))
    named = read_lists(lambda path: read_text(*options.to_read(path)), own)
    lists = msgspec.structs.replace(curation.saved(kept.files, kept.store), **named)
    for path in exporting.export(tables, format, *options.to_write(output), own, lists):
        click.echo(path)


@click.command()
@click.option("--output", required=True, metavar="FILE.html", help="The file to write or replace.")
@options.store
@options.release
@click.option("--words", type=click.IntRange(1), default=50_000, show_default=True, help="The most words to hold.")
@click.option("--sensitive", is_flag=True, help="Keep slurs, e-mail addresses and key-like tokens.")
def report(output: str, store: str, release: int | None, words: int, sensitive: bool) -> None:
    """Write a release as one HTML page to explore, which opens offline."""
    from nearsyn_spark.release.report import page
    from nearsyn_spark.release.report.content import Content

    kept, (files, path) = _releases(store), options.to_write_file(output)
    content = Content(kept, kept.get(release), words, sensitive)
    with files.replace(path) as stream:
        stream.write(page(content).encode())
    if content.facts["leftOut"]:
        click.echo(f"words left out: {content.facts['leftOut']}", err=True)
    click.echo(path)


COMMANDS = [
    releases,
    diff,
    _restoring("publish", "Make a release current although the gate refused it. By default, the latest refresh's."),
    _restoring("rollback", "Withdraw the current release for an earlier one. By default, the one before it."),
    pull,
    outcome,
    export,
    report,
]
