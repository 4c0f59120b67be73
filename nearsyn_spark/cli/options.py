"""Options that several commands share."""

import functools
import importlib.util
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from nearsyn_spark.errors import UsageError
from nearsyn_spark.settings import Settings, load_settings
from nearsyn_spark.spark import under_spark_submit
from nearsyn_spark.store.files import Files, LocalFiles, Readable, check_not_folder, local_path, readable

if TYPE_CHECKING:
    from nearsyn_spark.spark.cluster import Cluster

corpus = click.argument("corpus", nargs=-1, required=True)
store = click.option("--store", required=True, metavar="DIR", help="The folder that holds the tables.")
release = click.option("--release", type=int, metavar="N", help="A kept release, in place of the current one.")
pos = click.option("--pos", metavar="TAG", help="A part of speech, such as VERB, in a release that has them.")
span = click.option("--span", metavar="N|A..B", help="So many words on each side, or positions such as -1..4.")
config = click.option("--config", metavar="FILE.toml", help="A file of settings.")
assignments = click.option("--set", "assignments", multiple=True, metavar="SECTION.KEY=VALUE", help="One setting.")
category = click.option("--category", metavar="NAME", help="Only this category, or the period that holds this year.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
second_opinion = click.option(
    "--second-opinion",
    metavar="MODEL",
    help="A masked language model to ask in doubtful cases: its folder, or its name on the Hugging Face hub.",
)


def _use_remote(_context: click.Context, _option: click.Parameter, url: str | None) -> None:
    if url:
        os.environ["SPARK_REMOTE"] = url  # as spark-submit's --remote does


remote = click.option(
    "--remote", metavar="sc://HOST", expose_value=False, callback=_use_remote, help="Run on a Spark Connect server."
)


def top(default: int) -> Callable[..., Any]:
    return click.option("--top", type=click.IntRange(1), default=default, show_default=True, help="How many to show.")


def form(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give the command --json and --csv, and a `form` argument that says which was given, or `text`."""

    @as_json
    @click.option("--csv", "as_csv", is_flag=True, help="Print CSV, for a spreadsheet.")
    @functools.wraps(command)
    def with_form(as_json: bool, as_csv: bool, **arguments: Any) -> Any:
        if as_json and as_csv:
            raise UsageError("give only one of --json and --csv")
        if as_csv:
            return command(form="csv", **arguments)
        return command(form="json" if as_json else "text", **arguments)

    return with_form


def min_count(default: int) -> Callable[..., Any]:
    kind = click.IntRange(1)
    return click.option(
        "--min-count", type=kind, default=default, show_default=True, help="Only pairs seen this often."
    )


def settings(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give the command a `settings` argument."""

    @config
    @assignments
    @functools.wraps(command)
    def with_settings(config: str | None, assignments: tuple[str, ...], **arguments: Any) -> Any:
        return command(settings=load_settings(config, assignments), **arguments)

    return with_settings


def judgments(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give the command the sources of right answers for a thesaurus."""
    for option in [
        click.option("--ratings", multiple=True, metavar="FILE", help="Rows of two words and a rating."),
        click.option("--judgments", metavar="FILE", help="Your own synonyms: a set a line, or a pair and yes or no."),
        click.option("--wordnet", metavar="DIR", help="WordNet's database, such as /usr/share/wordnet."),
    ]:
        command = option(command)
    return command


def cluster_for(settings: Settings) -> "Cluster":
    # Spark takes a second to import, which look-ups and `--help` must not pay.
    from nearsyn_spark.spark.cluster import Cluster
    from nearsyn_spark.spark.session import start_session

    # YARN fails a driver that exits without a session, even one with nothing to do.
    memory = settings.engine.worker_mb
    return Cluster(start_session(memory) if under_spark_submit() else None, memory, settings.engine.tables_at_once)


def to_write(path: str) -> tuple[Files, str]:
    """Return a path's file system and its full name. Spark is started only where it is needed to reach the path."""
    local = local_path(path)
    if local and not under_spark_submit():
        return LocalFiles(), local
    cluster = cluster_for(Settings())
    resolved = cluster.resolve(path)
    return cluster.files(resolved), resolved


def to_write_file(path: str) -> tuple[Files, str]:
    files, resolved = to_write(path)
    check_not_folder(files, resolved)
    return files, resolved


def to_read(path: str) -> tuple[Readable, str]:
    if local_path(path) or under_spark_submit():
        return to_write(path)
    return readable(path.rstrip("/")), path.rstrip("/")


def check_plot(path: str) -> None:
    if not importlib.util.find_spec("matplotlib"):
        raise UsageError("--plot needs matplotlib, which the `plot` extra installs")
    if Path(path).suffix not in (".png", ".svg", ".pdf") or not Path(path).parent.is_dir():
        raise UsageError(f"--plot {path} must name a .png, .svg or .pdf file in a folder that exists")
