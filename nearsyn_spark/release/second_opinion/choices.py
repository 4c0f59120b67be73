"""`choose` with a second opinion. Where the release is unsure of a gap, its candidates get

log P(word) = log softmax(MODEL_WEIGHT · log P_model(word) + RELEASE_WEIGHT · log P_release(word))
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from nearsyn_spark.errors import UsageError
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.release.second_opinion import ModelName, load_model
from nearsyn_spark.release.second_opinion.questions import Question
from nearsyn_spark.settings.methods import DEFAULT_METHOD
from nearsyn_spark.stages.choice.context import split_at_gap
from nearsyn_spark.stages.choice.model import log_softmax
from nearsyn_spark.stages.choice.query.chooser import Candidate, Chooser, list_candidates
from nearsyn_spark.stages.results import Results

if TYPE_CHECKING:
    from nearsyn_spark.release.second_opinion.masked_model import MaskedModel

# These were fitted with DistilBERT, on gaps of the training text that the classifiers had not learnt from.
SURE = 0.95  # The model is not asked if the release gives a candidate this probability.
MODEL_WEIGHT = 0.7
RELEASE_WEIGHT = 0.35


class AdvisedChooser:
    """Answers as a Chooser does, but asks a model about the gaps of which that is unsure."""

    def __init__(self, chooser: Chooser, model: MaskedModel) -> None:
        self._chooser = chooser
        self._model = model

    def choose(self, sentence: str, among: Iterable[str] | str, method: str) -> Results[Candidate]:
        candidates = self._chooser.choose(sentence, among, method)
        words = tuple(candidate.word for candidate in candidates)
        if self._is_sure(words, candidates[0].probability):
            return candidates
        [opinion] = self._model.log_probabilities([_make_question(sentence, words)])
        if np.isnan(opinion).any():
            return candidates
        scores = combine_scores(np.array([candidate.score for candidate in candidates]), opinion)
        revised = [
            replace(
                candidate,
                score=float(score),
                probability=None if candidate.probability is None else float(np.exp(score)),
                second_opinion=float(np.exp(model_score)),
            )
            for candidate, score, model_score in zip(candidates, scores, log_softmax(opinion), strict=True)
        ]
        return Results(Candidate, sorted(revised, key=lambda candidate: -candidate.score))

    def choose_many(
        self, sentences: Sequence[object], among: Sequence[object], method: str
    ) -> tuple[list[str | None], Array]:
        chosen, probabilities = self._chooser.choose_many(sentences, among, method)
        questions = {}
        for row, choice in enumerate(chosen):
            words = list_candidates(among[row])
            if choice is not None and not self._is_sure(words, probabilities[row]):
                questions[row] = _make_question(str(sentences[row]), words)

        opinions = self._model.log_probabilities(list(questions.values()))
        for (row, question), opinion in zip(questions.items(), opinions, strict=True):
            if np.isnan(opinion).any():
                continue
            scores = combine_scores(self._score(str(sentences[row]), question.words), opinion)
            chosen[row] = question.words[scores.argmax()]
            if not np.isnan(probabilities[row]):
                probabilities[row] = np.exp(scores.max())
        return chosen, probabilities

    def _is_sure(self, words: tuple[str, ...], probability: float | None) -> bool:
        """A probability is trusted only if the classifier has learnt from examples of every candidate."""
        if len(words) == 1:
            return True
        return probability is not None and probability >= SURE and self._chooser.has_learnt_all(words)

    def _score(self, sentence: str, candidates: tuple[str, ...]) -> Array:
        words = tuple(map(self._chooser.tables.spell, candidates))
        [scores], _ = self._chooser.scores(self._chooser.reader.contexts([sentence]), words, DEFAULT_METHOD)
        return scores


def advise_chooser(chooser: Chooser, model_name: ModelName | None, method: str) -> Chooser | AdvisedChooser:
    """Give a chooser its second opinion, if a model is named."""
    if model_name is None:
        return chooser
    if method != DEFAULT_METHOD:
        raise UsageError(f"a second opinion is weighed against probabilities, which only {DEFAULT_METHOD} gives")
    return AdvisedChooser(chooser, load_model(model_name))


def combine_scores(release_scores: Array, model_scores: Array) -> Array:
    return log_softmax(MODEL_WEIGHT * model_scores + RELEASE_WEIGHT * release_scores)


def _make_question(sentence: str, words: tuple[str, ...]) -> Question:
    sides = split_at_gap(sentence)
    assert sides  # The chooser has answered.
    before, after = sides
    return Question(before, words, after)
