"""Comparing a grid of contexts, associations and similarities, all from one scan and count."""

import logging
from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import msgspec

from nearsyn_spark.pipeline.request import Request
from nearsyn_spark.release.evaluation import thesaurus
from nearsyn_spark.release.evaluation.judgments import Judgments
from nearsyn_spark.release.evaluation.thesaurus import RatingScores, SynonymScores
from nearsyn_spark.release.release import Release
from nearsyn_spark.settings import Settings
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.stages.query import ReleaseTables

log = logging.getLogger("nearsyn")


class Grid(NamedTuple):
    contexts: Sequence[str]
    associations: Sequence[str]
    similarities: Sequence[str]


class Result(msgspec.Struct):
    """`scores.recall` is comparative: against the right answers that any thesaurus of the grid found."""

    context: str
    association: str
    similarity: str
    scores: SynonymScores
    ratings: dict[str, RatingScores]


def sweep(
    store: Store, corpus: Sequence[str], settings: Settings, grid: Grid, judgments: Judgments, queries: int
) -> list[Result]:
    cells = list(product(grid.contexts, grid.associations, grid.similarities))
    requests = [Request(store, corpus, _settings_of(settings, *cell)) for cell in cells]
    depth = settings.similarity.neighbours
    lists = []
    ratings = []
    with store.locked(settings.refresh.lock_seconds):
        scanned = requests[0].resolver()["scanned_corpus"]
        for request in requests:
            request.given["scanned_corpus"] = scanned
        counted = ReleaseTables(store.files, store.path, requests[0].build(["count"]), settings)
        [gold] = judgments.synonyms(counted).values()
        step = max(1, len(gold) // queries)
        gold = dict(list(gold.items())[::step][:queries])
        for cell, request in zip(cells, requests, strict=True):
            log.info("sweep: %s", " × ".join(cell))
            request.given["query_ids"] = [counted.ids[word] for word in gold]
            release = Release(ReleaseTables(store.files, store.path, request.build(["similar"]), request.settings))
            lists.append(thesaurus.lists_of(release.table("thesaurus"), gold))
            ratings.append(judgments.rating_scores(release))
    reachable = thesaurus.pool_answers(gold, lists, depth)
    results = [
        Result(*cell, thesaurus.score_synonyms(neighbours, gold, depth, reachable), rating_scores)
        for cell, neighbours, rating_scores in zip(cells, lists, ratings, strict=True)
    ]
    return sorted(results, key=lambda result: -result.scores.hit_at_10)


def _settings_of(settings: Settings, context: str, association: str, similarity: str) -> Settings:
    changes = {"association.context": context, "association.measure": association, "similarity.measure": similarity}
    return settings.updated({**changes, "similarity.rerank": "none"})


def _dash_pattern(number: int) -> Any:
    """A solid line, then dashes, then dashes with more and more dots between."""
    return (0, (6, 1, *[1, 1] * (number - 1))) if number else "-"


def plot(results: Sequence[Result], path: str) -> None:
    """Precision against comparative recall, rank by rank: a panel a context, a colour a similarity."""
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    contexts = sorted({result.context for result in results})
    associations = sorted({result.association for result in results})
    similarities = sorted({result.similarity for result in results})
    colours = {name: f"C{number}" for number, name in enumerate(similarities)}
    dashes = {name: _dash_pattern(number) for number, name in enumerate(associations)}
    figure = Figure(figsize=(4.2 * len(contexts) + 1.8, 4), layout="constrained")
    [row_of_panels] = figure.subplots(1, len(contexts), sharex=True, sharey=True, squeeze=False)
    panels = dict(zip(contexts, row_of_panels, strict=True))
    for result in results:
        panels[result.context].plot(
            result.scores.recall,
            result.scores.precision,
            color=colours[result.similarity],
            linestyle=dashes[result.association],
            linewidth=1.3,
        )
    for context, panel in panels.items():
        panel.set(title=context, xlabel="comparative recall")
        panel.grid(alpha=0.3)
    panels[contexts[0]].set(ylabel="precision", ylim=(0, None))
    key = [Line2D([], [], color=colour, label=name) for name, colour in colours.items()]
    key += [Line2D([], [], color="grey", linestyle=dash, label=name) for name, dash in dashes.items()]
    figure.legend(handles=key, loc="outside right center", frameon=False)
    figure.savefig(path, dpi=110)
