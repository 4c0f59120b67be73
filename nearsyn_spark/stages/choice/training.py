"""What a method is trained from."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.settings.sections import ChoiceSettings
from nearsyn_spark.stages.choice.model import WordSpace


class Examples(NamedTuple):
    contexts: Array
    members: Array
    forms: Array
    counts: Array  # how often each was seen
    weights: Array  # how many occurrences each stands for, those not sampled included
    lots: Array  # a number in [0, 1) from the nearest words, for splitting: repeats of an example stay together

    def select(self, keep: Array) -> "Examples":
        return self if keep.all() else Examples(*(column[keep] for column in self))


@dataclass(frozen=True)
class Background:
    """The rest of the corpus."""

    space: WordSpace
    expectations: Array  # see methods/combined.py
    word_counts: Array
    window: int
    links: sparse.csr_array | None  # t-scores, for the network method


class Counted(NamedTuple):
    """Exact counts: how often each feature occurred with each member, and how often each member did."""

    features: Array
    counts: Array
    totals: Array


@dataclass(frozen=True)
class Training:
    examples: Examples
    priors: Array  # forms × members: their counts
    member_ids: Array  # in the vocabulary, or RARE_WORD
    counted: Counted | None
    background: Background
    settings: ChoiceSettings

    @property
    def members(self) -> int:
        return self.priors.shape[1]

    @cached_property
    def base_forms(self) -> Examples:
        return self.examples.select(self.examples.forms == 0)


def draws(weights: Array, random: np.random.Generator) -> Array:
    """One epoch: as many draws as examples, each in proportion to its weight, shuffled."""
    cumulative = np.cumsum(weights)
    points = (np.arange(len(weights)) + random.random()) * (weights.sum() / max(len(weights), 1))
    return random.permutation(np.searchsorted(cumulative, points).clip(max=len(weights) - 1))
