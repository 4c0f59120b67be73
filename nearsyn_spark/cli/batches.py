"""What the commands that answer many rows share: printing the rows, and running on Spark."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import click
import pyarrow as pa

from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import Form, print_csv, print_folders, print_json
from nearsyn_spark.errors import UsageError
from nearsyn_spark.settings import Settings
from nearsyn_spark.store.files import missing_path

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from nearsyn_spark.spark.cluster import Cluster

Cell = str | list[str] | None
ROWS_PRINTED_AT_A_TIME = 256  # Their text then stays in the processor's cache.


def _to_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else ", ".join(cell or [])


def print_rows(names: Sequence[str], rows: Sequence[Sequence[Cell]], form: Form) -> None:
    """Print a user's rows with their answers, with tabs between the cells unless another form was asked for."""
    if form == "json":
        print_json([dict(zip(names, cells, strict=True)) for cells in rows])
        return
    if form == "csv":
        texts = [[None if cell is None else _to_text(cell) for cell in cells] for cells in rows]
        print_csv(pa.table([[cells[place] for cells in texts] for place in range(len(names))], list(names)))
        return
    click.echo("\t".join(names))
    for start in range(0, len(rows), ROWS_PRINTED_AT_A_TIME):
        lines = ["\t".join(map(_to_text, cells)) for cells in rows[start : start + ROWS_PRINTED_AT_A_TIME]]
        click.echo("\n".join(lines))


def run_on_parquet(
    name: str, path: str, output: str, settings: Settings, answer: "Callable[[Cluster, DataFrame], DataFrame]"
) -> None:
    """Answer the rows of a parquet table on Spark, and write them to a new folder."""
    cluster = options.cluster_for(settings)
    source = cluster.resolve(path)
    target = cluster.resolve(output)
    if not cluster.files(source).match(source):
        raise missing_path(cluster.files(source), source)
    if cluster.files(target).match(target):
        raise UsageError(f"{target} exists already: name a new folder")
    answer(cluster, cluster.spark.read.parquet(_as_url(source))).write.parquet(_as_url(target))
    print_folders({name: target})


def _as_url(resolved: str) -> str:
    """Spark would look for a bare path on its default file system."""
    return f"file://{resolved}" if resolved.startswith("/") else resolved
