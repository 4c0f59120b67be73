"""The command that looks at a corpus before any job reads it."""

import click

from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import print_columns, print_json
from nearsyn_spark.corpus import inspection
from nearsyn_spark.settings import Settings


def _format_duration(seconds: float) -> str:
    return f"{seconds / 60:,.0f} minutes" if seconds > 100 else f"{seconds:.0f} seconds"


@click.command()
@options.corpus
@options.settings
@options.as_json
def inspect(corpus: tuple[str, ...], settings: Settings, as_json: bool) -> None:
    """Show from a sample how a corpus will be read, and what a refresh will cost."""
    report = inspection.inspect(options.cluster_for(settings), corpus, settings)
    if as_json:
        print_json(report)
        return
    for part in report.parts:
        click.secho(part.folder, bold=True)
        facts = [("format", part.format), ("files", f"{part.files:,}, {part.bytes / 1e6:,.1f} MB")]
        if part.orders:
            facts.append(("orders", ", ".join(map(str, part.orders))))
        facts.append(("about", f"{part.rows:,} rows, {part.tokens:,} tokens"))
        facts.extend(("example", row) for row in part.examples)
        print_columns(facts, indent="  ")
    for kind in report.left_kinds:
        label = click.style("NOT READ", bold=True) if kind.may_hold_text else "left"
        click.echo(f"{label} {kind}")
    cost = f"{_format_duration(report.seconds)} and {report.memory_mb / 1024:.1f} GB of memory"
    click.echo(f"A refresh on {report.cores} cores needs roughly {cost}.")
