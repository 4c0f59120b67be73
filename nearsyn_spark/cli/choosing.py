"""The commands that use the classifiers."""

from collections.abc import Sequence
from functools import partial

import click

import nearsyn_spark
from nearsyn_spark.cli import options
from nearsyn_spark.cli.batches import print_rows, run_on_parquet
from nearsyn_spark.cli.output import (
    Form,
    print_columns,
    print_data,
)
from nearsyn_spark.errors import UsageError
from nearsyn_spark.settings import Settings
from nearsyn_spark.settings.methods import DEFAULT_METHOD, METHODS
from nearsyn_spark.stages.choice.query.chooser import Reason, check_method_name
from nearsyn_spark.stages.choice.query.gaps import Gap, read_gaps

LEAST_GAPS_A_PROCESS = 10_000  # They take a quarter of a second, which is worth a fork.


def _list_features(reasons: Sequence[Reason], sign: int) -> str:
    return ", ".join(reason.feature for reason in reasons if reason.weight * sign > 0)


def _choose_one(store: str, sentence: str, among: str, method: str, second_opinion: str | None, form: Form) -> None:
    candidates = nearsyn_spark.open(store).choose(sentence, among, method, second_opinion)
    if form != "text":
        print_data(candidates, form)
        return
    print_columns(
        (candidate.word, candidate.score if candidate.probability is None else round(candidate.probability, 3))
        for candidate in candidates
    )
    best = candidates[0]
    for label, sign in (("for", 1), ("against", -1)):
        if features := _list_features(best.reasons, sign):
            click.echo(f"{label} {best.word}: {features}")
    was_asked = best.second_opinion is not None
    if was_asked:
        opinions = (f"{candidate.word} {candidate.second_opinion:.3f}" for candidate in candidates)
        click.echo(f"second opinion: {', '.join(opinions)}")
    if best.method != method:
        sources = "and the second opinion" if was_asked else "alone"
        click.echo(f"These words are not a trained set, so they are ranked by co-occurrence counts {sources}.")


def _choose_rows(store: str, path: str, method: str, second_opinion: str | None, form: Form) -> None:
    release = nearsyn_spark.open(store)
    header, gaps = read_gaps(path)

    def choose_for(part: Sequence[Gap]) -> list[str | None]:
        return release.choose_many(((gap.sentence, gap.candidates) for gap in part), method, second_opinion)

    if second_opinion or len(gaps) < 2 * LEAST_GAPS_A_PROCESS:  # A transformer uses all the cores by itself.
        chosen = choose_for(gaps)
    else:
        # This takes 20 ms to import, which a single gap must not pay.
        from nearsyn_spark.cli.processes import answer_in_processes

        chosen = answer_in_processes(choose_for, gaps, LEAST_GAPS_A_PROCESS)
    if None in chosen:
        click.echo(
            f"nearsyn: {chosen.count(None):,} of {len(chosen):,} rows have no choice: "
            "a row needs a sentence with one ___, and a candidate that the release knows",
            err=True,
        )
    rows = [[*gap.cells, word] for gap, word in zip(gaps, chosen, strict=True)]
    print_rows([*header, "choice"], rows, form)


def _choose_parquet(
    store: str, path: str, output: str, method: str, second_opinion: str | None, settings: Settings
) -> None:
    # Spark takes a second to import, which the other ways of choosing must not pay.
    from nearsyn_spark.pipeline import batch

    answer = partial(batch.choose, store=store, method=method, second_opinion=second_opinion)
    run_on_parquet("choices", path, output, settings, answer)


@click.command()
@click.argument("sentence", required=False)
@click.option("--among", metavar="WORD,WORD", help="The candidates.")
@click.option("--input", "gaps", metavar="GAPS.tsv", help="Many gaps: columns `candidates` and `sentence`.")
@click.option("--output", metavar="DIR", help="Run as a Spark job, from parquet in --input to parquet here.")
@options.store
@click.option("--method", default=DEFAULT_METHOD, show_default=True, help=f"One of {', '.join(METHODS)}.")
@options.second_opinion
@options.remote
@options.settings
@options.form
def choose(
    sentence: str | None,
    among: str | None,
    gaps: str | None,
    output: str | None,
    store: str,
    method: str,
    second_opinion: str | None,
    settings: Settings,
    form: Form,
) -> None:
    """Rank candidates for the ___ in SENTENCE."""
    check_method_name(method)
    if sentence and among and not gaps and not output:
        _choose_one(store, sentence, among, method, second_opinion, form)
    elif not gaps or sentence or among:
        raise UsageError(
            'give either --input, or a sentence and --among: choose "an ___ message" --among error,mistake'
        )
    elif output:
        _choose_parquet(store, gaps, output, method, second_opinion, settings)
    else:
        _choose_rows(store, gaps, method, second_opinion, form)
