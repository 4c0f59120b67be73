"""How much there is to train, and how it is shared among tasks."""

from collections.abc import Iterable, Sequence

import numpy as np

from nearsyn_spark.numeric.arrays import fitting_cap
from nearsyn_spark.settings.methods import DEFAULT_METHOD, METHODS
from nearsyn_spark.settings.sections import ChoiceSettings
from nearsyn_spark.stages.choice.training.synsets import Trainable

# Unless they are asked for, the other methods are trained beside the default one only where they cost little: for at
# most so many sets and, if they need exact counts from another pass over the corpus, so many tokens read in that pass.
FEW_SETS = 500
FEW_TOKENS = 1_000_000_000
SET_OVERHEAD = 300  # Training a set takes as long as this many more examples would.
LEAST_LIMIT = 200  # `choice.total_examples` never lowers a word's examples much below this.


def spelling_counts(sets: Iterable[Trainable]) -> dict[str, int]:
    """Return the count of each spelling of the sets, in alphabetical order."""
    return dict(sorted({(spelling.word, spelling.count) for synset in sets for spelling in synset.spellings}))


class Workload:
    """The sets to train, the methods to train for them, and the `limit` on each spelling's examples."""

    def __init__(self, sets: Sequence[Trainable], settings: ChoiceSettings, corpus_tokens: int) -> None:
        self.sets = sets
        self.settings = settings
        self.counts = spelling_counts(sets)
        self.has_few_sets = len(sets) <= FEW_SETS
        self.methods = [name for name in METHODS if self._is_wanted(name, corpus_tokens)]
        self.needs_counts = any(METHODS[name].needs_counts for name in self.methods)
        self.needs_links = any(METHODS[name].needs_links for name in self.methods)
        counts_in_sets = np.array([spelling.count for synset in sets for spelling in synset.spellings])
        self.limit = fitting_cap(counts_in_sets, settings.total_examples, settings.max_examples, LEAST_LIMIT)
        self._examples_of_set = np.array([self._count_examples(synset) for synset in sets], int)

    def _is_wanted(self, method: str, corpus_tokens: int) -> bool:
        if method == DEFAULT_METHOD:
            return True
        if self.settings.methods:
            return method in self.settings.methods
        return self.has_few_sets and (corpus_tokens <= FEW_TOKENS or not METHODS[method].needs_counts)

    def _count_examples(self, synset: Trainable) -> int:
        return sum(min(spelling.count, self.limit) for spelling in synset.spellings)

    def rows_to_hold(self, stored_rows: int) -> float:
        """Estimate the rows that all tasks together receive.

        An occurrence may be stored as several n-grams, which shows in `stored_rows`. A row of those takes about half
        the memory that an example does in training.
        """
        occurrences = sum(min(count, self.limit) for count in self.counts.values())
        rows_an_occurrence = stored_rows / max(occurrences, 1)
        return float(self._examples_of_set.sum()) * max(1, rows_an_occurrence / 2)

    def pack(self, partitions: int) -> list[list[Trainable]]:
        """Cut the sets into runs of equal cost. Neighbours in a file often share words, and the table stays sorted."""
        costs = SET_OVERHEAD + self._examples_of_set
        midpoints = np.cumsum(costs) - costs // 2
        task_of_set = midpoints * partitions // max(costs.sum(), 1)
        tasks: list[list[Trainable]] = [[] for _ in range(partitions)]
        for synset, task in zip(self.sets, task_of_set, strict=True):
            tasks[task].append(synset)
        return [sets for sets in tasks if sets] or [[]]
