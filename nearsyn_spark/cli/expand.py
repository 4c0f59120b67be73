"""The command that expands a search query."""

import click

import nearsyn_spark
from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import Form, print_columns, print_data, print_json
from nearsyn_spark.errors import UsageError
from nearsyn_spark.release.query_syntax import opensearch_query, solr_query


@click.command()
@click.argument("query")
@options.store
@click.option("--syntax", type=click.Choice(["solr", "opensearch"]), help="Print a query for this engine.")
@click.option("--field", "fields", multiple=True, metavar="NAME", help="A field for OpenSearch to search.")
@options.form
def expand(query: str, store: str, syntax: str | None, fields: tuple[str, ...], form: Form) -> None:
    """Weigh the words of QUERY, and add their synonyms and the words of its topic."""
    if fields and syntax != "opensearch":
        raise UsageError("--field is for --syntax opensearch; Solr takes its fields from df or qf")
    if syntax and form == "csv":
        raise UsageError("--syntax gives a query, which is not a table: leave out --csv")
    groups = nearsyn_spark.open(store).expand(query)
    if syntax == "opensearch":
        print_json(opensearch_query(groups, fields))
    elif syntax == "solr":
        (print_json if form == "json" else click.echo)(solr_query(groups))
    elif form != "text":
        print_data(groups, form)
    else:
        print_columns((group.term, group.weight, ", ".join(group.alternatives)) for group in groups)
