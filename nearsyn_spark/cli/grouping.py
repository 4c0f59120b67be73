"""The look-ups for clusters and terms."""

import click

import nearsyn_spark
from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import print_columns, print_json, print_table
from nearsyn_spark.errors import UsageError
from nearsyn_spark.stages.clustering.drawing import draw

LONGEST_PATH_SHOWN = 40


@click.command()
@click.argument("item", required=False)
@options.store
@click.option("--cut", type=click.IntRange(1), metavar="N", help="Cut the tree anew, into N clusters.")
@click.option("--plot", metavar="FILE.png", help="Draw the tree around ITEM, or its top.")
@options.top(12)
@options.as_json
def clusters(item: str | None, store: str, cut: int | None, plot: str | None, top: int, as_json: bool) -> None:
    """Show the cluster of a word or document, or all clusters."""
    release = nearsyn_spark.open(store)
    matching = release.clusters(item, cut)
    if plot:
        options.check_plot(plot)
        leaf = release.clustering.leaf_of(item) if item else None
        draw(release.clustering.tree, release.table("clusters"), leaf, plot)
    if as_json:
        print_json(matching)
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
@click.option("--min-count", type=click.IntRange(1), default=20, show_default=True, help="Only words seen this often.")
@click.option("--category", metavar="NAME", help="The words most strongly tied to this category.")
@click.option("--document", metavar="FILE[#N]", help="Those tied to this document.")
@options.top(20)
@options.as_json
def keywords(
    store: str, measure: str | None, min_count: int, category: str | None, document: str | None, top: int, as_json: bool
) -> None:
    """Show the terms of the corpus, of a category or of a document."""
    release = nearsyn_spark.open(store)
    if sum(option is not None for option in (measure, category, document)) > 1:
        raise UsageError("give only one of --measure, --category and --document")
    if category is None and document is None:
        rows = release.terms(measure, min_count)
    else:
        rows = release.keywords(category, document)
    print_table(rows[:top], as_json)
