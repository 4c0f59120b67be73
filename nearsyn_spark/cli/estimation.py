"""The look-ups that estimate pairs of words, and that choose by those estimates."""

import re
from collections.abc import Hashable, Iterable

import click
import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

import nearsyn_spark
from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import (
    Form,
    print_columns,
    print_csv,
    print_json,
    print_table,
)
from nearsyn_spark.errors import UsageError
from nearsyn_spark.language.dictionary import read_dictionary
from nearsyn_spark.language.wordlists import local_text, read_pairs
from nearsyn_spark.settings.methods import DEFAULT_MODEL
from nearsyn_spark.stages.choice.query.gaps import split_candidates


def _write_parquet(rows: pa.Table, path: str) -> None:
    files, resolved = options.to_write_file(path)
    with files.replace(resolved) as stream:
        pq.write_table(rows, stream)


@click.command()
@click.argument("pair", nargs=-1, metavar="[WORD CONTEXT]")
@click.option("--input", "path", metavar="PAIRS.tsv", help="Many pairs: a word and its context a row.")
@click.option("--output", metavar="FILE.parquet", help="Write the rows here.")
@click.option(
    "--model",
    default=DEFAULT_MODEL,
    help="similarity (the default), katz, good-turing, frequency, class, interpolated, cluster or all.",
)
@options.store
@options.form
def estimate(pair: tuple[str, ...], path: str | None, output: str | None, model: str, store: str, form: Form) -> None:
    """Show P(CONTEXT | WORD) and the pair's expected count, whether or not it was seen."""
    words_expected = 0 if path else 2
    if len(pair) != words_expected:
        raise UsageError("give either --input, or a word and a context: estimate drink tea")
    release = nearsyn_spark.open(store)
    if path:
        pairs = read_pairs(local_text(path), path)
    else:
        # This gives each word as the vocabulary spells it, and refuses one that it lacks.
        word, context = (release.tables.words[release.tables.id_of(typed)] for typed in pair)
        pairs = [(word, context)]
    models = release.estimator.names if model == "all" else [model]
    rows_by_model = []
    for name in models:
        estimates = release.estimate(pairs, name)
        rows_by_model.append(estimates.add_column(0, "model", pa.repeat(name, len(estimates))))
    rows = pa.concat_tables(rows_by_model)
    if output:
        _write_parquet(rows, output)
    else:
        print_table(rows, form)


def _parse_link(typed: str) -> list[str]:
    """Split an argument into its two lists of words, and its relation if it has one."""
    parts = re.sub(r"\s*([,;|])\s*", r"\1", typed).split()
    if len(parts) not in (2, 3):
        raise UsageError(f'{typed!r} must be two lists of words, as in "throw grenade,pocket"; write _ in a phrase')
    return parts


def _list_alternatives(word_lists: Iterable[str], dictionary: str | None) -> dict[Hashable, list[str]]:
    """Map each list, as it was typed, to its words, or to their translations if there is a dictionary."""
    translations = read_dictionary(dictionary) if dictionary else {}
    alternatives: dict[Hashable, list[str]] = {}
    for typed in word_lists:
        words = [word.replace("_", " ") for word in split_candidates(typed)]
        unknown = [word for word in words if word.lower() not in translations]
        if dictionary and unknown:
            raise UsageError(f"{unknown[0]!r} is not in {dictionary}")
        alternatives[typed] = [option for word in words for option in translations.get(word.lower(), [word])]
    return alternatives


@click.command()
@click.argument("pairs", nargs=-1, required=True, metavar='"WORDS WORDS [RELATION]"...')
@click.option("--dictionary", metavar="FILE", help="The words are to be translated: FreeDict's, or rows of words.")
@click.option("--inflect", is_flag=True, help="Count the English forms of each word together.")
@click.option("--fallback/--no-fallback", default=True, help="Use similar words where counts do not decide.")
@click.option("--output", metavar="FILE.parquet", help="Write the decisions here.")
@options.store
@options.form
def disambiguate(
    pairs: tuple[str, ...],
    dictionary: str | None,
    inflect: bool,
    fallback: bool,
    output: str | None,
    store: str,
    form: Form,
) -> None:
    """Choose among alternatives, or abstain: disambiguate "throw grenade,pocket". A list that is written twice gets
    one answer. RELATION is a distance, a dependency label or `near`, for either order; by default, any."""
    links = [_parse_link(typed) for typed in pairs]
    alternatives = _list_alternatives((words for link in links for words in link[:2]), dictionary)
    release = nearsyn_spark.open(store)
    for name, words in alternatives.items():
        if not any(release.tables.spell(word) in release.tables.ids for word in words):
            click.echo(f"no word of {name!r} is in the vocabulary", err=True)
    decisions = release.disambiguate(alternatives, links, fallback, inflect or bool(dictionary))
    rows = [{"place": place, **msgspec.structs.asdict(decision)} for place, decision in decisions.items()]
    if output:
        _write_parquet(pa.Table.from_pylist(rows), output)
        return
    if form == "json":
        print_json(rows)
        return
    if form == "csv":
        print_csv(decisions.to_arrow())
        return
    lines = []
    for decision in decisions.values():
        among, *outcome = msgspec.structs.astuple(decision)
        lines.append((", ".join(among), *outcome))
    print_columns(lines, ("among", "choice", "by", "strength", "best", "next"))
