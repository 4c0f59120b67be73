"""The commands that build tables."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

import click

from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import print_folders
from nearsyn_spark.errors import Terminated
from nearsyn_spark.settings import Settings


@contextmanager
def _ending_cleanly() -> Iterator[None]:
    """A scheduler's SIGTERM gives up the lock and records the outcome, as Ctrl-C does."""

    def terminated(*_: object) -> None:
        raise Terminated("terminated")

    before = signal.signal(signal.SIGTERM, terminated)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def make_job(name: str, help: str) -> click.Command:
    """Make `refresh`, or the command that builds the stage of this name."""
    stage = None if name == "refresh" else name

    @click.command(name, help=help)
    @options.corpus
    @options.store
    @click.option(
        "--synsets",
        metavar="PATH",
        help="Sets to train classifiers for: a set a line, Solr synonyms, WordNet's folder, or `clusters`.",
    )
    @click.option("--export", "exports", multiple=True, metavar="FORMAT=PATH", help="Export after.")
    @click.option("--run-id", metavar="ID", help="A name for this run, for `nearsyn outcome`.")
    @options.remote
    @options.settings
    def job(
        corpus: tuple[str, ...],
        store: str,
        synsets: str | None,
        exports: tuple[str, ...],
        run_id: str | None,
        settings: Settings,
    ) -> None:
        # Spark takes a second to import, which `--help` and a mistyped setting must not pay.
        from nearsyn_spark.pipeline.refresh import Pipeline
        from nearsyn_spark.spark.builder import Store
        from nearsyn_spark.store import runs

        # What a file of settings exports is for releases that have passed the gate.
        settings = settings.updated({"export.files": [*(() if stage else settings.export.files), *exports]})
        opened = Store(options.cluster_for(settings), store)
        with runs.recorded(opened.files, opened.path, name, run_id) as outcome, _ending_cleanly():
            pipeline = Pipeline(opened, corpus, settings, synsets)
            if stage:
                outcome.folders = opened.folders(pipeline.build([stage]))
            else:
                manifest = pipeline.refresh()
                outcome.release, outcome.folders = manifest.number, opened.folders(manifest.tables)
        print_folders(outcome.folders)

    return job
