"""The accuracy of the classifiers: as measured in training, on the user's text, or on a file of gaps."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import numpy as np

from nearsyn_spark.errors import InputError
from nearsyn_spark.language.rows import find_columns
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.release.release import Release
from nearsyn_spark.settings.methods import DEFAULT_METHOD
from nearsyn_spark.stages.choice import scoring
from nearsyn_spark.stages.choice.context import views
from nearsyn_spark.stages.choice.model import log_softmax
from nearsyn_spark.stages.choice.query.gaps import Gap
from nearsyn_spark.stages.choice.query.text import Text
from nearsyn_spark.stages.choice.tables import Classifiers

MOST_GAPS_A_SET = 2000  # enough for a margin of about two points
BASE_FORM = 0
EvaluationRow = dict[str, Any]  # a row of the table `evaluation`, with the set's `words`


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
    sets: list[EvaluationRow]


def summarise(rows: Sequence[EvaluationRow]) -> ChoiceReport:
    """Sum up each method and view over all sets. Whole sentences come first, and then the most accurate."""
    groups = defaultdict(list)
    for row in rows:
        groups[row["method"], row["view"]].append(row)
    summaries = [_summarise_method(method, view, group) for (method, view), group in groups.items()]
    summaries.sort(key=lambda summary: (summary.view != "whole", -summary.accuracy))
    return ChoiceReport(summaries, list(rows))


def _summarise_method(method: str, view: str, rows: list[EvaluationRow]) -> Summary:
    def column(name: str) -> Array:
        return np.array([row[name] for row in rows])

    examples = column("examples").clip(1)
    calibration_error = None
    if method == DEFAULT_METHOD:  # The others' scores are not probabilities.
        error_by_confidence = np.average(column("calibration"), axis=0, weights=examples)
        calibration_error = float(np.abs(error_by_confidence).sum())
    set_margins = (column("high") - column("low")) / 2
    return Summary(
        method=method,
        view=view,
        sets=len(rows),
        examples=int(examples.sum()),
        accuracy=float(column("accuracy").mean()),
        margin=float(np.linalg.norm(set_margins)) / len(rows),
        pooled=float(np.average(column("accuracy"), weights=examples)),
        top_two=float(column("top_two").mean()),
        baseline=float(column("baseline").mean()),
        calibration_error=calibration_error,
    )


def from_training(release: Release) -> ChoiceReport:
    """Report the accuracy on the examples that were held out when the classifiers were trained."""
    words = release.tables.read("synsets", "words")["words"]
    rows = release.table("evaluation").sort_by("synset_id").to_pylist()
    return summarise([{"words": words[row["synset_id"]].as_py(), **row} for row in rows])


def measure_set(release: Release, words: tuple[str, ...], contexts: Array, answers: Array) -> Iterator[EvaluationRow]:
    """Test each method, in each view, on these contexts of one set. `answers` are places in `words`."""
    for method in release.tables.facts(Classifiers).methods:
        is_calibrated = method == DEFAULT_METHOD
        for view, copies in views(contexts).items():
            scores, counts = release.chooser.scores(np.concatenate(copies), words, method)
            if is_calibrated:
                scores = log_softmax(scores)
            all_answers = np.tile(answers, len(copies))
            weights = np.ones(len(all_answers))
            measures = scoring.measures(scores, all_answers, weights, counts, is_calibrated, len(copies))
            yield {"words": list(words), "method": method, "view": view, **measures}


def on_text(release: Release, content: str) -> ChoiceReport:
    """Each occurrence of a member in its base form is a gap, and the author's word is the answer."""
    text = Text.of(release.chooser, content)
    rows: list[EvaluationRow] = []
    for set_id, occurrences in release.members.by_set(text).items():
        in_base_form = np.flatnonzero(occurrences.forms == BASE_FORM)
        if not len(in_base_form):
            continue
        sample = np.random.default_rng(set_id).permutation(in_base_form)[:MOST_GAPS_A_SET]
        words = tuple(release.chooser.synset(set_id)["words"])
        contexts = text.contexts(occurrences.starts[sample], occurrences.ends[sample])
        rows += measure_set(release, words, contexts, occurrences.members[sample])
    if not rows:
        raise InputError("the text holds no member of a trained set")
    return summarise(rows)


def on_gaps(release: Release, header: list[str], gaps: list[Gap], name: str) -> ChoiceReport:
    """Test on a file of gaps that has a column `answer`."""
    columns = find_columns(header, {"answer"})
    if not columns:
        raise InputError(f"{name} needs a column `answer`")
    sentences = defaultdict(list)
    answers = defaultdict(list)
    for gap in gaps:
        words = tuple(map(release.tables.spell, gap.candidates))
        typed_answer = gap.cells[columns[0]].strip(' "')
        answer = release.tables.spell(typed_answer)
        if len(words) < 2 or answer not in words:
            raise InputError(
                f"{name}: the answer {typed_answer!r} must be one of several candidates, not of {gap.candidates}"
            )
        sentences[words].append(gap.sentence)
        answers[words].append(words.index(answer))
    rows: list[EvaluationRow] = []
    for words in sentences:
        contexts = release.chooser.reader.contexts(sentences[words])
        rows += measure_set(release, words, contexts, np.array(answers[words]))
    return summarise(rows)
