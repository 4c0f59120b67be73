"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import logging
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from nearsyn_spark import __version__
from nearsyn_spark.cli import choosing, corpora, evaluation, jobs, lookups, methods, releases
from nearsyn_spark.errors import NearsynError, UsageError, described

nearsyn = click.Group(
    "nearsyn",
    commands=[
        own for group in (jobs, corpora, lookups, choosing, methods, evaluation, releases) for own in group.COMMANDS
    ],
    help="Turn corpora into association tables, a thesaurus and near-synonym classifiers.",
    epilog="Exit codes: 0 done, 2 bad usage or settings, 3 bad input, 4 refused by the gate, 5 store busy, 1 other.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
click.version_option(__version__)(nearsyn)


class _ToStandardError(logging.Handler):
    """Looks `sys.stderr` up each time, because a progress bar replaces it to keep lines above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)


def _set_up_logging() -> None:
    # spark-submit folds a job's standard error into its standard output, so submit.sh offers a way around.
    if (path := os.environ.get("NEARSYN_STDERR")) and os.path.exists(path):
        os.dup2(os.open(path, os.O_WRONLY), 2)
    handler, log = _ToStandardError(), logging.getLogger("nearsyn")
    if not sys.stderr.isatty():
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.INFO)


def fail(error: BaseException) -> NoReturn:
    message, code = described(error)
    click.echo(f"nearsyn: {message}", err=True)
    sys.exit(code)


class _PandasOnlyForSpark:
    """PyArrow loads pandas if it can, which would be half of a look-up's time."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas" and "pyspark" not in sys.modules:
            raise ModuleNotFoundError("only Spark needs pandas", name=name)


def console() -> NoReturn:
    """The program `nearsyn`."""
    sys.meta_path.insert(0, _PandasOnlyForSpark())
    main()


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    _set_up_logging()
    try:
        sys.exit(nearsyn.main(arguments, "nearsyn", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.ClickException as error:
        fail(UsageError(" ".join(error.format_message().split())))
    except click.Abort as error:
        fail(error.__cause__ or KeyboardInterrupt())
    except Exception as error:
        if os.environ.get("NEARSYN_DEBUG") and not isinstance(error, NearsynError):
            raise
        fail(error)
