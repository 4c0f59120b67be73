"""The commands for writers."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import click
import msgspec

import nearsyn_spark
from nearsyn_spark.cli import options
from nearsyn_spark.cli.batches import print_rows, run_on_parquet
from nearsyn_spark.cli.output import Form, make_printable, print_columns, print_csv, print_data, print_json
from nearsyn_spark.errors import InputError, UsageError
from nearsyn_spark.language.rows import find_header, table_rows
from nearsyn_spark.language.wordlists import local_text, read_words
from nearsyn_spark.release.release import Release
from nearsyn_spark.settings import Settings
from nearsyn_spark.settings.methods import DEFAULT_SENSITIVITY, SENSITIVITIES
from nearsyn_spark.stages.choice.query.gaps import split_candidates
from nearsyn_spark.stages.results import tabulate
from nearsyn_spark.stages.writing.query.checker import Finding
from nearsyn_spark.stages.writing.query.suggester import find_target
from nearsyn_spark.store.files import decode_file

HOW_TO_MARK = 'mark one word, as in "a [[big]] mistake"'


def _suggest_one(store: str, sentence: str, top: int, second_opinion: str | None, form: Form) -> None:
    target = find_target(sentence)
    if not target:
        raise UsageError(HOW_TO_MARK)
    suggestions = nearsyn_spark.open(store).suggest(*target, top, second_opinion)
    if form != "text":
        print_data(suggestions, form)
    elif suggestions:
        print_columns((suggestion.word, suggestion.score) for suggestion in suggestions)
    else:
        click.echo(f"nearsyn: this release has no substitute for {target.text[target.start : target.end]!r}", err=True)


def _suggest_rows(store: str, path: str, top: int, second_opinion: str | None, form: Form) -> None:
    text = local_text(path)
    header = find_header(text, {"sentence"})
    if not header:
        raise InputError(f"{path} needs a header row with the column `sentence`, once")
    rows = [row.cells for row in table_rows(text, header, path)]
    suggester = nearsyn_spark.open(store).advised_suggester(second_opinion)
    answers = suggester.suggest_marked([cells[header.columns[0]] for cells in rows], top)
    if None in answers:
        click.echo(f"nearsyn: {answers.count(None):,} of {len(rows):,} rows have no answer: {HOW_TO_MARK}", err=True)
    answered = [[*cells, words] for cells, words in zip(rows, answers, strict=True)]
    print_rows([*header.names, "suggestions"], answered, form)


@click.command()
@click.argument("sentence", required=False)
@click.option("--input", "sentences", metavar="FILE.tsv", help="Many sentences, in the column `sentence`.")
@click.option("--output", metavar="DIR", help="Run as a Spark job, from parquet in --input to parquet here.")
@options.store
@options.top(10)
@options.second_opinion
@options.remote
@options.settings
@options.form
def suggest(
    sentence: str | None,
    sentences: str | None,
    output: str | None,
    store: str,
    top: int,
    second_opinion: str | None,
    settings: Settings,
    form: Form,
) -> None:
    """Suggest substitutes for the [[word]] in SENTENCE, in its form."""
    if sentence and not sentences and not output:
        _suggest_one(store, sentence, top, second_opinion, form)
    elif sentence or not sentences:
        raise UsageError('give either --input, or a sentence: suggest "a [[big]] mistake"')
    elif output:
        from nearsyn_spark.pipeline import batch  # Spark takes a second to import.

        answer = partial(batch.suggest, store=store, top=top, second_opinion=second_opinion)
        run_on_parquet("suggestions", sentences, output, settings, answer)
    else:
        _suggest_rows(store, sentences, top, second_opinion, form)


def _read_input(name: str) -> str:
    return decode_file(sys.stdin.buffer.read(), "standard input") if name == "-" else local_text(name)


def _print_findings(findings: Sequence[tuple[str, Finding]]) -> None:
    for name, finding in findings:
        change = " ".join(f"{finding.original} -> {finding.replacement}".split())
        click.echo(f"{name}:{finding.line}:{finding.column}: {change} ({finding.explanation})")
        if finding.example:
            click.echo(f"    {make_printable(finding.example)}")


def checking_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give the command the options that decide what is flagged."""
    shared = [
        click.option(
            "--sensitivity",
            type=click.Choice(list(SENSITIVITIES)),
            default=DEFAULT_SENSITIVITY,
            show_default=True,
            help="The higher, the more errors are found, and the more good words are flagged.",
        ),
        click.option("--ignore", multiple=True, metavar="WORD,PHRASE", help="Words and phrases to leave as they are."),
        click.option("--ignore-file", "ignore_files", multiple=True, metavar="FILE", help="The same, one a line."),
        click.option("--induced", is_flag=True, help="Also use sets that were induced from the thesaurus."),
        options.second_opinion,
    ]
    for option in reversed(shared):
        command = option(command)
    return command


def list_ignored(release: Release, lists: Sequence[str], paths: Sequence[str]) -> list[str]:
    """Gather the terms of --ignore and --ignore-file."""
    ignored = [term for terms in lists for term in split_candidates(terms)]
    for path in paths:
        ignored += read_words(local_text(path), release.tables.tokeniser, path)
    return ignored


@click.command()
@click.argument("files", nargs=-1, required=True)
@options.store
@checking_options
@click.option("--examples", is_flag=True, help="Show a sentence of the corpus for each finding.")
@options.form
def check(
    files: tuple[str, ...],
    store: str,
    sensitivity: str,
    ignore: tuple[str, ...],
    ignore_files: tuple[str, ...],
    examples: bool,
    induced: bool,
    second_opinion: str | None,
    form: Form,
) -> None:
    """Find words in FILES (- for standard input) that go badly with their neighbours, and offer near-synonyms."""
    release = nearsyn_spark.open(store)
    ignored = list_ignored(release, ignore, ignore_files)
    texts = [(name, _read_input(name)) for name in files]
    findings = [
        (name, finding)
        for name, text in texts
        for finding in release.check(text, induced, sensitivity, ignored, examples, second_opinion)
    ]
    if form == "json":
        print_json([{"file": name, **msgspec.structs.asdict(finding)} for name, finding in findings])
    elif form == "csv":
        print_csv(tabulate(Finding, [finding for _, finding in findings], file=[name for name, _ in findings]))
    else:
        _print_findings(findings)
