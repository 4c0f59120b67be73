"""Comparing a grid of contexts, associations and similarities, all from one scan and count."""

import logging
from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import msgspec

from nearsyn_spark.pipeline.refresh import Pipeline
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
    keys, cells = ("association.context", "association.measure", "similarity.measure"), list(product(*grid))
    changes = [
        {**dict(zip(keys, cell, strict=True)), "similarity.rerank": "none", "export.files": []} for cell in cells
    ]
    pipelines = [Pipeline(store, corpus, settings.updated(change)) for change in changes]
    counted = ReleaseTables(store.files, store.path, pipelines[0].build(["count"]), settings)
    [gold] = judgments.synonyms(counted).values()
    gold = dict(list(gold.items())[:: max(1, len(gold) // queries)][:queries])
    lists, ratings, depth = [], [], settings.similarity.neighbours
    for cell, pipeline in zip(cells, pipelines, strict=True):
        log.info("sweep: %s", " × ".join(cell))
        pipeline.count.plan, pipeline.similar.query_ids = pipelines[0].count.plan, [counted.ids[word] for word in gold]
        release = Release(ReleaseTables(store.files, store.path, pipeline.build(["similar"]), pipeline.settings))
        lists.append(thesaurus.lists_of(release.table("thesaurus"), gold))
        ratings.append(judgments.rating_scores(release))
    reachable = thesaurus.pooled(gold, lists, depth)
    scores = [thesaurus.score_synonyms(own, gold, depth, reachable) for own in lists]
    results = [Result(cell[0], cell[1], cell[2], scores[at], ratings[at]) for at, cell in enumerate(cells)]
    return sorted(results, key=lambda result: -result.scores.hit_at_10)


def plot(results: Sequence[Result], path: str) -> None:
    """Precision against comparative recall, rank by rank: a panel a context, a colour a similarity."""
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    contexts, associations, similarities = (
        sorted({getattr(r, name) for r in results}) for name in Result.__struct_fields__[:3]
    )
    colours = {name: f"C{number}" for number, name in enumerate(similarities)}
    dashes: dict[str, Any] = {
        name: (0, (6, 1, *[1, 1] * (number - 1))) if number else "-" for number, name in enumerate(associations)
    }
    figure = Figure(figsize=(4.2 * len(contexts) + 1.8, 4), layout="constrained")
    panels = dict(
        zip(contexts, figure.subplots(1, len(contexts), sharex=True, sharey=True, squeeze=False)[0], strict=True)
    )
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
