"""The look-ups for clusters, terms, estimates and disambiguation."""

from collections.abc import Hashable
from typing import TYPE_CHECKING

import click

import nearsyn_spark
from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import print_columns, print_json
from nearsyn_spark.errors import UsageError

if TYPE_CHECKING:
    import pyarrow as pa


def _print_table(rows: "pa.Table", as_json: bool) -> None:
    if as_json:
        return print_json(rows.to_pylist())
    rows = rows.select([name for name in rows.column_names if rows[name].null_count < len(rows)])
    return print_columns((row.values() for row in rows.to_pylist()), rows.column_names)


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
    found = release.clusters(item, cut)
    if plot:
        from nearsyn_spark.stages.clustering.drawing import draw

        options.check_plot(plot)
        draw(release.grouping.tree, release.table("clusters"), release.grouping.leaf_of(item) if item else None, plot)
    if as_json:
        return print_json(found)
    soft = any(own.probability not in (None, 1) for own in found)
    return print_columns(
        (
            own.path[:40] + "…" * (len(own.path) > 40),
            *[own.probability] * soft,
            len(own.members),
            ", ".join(own.members[:top]),
        )
        for own in found
    )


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
    if sum(own is not None for own in (measure, category, document)) > 1:
        raise UsageError("give only one of --measure, --category and --document")
    whole = category is None and document is None
    _print_table((release.terms(measure, min_count) if whole else release.keywords(category, document))[:top], as_json)


@click.command()
@click.argument("pair", nargs=-1, metavar="[WORD CONTEXT]")
@click.option("--input", "path", metavar="PAIRS.tsv", help="Many pairs: a word and its context a row.")
@click.option("--output", metavar="FILE.parquet", help="Write the rows here.")
@click.option(
    "--model",
    default="similarity",
    help="similarity (the default), katz, good-turing, frequency, class, interpolated, cluster or all.",
)
@options.store
@options.as_json
def estimate(
    pair: tuple[str, ...], path: str | None, output: str | None, model: str, store: str, as_json: bool
) -> None:
    """Show P(CONTEXT | WORD) and the pair's expected count, whether or not it was seen."""
    import pyarrow as pa

    from nearsyn_spark.language.wordlists import local_text, read_pairs

    if len(pair) != (0 if path else 2):
        raise UsageError("give either --input, or a word and a context: estimate drink tea")
    release = nearsyn_spark.open(store)
    if path:
        pairs = read_pairs(local_text(path), path)
    else:
        word, context = (release.tables.words[release.tables.id_of(own)] for own in pair)
        pairs = [(word, context)]
    found = {name: release.estimate(pairs, name) for name in (release.estimator.names if model == "all" else [model])}
    rows = pa.concat_tables(own.add_column(0, "model", pa.repeat(name, len(own))) for name, own in found.items())
    options.write_parquet(rows, output) if output else _print_table(rows, as_json)


@click.command()
@click.argument("pairs", nargs=-1, required=True, metavar='"WORDS WORDS [RELATION]"...')
@click.option("--dictionary", metavar="FILE", help="The words are to be translated: FreeDict's, or rows of words.")
@click.option("--inflect", is_flag=True, help="Count the English forms of each word together.")
@click.option("--fallback/--no-fallback", default=True, help="Use similar words where counts do not decide.")
@click.option("--output", metavar="FILE.parquet", help="Write the decisions here.")
@options.store
@options.as_json
def disambiguate(
    pairs: tuple[str, ...],
    dictionary: str | None,
    inflect: bool,
    fallback: bool,
    output: str | None,
    store: str,
    as_json: bool,
) -> None:
    """Choose among alternatives, or abstain: disambiguate "throw grenade,pocket". A list that is written twice gets
    one answer. RELATION is a distance, a dependency label or `near`, for either order; by default, any."""
    import re

    import msgspec
    import pyarrow as pa

    from nearsyn_spark.language.dictionary import read_dictionary
    from nearsyn_spark.stages.choice.query.gaps import split_candidates

    translations, links = read_dictionary(dictionary) if dictionary else {}, []
    alternatives: dict[Hashable, list[str]] = {}
    for typed in pairs:
        if len(parts := re.sub(r"\s*([,;|])\s*", r"\1", typed).split()) not in (2, 3):
            raise UsageError(f'{typed!r} must be two lists of words, as in "throw grenade,pocket"; write _ in a phrase')
        for place in parts[:2]:
            words = [word.replace("_", " ") for word in split_candidates(place)]
            if dictionary and (unknown := [word for word in words if word.lower() not in translations]):
                raise UsageError(f"{unknown[0]!r} is not in {dictionary}")
            alternatives[place] = [own for word in words for own in translations.get(word.lower(), [word])]
        links.append(parts)
    release = nearsyn_spark.open(store)
    for name, words in alternatives.items():
        if not any(release.tables.spell(word) in release.tables.ids for word in words):
            click.echo(f"no word of {name!r} is in the vocabulary", err=True)
    found = release.disambiguate(alternatives, links, fallback, inflect or bool(dictionary))
    rows = [{"place": place, **msgspec.structs.asdict(own)} for place, own in found.items()]
    if output:
        return options.write_parquet(pa.Table.from_pylist(rows), output)
    if as_json:
        return print_json(rows)
    header = "among", "choice", "by", "strength", "best", "next"
    return print_columns(
        ((", ".join(own.alternatives), *msgspec.structs.astuple(own)[1:]) for own in found.values()), header
    )


COMMANDS = [clusters, keywords, estimate, disambiguate]
