"""The command line. commands.py lists the commands."""

import atexit
import gc
import logging
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from nearsyn_spark import __version__
from nearsyn_spark.cli.commands import LazyGroup
from nearsyn_spark.errors import NearsynError, UsageError, described

# With Python's default of 700, importing and reading a large file both spend a tenth of their time seeking cycles.
OBJECTS_BETWEEN_COLLECTIONS = 200_000

nearsyn = LazyGroup(
    "nearsyn",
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
    path = os.environ.get("NEARSYN_STDERR")
    if path and os.path.exists(path):
        os.dup2(os.open(path, os.O_WRONLY), 2)
    handler = _ToStandardError()
    if not sys.stderr.isatty():
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    log = logging.getLogger("nearsyn")
    log.handlers = [handler]
    log.propagate = False
    log.setLevel(logging.INFO)


def fail(error: BaseException) -> NoReturn:
    message, code = described(error)
    click.echo(f"nearsyn: {message}", err=True)
    sys.exit(code)


class _PandasOnlyForSpark:
    """Keeps PyArrow from importing pandas, which takes a look-up from 0.5 to 0.8 seconds.

    PyArrow imports it on making any array from Python values. It has no switch for that, and it fails if
    `sys.modules["pandas"]` is None.
    """

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas" and "pyspark" not in sys.modules:
            raise ModuleNotFoundError("only Spark needs pandas", name=name)


def console() -> NoReturn:
    """Run the program `nearsyn`."""
    sys.meta_path.insert(0, _PandasOnlyForSpark())
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # Seeking cycles as the process ends would add a tenth to a look-up's time.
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
