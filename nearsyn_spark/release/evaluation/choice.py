"""The accuracy of the classifiers: as measured in training, on the user's own text, or on a file of gaps."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import numpy as np

from nearsyn_spark.errors import InputError
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.release.release import Release
from nearsyn_spark.settings.methods import DEFAULT_METHOD
from nearsyn_spark.stages.choice import scoring
from nearsyn_spark.stages.choice.context import views
from nearsyn_spark.stages.choice.model import log_softmax
from nearsyn_spark.stages.choice.query.gaps import Gap
from nearsyn_spark.stages.choice.query.text import Text

MOST_A_SET = 2000


class Summary(msgspec.Struct):
    """`accuracy` is the mean over sets, with its 95% `margin`; `pooled` weighs each example alike."""

    method: str
    view: str
    sets: int
    examples: int
    accuracy: float
    margin: float
    pooled: float
    top_two: float
    baseline: float
    calibration_error: float | None


class ChoiceReport(msgspec.Struct):
    methods: list[Summary]
    sets: list[dict[str, Any]]


def _summary(method: str, view: str, rows: list[dict[str, Any]]) -> Summary:
    def column(name: str) -> Array:
        return np.array([row[name] for row in rows])

    sizes, calibration = column("examples").clip(1), None
    if method == DEFAULT_METHOD:
        calibration = float(np.abs(np.average(column("calibration"), 0, sizes)).sum())
    margin = float(np.linalg.norm(column("high") - column("low")) / 2 / len(rows))
    accuracy, top_two, baseline = (float(column(name).mean()) for name in ("accuracy", "top_two", "baseline"))
    pooled = float(np.average(column("accuracy"), weights=sizes))
    return Summary(method, view, len(rows), int(sizes.sum()), accuracy, margin, pooled, top_two, baseline, calibration)


def summarised(rows: Sequence[dict[str, Any]]) -> ChoiceReport:
    groups = defaultdict(list)
    for row in rows:
        groups[row["method"], row["view"]].append(row)
    summaries = [_summary(*key, own) for key, own in groups.items()]
    return ChoiceReport(sorted(summaries, key=lambda own: (own.view != "whole", -own.accuracy)), list(rows))


def from_training(release: Release) -> ChoiceReport:
    words = release.tables.read("synsets", "words")["words"]
    rows = release.table("evaluation").sort_by("synset_id").to_pylist()
    return summarised([{"words": words[row["synset_id"]].as_py(), **row} for row in rows])


def measured(release: Release, words: tuple[str, ...], contexts: Array, answers: Array) -> Iterator[dict[str, Any]]:
    for method in release.tables.record("classifiers").facts["methods"]:
        for view, copies in views(contexts).items():
            scores, counts = release.chooser.scores(np.concatenate(copies), words, method)
            members, calibrated = np.tile(answers, len(copies)), method == DEFAULT_METHOD
            scores = log_softmax(scores) if calibrated else scores
            row = scoring.measures(scores, members, np.ones(len(members)), counts, calibrated, len(copies))
            yield {"words": list(words), "method": method, "view": view, **row}


def on_text(release: Release, content: str) -> ChoiceReport:
    """Each occurrence of a member is a gap, and the author's word is the answer."""
    text = Text(release.chooser, content)
    rows: list[dict[str, Any]] = []
    for id, found in release.members.by_set(text).items():
        if len(own := np.flatnonzero(found.forms == 0)):
            own = np.random.default_rng(id).permutation(own)[:MOST_A_SET]
            words = tuple(release.chooser.synset(id)["words"])
            rows += measured(release, words, text.contexts(found.starts[own], found.ends[own]), found.members[own])
    if not rows:
        raise InputError("the text holds no member of a trained set")
    return summarised(rows)


def on_gaps(release: Release, header: list[str], gaps: list[Gap], name: str) -> ChoiceReport:
    if "answer" not in (names := [cell.lower() for cell in header]):
        raise InputError(f"{name} needs a column `answer`")
    groups = defaultdict(list)
    for gap in gaps:
        words, answer = tuple(map(release.tables.spell, gap.candidates)), gap.cells[names.index("answer")].strip(' "')
        if len(words) < 2 or release.tables.spell(answer) not in words:
            raise InputError(
                f"{name}: the answer {answer!r} must be one of several candidates, not of {gap.candidates}"
            )
        groups[words].append((gap.sentence, words.index(release.tables.spell(answer))))
    rows: list[dict[str, Any]] = []
    for words, own in groups.items():
        sentences, answers = zip(*own, strict=True)
        rows += measured(release, words, release.chooser.reader.contexts(sentences), np.array(answers))
    return summarised(rows)
