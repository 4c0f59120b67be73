"""The commands that build tables."""

import logging
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import print_folders
from nearsyn_spark.errors import NearsynError, Terminated, UsageError
from nearsyn_spark.settings import Settings
from nearsyn_spark.store.files import local_path

IS_RECORDED = "nearsyn.is_recorded"  # A key in click's context: the job has begun, and records its outcome itself.


def _terminate(*_: object) -> None:
    signal.signal(signal.SIGTERM, _already_terminating)
    raise Terminated


def _already_terminating(*_: object) -> None:
    """A signal to the process group arrives twice, and the second must not cut the clearing up short."""


@contextmanager
def _handling_sigterm() -> Iterator[None]:
    """Make a scheduler's SIGTERM end the block as Ctrl-C does, so that the job gives up its lock and says why."""
    # Py4J logs a traceback when a call is interrupted, which Python prints if the root logger has no handler.
    silence = logging.NullHandler()
    logging.getLogger().addHandler(silence)
    earlier_handler = signal.signal(signal.SIGTERM, _terminate)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier_handler)
        logging.getLogger().removeHandler(silence)


@contextmanager
def _blaming_sigterm() -> Iterator[None]:
    """The JVM may have had the signal too, and then whatever fails in Spark is not the cause."""
    try:
        yield
    except Exception:
        if signal.getsignal(signal.SIGTERM) is _already_terminating:
            raise Terminated from None
        raise


class _Job(click.Command):
    """A night that fails before the job begins, as on a mistyped option or setting, leaves an outcome too."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        given = list(args)
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            lenient = self.make_context(self.name, given, resilient_parsing=True, ignore_unknown_options=True)
            self._record_failure(lenient.params, UsageError(error.format_message()))
            raise

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with _handling_sigterm(), _blaming_sigterm():
                return super().invoke(ctx)
        except BaseException as error:
            if not ctx.meta.get(IS_RECORDED):
                self._record_failure(ctx.params, error)
            raise

    def _record_failure(self, arguments: dict[str, Any], error: BaseException) -> None:
        from nearsyn_spark.store import runs  # It loads Arrow, which `--help` must not wait for.

        store = arguments.get("store")
        if not isinstance(store, str) or not store:
            return
        run_id = arguments.get("run_id")
        outcome = runs.Outcome.begin(str(self.name), run_id)
        outcome.end(error)
        try:
            files, path = options.to_write(store)
        except (NearsynError, OSError):
            runs.record(None, local_path(store) or store.rstrip("/"), outcome, is_awaited=bool(run_id))
        else:
            runs.record(files, path, outcome, is_awaited=bool(run_id))


def make_job(name: str, help: str) -> click.Command:
    """Make `refresh`, or the command that builds the stage of this name."""
    stage = None if name == "refresh" else name

    @click.command(name, cls=_Job, help=help)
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
        from_settings = () if stage else settings.export.files
        settings = settings.updated({"export.files": [*from_settings, *exports]})
        opened = Store(options.cluster_for(settings), store)
        click.get_current_context().meta[IS_RECORDED] = True
        with runs.recorded(opened, name, run_id) as outcome, _blaming_sigterm():
            pipeline = Pipeline(opened, corpus, settings, synsets)
            if stage:
                outcome.folders = opened.folders(pipeline.build([stage], job=name))
            else:
                manifest = pipeline.refresh()
                outcome.release = manifest.number
                outcome.folders = opened.folders(manifest.tables)
        print_folders(outcome.folders)

    return job
