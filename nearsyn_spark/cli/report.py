"""The command that writes a release as a page to explore."""

import click

from nearsyn_spark.cli import options
from nearsyn_spark.release.report import render_page
from nearsyn_spark.release.report.content import Content
from nearsyn_spark.store.releases import Releases


@click.command()
@click.option("--output", required=True, metavar="FILE.html", help="The file to write or replace.")
@options.store
@options.release
@click.option("--words", type=click.IntRange(1), default=50_000, show_default=True, help="The most words to hold.")
@click.option("--sensitive", is_flag=True, help="Keep sensitive and blocked words, and whole paths.")
def report(output: str, store: str, release: int | None, words: int, sensitive: bool) -> None:
    """Write a release as one HTML page to explore, which opens offline."""
    releases = Releases(*options.to_read(store))
    files, path = options.to_write_file(output)
    content = Content(releases, releases.get(release), words, sensitive)
    with files.replace(path) as stream:
        stream.write(render_page(content).encode())
    if content.facts["leftOut"]:
        click.echo(f"words left out: {content.facts['leftOut']}", err=True)
    click.echo(path)
