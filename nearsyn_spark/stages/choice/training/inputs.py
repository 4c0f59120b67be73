"""What a method is trained from."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from nearsyn_spark.numeric.arrays import Array, run_starts
from nearsyn_spark.settings.sections import ChoiceSettings
from nearsyn_spark.stages.choice import features
from nearsyn_spark.stages.choice.space import WordSpace
from nearsyn_spark.stages.choice.training.expectations import Expectations
from nearsyn_spark.stages.choice.training.synsets import BASE_FORM


class Examples(NamedTuple):
    """The examples of one set. `WordExamples` says what the last three columns mean."""

    contexts: Array
    members: Array
    forms: Array
    counts: Array
    weights: Array
    split_keys: Array

    def select(self, keep: Array) -> "Examples":
        return self if keep.all() else Examples(*(column[keep] for column in self))


@dataclass(frozen=True)
class Background:
    """What is known from the rest of the corpus."""

    space: WordSpace
    expectations: Expectations
    word_counts: Array
    window: int  # the greatest distance of two words that a link joins
    links: sparse.csr_array | None  # words × words: t-scores, if a method needs them and the corpus has pairs


class ExactCounts(NamedTuple):
    """How often each feature occurred with each member in the whole corpus, and how often each member did."""

    features: Array  # sorted keys
    counts: Array  # features × members
    totals: Array

    @staticmethod
    def add_up(by_member: list[tuple[Array, Array]], totals: Array) -> "ExactCounts":
        """Add up each member's keys and counts, in which a key may repeat and a count may be negative."""
        all_keys = np.sort(np.concatenate([keys for keys, _ in by_member]))
        distinct = all_keys[run_starts(all_keys)]
        sums = [np.bincount(np.searchsorted(distinct, keys), counts, len(distinct)) for keys, counts in by_member]
        return ExactCounts(distinct, np.stack(sums, axis=1).clip(0).astype(float), totals)

    def count_pairs(self, reach: int) -> tuple[Array, Array]:
        """Return the words that stood within `reach` of a member, and a matrix of them × members with how often."""
        ids = features.first_ids(self.features)
        keep = features.are_of_templates(self.features, features.pairs_within(reach)) & (ids >= 0)
        word_ids, rows = np.unique(ids[keep], return_inverse=True)
        sums = [np.bincount(rows, counts[keep], len(word_ids)) for counts in self.counts.T]
        return word_ids, np.stack(sums, axis=1, dtype=float)


@dataclass(frozen=True)
class Training:
    """All that a method's `fit` is given for one set."""

    examples: Examples
    priors: Array  # forms × members: their counts
    member_ids: Array  # in the vocabulary, or RARE_WORD
    exact_counts: ExactCounts | None  # if a method needs them
    background: Background
    settings: ChoiceSettings

    @property
    def members(self) -> int:
        return self.priors.shape[1]

    def count_by_form(self, places: Array | slice, weights: Array | None = None) -> Array:
        """Return a matrix of forms × members with the number of these examples, or the sum of their `weights`."""
        cells = self.examples.forms[places] * self.members + self.examples.members[places]
        chosen_weights = None if weights is None else weights[places]
        return np.bincount(cells, chosen_weights, self.priors.size).reshape(self.priors.shape)

    def priors_without(self, is_held_out: Array) -> Array:
        """Return the counts less the occurrences that the held-out examples stand for."""
        return np.maximum(np.rint(self.priors - self.count_by_form(is_held_out, self.examples.weights)), 0)

    @cached_property
    def base_forms(self) -> Examples:
        """The examples of the members as they were given, without those of their inflections."""
        return self.examples.select(self.examples.forms == BASE_FORM)


def weights_by_key(word_ids: Array, weights: Array) -> tuple[Array, Array]:
    """Turn sorted words and their rows of weights into a model's, without the words that weigh nothing."""
    keys = features.word_keys(word_ids)
    keep = weights.any(axis=1) & (keys != features.ABSENT)
    return keys[keep], weights[keep]
