"""How much there is to train, and how it is shared among tasks."""

from collections.abc import Iterable, Sequence

import numpy as np

from nearsyn_spark.choice.model import DEFAULT_METHOD, KEYS
from nearsyn_spark.choice.synsets import Trainable
from nearsyn_spark.settings import ChoiceSettings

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
        # The cap on a word's examples, lowered if need be so that all sets together keep to their budget.
        self.limit, uses = settings.max_examples, np.array([own.count for synset in sets for own in synset.spellings])
        while self.limit > LEAST_LIMIT and np.minimum(uses, self.limit).sum() > settings.total_examples:
            self.limit = self.limit * 9 // 10
        self._sizes = np.array([sum(min(own.count, self.limit) for own in synset.spellings) for synset in sets], int)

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
