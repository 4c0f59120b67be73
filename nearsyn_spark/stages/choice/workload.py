"""How much there is to train, and how it is shared among tasks."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import fitting_cap, positions_in
from nearsyn_spark.settings.sections import ChoiceSettings
from nearsyn_spark.stages.choice.model import DEFAULT_METHOD, KEYS
from nearsyn_spark.stages.choice.synsets import Trainable

# Beyond this many sets, only the default method is trained unless others are asked for.
FEW_SETS = 500
SET_OVERHEAD = 300  # in examples
LEAST_LIMIT = 200


def spelling_counts(sets: Iterable[Trainable]) -> dict[str, int]:
    return dict(sorted({(own.word, own.count) for synset in sets for own in synset.spellings}))


class Workload:
    def __init__(self, sets: Sequence[Trainable], settings: ChoiceSettings) -> None:
        self.sets, self.settings, self.counts = sets, settings, spelling_counts(sets)
        self.is_small = len(sets) <= FEW_SETS
        chosen = settings.methods or (KEYS if self.is_small else ())
        self.methods = [method for method in KEYS if method == DEFAULT_METHOD or method in chosen]
        uses = np.array([own.count for synset in sets for own in synset.spellings])
        self.limit = fitting_cap(uses, settings.total_examples, settings.max_examples, LEAST_LIMIT)  # a word
        self._sizes = np.array([sum(min(own.count, self.limit) for own in synset.spellings) for synset in sets], int)

    def hidden_from_vectors(self, words: pa.Array) -> list[int]:
        """The ids of the members. A word's vector that showed which members it stood by would give held-out
        examples away. With many sets, most words are members and each counts for little, so none is hidden."""
        ids = positions_in(pa.array(list(self.counts), pa.string()), words)
        return sorted(ids[ids >= 0].tolist()) if self.is_small else []

    def rows_to_hold(self, stored_rows: int) -> float:
        """Over all sets. An occurrence may be stored as several n-grams, which `stored_rows` shows."""
        occurrences = sum(min(count, self.limit) for count in self.counts.values())
        return float(self._sizes.sum()) * max(1, stored_rows / max(occurrences, 1) / 2)

    def packed(self, partitions: int) -> list[list[Trainable]]:
        """Runs of sets of equal cost. Neighbours in a file often share words, and the table comes out sorted."""
        costs = SET_OVERHEAD + self._sizes
        tasks: list[list[Trainable]] = [[] for _ in range(partitions)]
        middles = np.cumsum(costs) - costs // 2
        for synset, task in zip(self.sets, middles * partitions // max(costs.sum(), 1), strict=True):
            tasks[task].append(synset)
        return [own for own in tasks if own] or [[]]
