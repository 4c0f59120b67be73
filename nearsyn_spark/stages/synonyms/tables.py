"""The `synonyms` table, which search exports are made from."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from nearsyn_spark.language.morphology import is_english
from nearsyn_spark.stages.similarity import rerank
from nearsyn_spark.stages.similarity.tables import SimilarityTables
from nearsyn_spark.stages.synonyms import classifier, features, stage
from nearsyn_spark.store import layouts
from nearsyn_spark.store.tables import Table


class SynonymTables:
    def __init__(self, similar: SimilarityTables) -> None:
        self.similar, self.count, self.store = similar, similar.count, similar.store

    @cached_property
    def _window_pairs(self) -> Table | None:
        count = self.count
        if count.context != "dependency" and count.window >= 2:
            return count.cooccurrence
        return count.window_pairs(2) if count.plan.reach >= 2 and not count.plan.fragments else None

    def pairs(self) -> features.Pairs:
        words, patterns = self.count.word_list, self.count.settings.patterns
        lists = stage.nearest(self.store.scan(self.similar.candidates))
        ids, means = rerank.mean_similarities(lists.sort_by("word_id"))
        known = self.similar.lexicon._replace(hubness=np.bincount(ids, means, len(words)))
        pairs = features.near_pairs(lists, words, known)
        sources: list[tuple[Table | None, dict[str, Sequence[str]]]] = [
            (self._window_pairs, {"adjacent": ["1"], "one apart": ["2"]}),
            (self.count.patterns, {"glossed": patterns.gloss, "opposed": patterns.opposite}),
        ]
        together = [
            stage.counts_together(self.store.scan(table), pairs, groups) if table else np.zeros((2, len(pairs.first)))
            for table, groups in sources
        ]
        return features.with_lexicon(features.with_usage(pairs, np.vstack(together), known.counts), words, known)

    @cached_property
    def synonyms(self) -> Table | None:
        """Words that share documents are on one topic, and no substitutes."""
        if self.count.context == "document":
            return None

        def make() -> pa.Table:
            is_proven = self._window_pairs is not None and is_english(self.count.word_list)
            return classifier.judged(self.pairs(), self.count.words, is_proven)

        sources = [self.similar.candidates, self._window_pairs, self.count.patterns, self.count.settings.patterns]
        return self.store.table(layouts.SYNONYMS, [*sources, classifier.shipped()], make)
