"""The command that serves `check` and `suggest` to editors."""

import click

import nearsyn_spark
from nearsyn_spark.cli import options
from nearsyn_spark.cli.lsp.adviser import Adviser
from nearsyn_spark.cli.lsp.server import make_server
from nearsyn_spark.cli.writing import checking_options, list_ignored


@click.command()
@options.store
@checking_options
@click.option("--stdio", is_flag=True, expose_value=False, help="Does nothing; some editors pass it.")
def lsp(
    store: str,
    sensitivity: str,
    ignore: tuple[str, ...],
    ignore_files: tuple[str, ...],
    induced: bool,
    second_opinion: str | None,
) -> None:
    """Serve `check` and `suggest` to an editor, by the Language Server Protocol on standard input and output."""
    release = nearsyn_spark.open(store)
    adviser = Adviser(release, induced, sensitivity, list_ignored(release, ignore, ignore_files), second_opinion)
    adviser.check("")  # A release or a model that will not do is refused now, and not at every keystroke.
    make_server(adviser).start_io()
