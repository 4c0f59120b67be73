"""The look-ups for clusters and terms."""

import click
import pyarrow as pa

import nearsyn_spark
from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import (
    Form,
    note_rows_left_out,
    print_columns,
    print_csv,
    print_json,
    print_table,
)
from nearsyn_spark.errors import UsageError
from nearsyn_spark.stages.clustering.drawing import draw
from nearsyn_spark.stages.clustering.query import Cluster
from nearsyn_spark.stages.results import warn_if_cut_short

LONGEST_PATH_SHOWN = 40
# Among rarer words, the measures of the whole corpus pick out accidents.
USUAL_MIN_COUNT = 20


def _tabulate_members(clusters: list[Cluster]) -> pa.Table:
    """Give each member a row, since a spreadsheet's cell cannot hold a large cluster."""
    rows = [
        {"number": cluster.number, "path": cluster.path, "member": member, "probability": cluster.probability}
        for cluster in clusters
        for member in cluster.members
    ]
    return pa.Table.from_pylist(rows)


@click.command()
@click.argument("item", required=False)
@options.store
@click.option("--cut", type=click.IntRange(1), metavar="N", help="Cut the tree anew, into N clusters.")
@click.option("--plot", metavar="FILE.png", help="Draw the tree around ITEM, or its top.")
@options.top(12)
@options.form
def clusters(item: str | None, store: str, cut: int | None, plot: str | None, top: int, form: Form) -> None:
    """Show the cluster of a word or document, or all clusters."""
    release = nearsyn_spark.open(store)
    matching = release.clusters(item, cut)
    if plot:
        options.check_plot(plot)
        leaf = release.clustering.leaf_of(item) if item else None
        draw(release.clustering.tree, release.table("clusters"), leaf, plot)
    if form == "json":
        print_json(matching)
        return
    if form == "csv":
        print_csv(_tabulate_members(matching))
        return
    is_soft = any(cluster.probability not in (None, 1) for cluster in matching)
    rows = []
    for cluster in matching:
        path = cluster.path if len(cluster.path) <= LONGEST_PATH_SHOWN else f"{cluster.path[:LONGEST_PATH_SHOWN]}…"
        probability = [cluster.probability] if is_soft else []
        rows.append((path, *probability, len(cluster.members), ", ".join(cluster.members[:top])))
    print_columns(rows)


@click.command()
@options.store
@click.option(
    "--measure", help="llr, ratio, residual-idf, burstiness, idf, count, context-entropy or document-entropy."
)
@click.option(
    "--min-count",
    type=click.IntRange(1),
    help=f"Only words seen this often; for the whole corpus, {USUAL_MIN_COUNT} by default.",
)
@click.option("--category", metavar="NAME", help="The words most strongly tied to this category.")
@click.option("--document", metavar="FILE[#N]", help="Those tied to this document.")
@options.top(20)
@options.form
def keywords(
    store: str,
    measure: str | None,
    min_count: int | None,
    category: str | None,
    document: str | None,
    top: int,
    form: Form,
) -> None:
    """Show the terms of the corpus, of a category or of a document."""
    release = nearsyn_spark.open(store)
    if sum(option is not None for option in (measure, category, document)) > 1:
        raise UsageError("give only one of --measure, --category and --document")
    if category is None and document is None:
        rows = release.terms(measure, min_count or USUAL_MIN_COUNT)
        if min_count is None and len(rows) < top:
            click.echo(f"only words seen {USUAL_MIN_COUNT} times are ranked; --min-count lowers that", err=True)
    else:
        rows = release.keywords(category, document)
        warn_if_cut_short(top, len(rows), release.settings.terms.keywords, "terms.keywords")
        rows = rows.filter(rows["count"].to_numpy() >= (min_count or 1))
    note_rows_left_out(top, len(rows), form)
    print_table(rows[:top], form)
