"""Ranking candidates for a gap with a release's classifiers."""

from collections.abc import Sequence
from functools import cached_property

import msgspec
import numpy as np

from nearsyn_spark.arrays import Array
from nearsyn_spark.choice.context import MARKER_IDS, gap_context
from nearsyn_spark.choice.cosine import cosines, present_words
from nearsyn_spark.corpus.tokeniser import MARKERS
from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.lookup.tables import Tables
from nearsyn_spark.store import layouts

METHODS = "discriminative", "cosine"


class Candidate(msgspec.Struct, frozen=True):
    word: str
    score: float


class Chooser:
    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self._models: dict[tuple[int, str], tuple[Array, Array]] = {}

    @cached_property
    def _sets(self) -> list[dict]:
        if "synsets" not in self.tables.records:
            raise UsageError("this release has no classifiers: refresh it with --synsets FILE")
        return [row for row in self.tables.read("synsets").to_pylist() if row["trained"]]

    def _set_of(self, words: list[str]) -> dict:
        if not (holding := [row for row in self._sets if set(words) <= set(row["words"])]):
            asked, known = ",".join(words), [",".join(row["words"]) for row in self._sets]
            raise UsageError(f"no trained set holds {asked}{nearest_hint(asked, known, or_all=False)}")
        return min(holding, key=lambda row: len(row["words"]))

    def _model(self, id: int, method: str) -> tuple[Array, Array]:
        if (id, method) not in self._models:
            rows = [row for row in self.tables.rows(layouts.CLASSIFIERS, id).to_pylist() if row["method"] == method]
            ids = self.tables.ids | dict(zip(MARKERS, MARKER_IDS.tolist(), strict=True))
            features = np.array([ids[row["feature"]] for row in rows], np.int32)
            self._models[id, method] = features, np.array([row["weights"] for row in rows])
        return self._models[id, method]

    def choose(self, sentence: str, among: Sequence[str], method: str) -> list[Candidate]:
        if method not in METHODS:
            raise UsageError(f"there is no method {method!r}{nearest_hint(method, METHODS)}")
        words = [self.tables.spell(word) for word in among]
        synset = self._set_of(words)
        features, matrix = self._model(synset["id"], method)
        context = gap_context(sentence, self.tables.tokeniser, self.tables.ids)
        scores = dict(zip(synset["words"], cosines(present_words(context[None], features), matrix)[0], strict=True))
        counts = dict(zip(synset["words"], synset["counts"], strict=True))
        ranked = sorted(zip(among, words, strict=True), key=lambda pair: (-scores[pair[1]], -counts[pair[1]]))
        return [Candidate(typed, float(scores[word])) for typed, word in ranked]
