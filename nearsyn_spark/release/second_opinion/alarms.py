"""`check` with a second opinion. The model is asked about the alarms that pass their threshold, or nearly do:

margin = the counts' margin + MODEL_WEIGHT · (log P_model(suggestion) − log P_model(written word) − USUAL_ODDS)
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.release.second_opinion import ModelName, load_model
from nearsyn_spark.release.second_opinion.questions import Question, ask_about_edit
from nearsyn_spark.stages.writing.query.alarms import Alarm, Prose
from nearsyn_spark.stages.writing.query.wording import Slot

if TYPE_CHECKING:
    from nearsyn_spark.release.second_opinion.masked_model import MaskedModel

# These were chosen with DistilBERT, on edited prose and on the tuning half of the made-up miscollocations.
ALLOWANCE = 1.5
MODEL_WEIGHT = 0.5
USUAL_ODDS = 3.0  # Lower log-odds count against an alarm: the model too favours the commoner wording.


class ModelReviewer:
    allowance = ALLOWANCE

    def __init__(self, model: MaskedModel, language: str) -> None:
        self._model = model
        self._language = language

    def review(self, prose: Prose, alarms: list[Alarm]) -> list[Alarm]:
        """Where the model cannot spell one of the two words, the counts decide alone."""
        gains = np.nan_to_num(MODEL_WEIGHT * (self.measure_log_odds(prose, alarms) - USUAL_ODDS))
        reviewed = [
            alarm._replace(margin=alarm.margin - self.allowance + gain)
            for alarm, gain in zip(alarms, gains.tolist(), strict=True)
        ]
        return [alarm for alarm in reviewed if alarm.margin >= 0]

    def measure_log_odds(self, prose: Prose, alarms: list[Alarm]) -> Array:
        """Return the model's log-odds of each alarm's suggestion against the written word."""
        questions = [question for alarm in alarms for question in self._make_questions(prose, alarm)]
        suggested, written = np.reshape(self._model.log_probabilities(questions), (-1, 2)).T
        return suggested - written

    def _make_questions(self, prose: Prose, alarm: Alarm) -> Iterator[Question]:
        text = prose.content
        start = prose.tokens[alarm.start].start
        end = prose.tokens[alarm.end - 1].end
        edit = Slot(text, start, end, self._language).fill(alarm.suggestion)
        yield ask_about_edit(text, edit.start, end, edit.replacement, edit.word)
        yield ask_about_edit(text, start, end, text[start:end], text[start:end])


def make_reviewer(model_name: ModelName | None, language: str) -> ModelReviewer | None:
    return None if model_name is None else ModelReviewer(load_model(model_name), language)
