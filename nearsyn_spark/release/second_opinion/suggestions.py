"""`suggest` with a second opinion. Where no substitute is well ahead, the first few are ranked again by

score + MODEL_WEIGHT · log P_model(substitute | the text as it was written, and then with a gap)
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.release.second_opinion import ModelName, load_model
from nearsyn_spark.release.second_opinion.questions import Question, Written, ask_about_edit, read_before
from nearsyn_spark.stages.results import Results
from nearsyn_spark.stages.writing.query.suggester import Suggester, Suggestion, Target

if TYPE_CHECKING:
    from nearsyn_spark.release.second_opinion.masked_model import MaskedModel

# These were chosen with DistilBERT on Swords' development set.
SUBSTITUTES_ASKED = 10
SURE_LEAD = 1.0  # The model is not asked if the best substitute's score is this far above the next.
MODEL_WEIGHT = 0.3


class AdvisedSuggester(Suggester):
    def __init__(self, suggester: Suggester, model: MaskedModel) -> None:
        super().__init__(suggester.tables)
        self.usage = suggester.usage  # Its tables are read only once.
        self._model = model

    def _suggest_batch(self, targets: Sequence[Target], top: int) -> list[Results[Suggestion]]:
        answers = super()._suggest_batch(targets, max(top, SUBSTITUTES_ASKED))
        doubtful = [number for number, suggestions in enumerate(answers) if not _is_sure(suggestions)]
        questions = [question for number in doubtful for question in _make_questions(targets[number], answers[number])]
        opinions = iter(self._model.log_probabilities(questions))
        for number in doubtful:
            suggestions = answers[number]
            opinion = np.concatenate([next(opinions) for _ in suggestions[:SUBSTITUTES_ASKED]])
            answers[number] = _rank_again(suggestions, opinion)
        return [suggestions[:top] for suggestions in answers]


def advise_suggester(suggester: Suggester, model_name: ModelName | None) -> Suggester:
    """Give a suggester its second opinion, if a model is named."""
    return suggester if model_name is None else AdvisedSuggester(suggester, load_model(model_name))


def _is_sure(suggestions: Sequence[Suggestion]) -> bool:
    return len(suggestions) < 2 or suggestions[0].score - suggestions[1].score >= SURE_LEAD


def _make_questions(target: Target, suggestions: Sequence[Suggestion]) -> list[Question]:
    """There is one for each substitute, since they may take different articles."""
    text = target.text
    written = Written(read_before(text, target.start), text[target.start : target.end])
    return [
        ask_about_edit(text, suggestion.start, suggestion.end, suggestion.replacement, suggestion.word, written)
        for suggestion in suggestions[:SUBSTITUTES_ASKED]
    ]


def _rank_again(suggestions: Results[Suggestion], opinion: Array) -> Results[Suggestion]:
    """Scores only rise, so the substitutes that the model was not asked about, or cannot spell, gain no place."""
    if np.isnan(opinion).all():
        return suggestions
    gains = MODEL_WEIGHT * np.nan_to_num(opinion - np.nanmin(opinion))
    revised = list(suggestions)
    for place, gain in enumerate(gains.tolist()):
        revised[place] = replace(revised[place], score=revised[place].score + gain)
    return Results(Suggestion, sorted(revised, key=lambda suggestion: -suggestion.score), suggestions.total)
