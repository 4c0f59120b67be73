"""Training and testing every method on one set."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from nearsyn_spark.numeric.arrays import Array, fitting_cap
from nearsyn_spark.settings.sections import ChoiceSettings
from nearsyn_spark.stages.choice import features, scoring
from nearsyn_spark.stages.choice.context import views
from nearsyn_spark.stages.choice.examples import COUNTED_TEMPLATES, WordExamples
from nearsyn_spark.stages.choice.methods import combined, cosine, counting, discriminative
from nearsyn_spark.stages.choice.model import DEFAULT_METHOD, Model
from nearsyn_spark.stages.choice.synsets import Trainable
from nearsyn_spark.stages.choice.training import Background, Counted, Examples, Training

HELD_OUT = 0.1
MOST_A_SET = 60_000  # examples, so that the largest set fits a worker
FITS: dict[str, Callable[[Training], Model]] = {
    "discriminative": discriminative.fit,
    "cosine": cosine.fit,
    "pmi": counting.fit_pmi,
    "ngram": counting.fit_ngram,
    "network": counting.fit_network,
}
NEED_COUNTS = {"pmi", "ngram", "network"}


class Job(NamedTuple):
    methods: list[str]
    tests_ngram_view: bool
    background: Background
    settings: ChoiceSettings
    ids: Mapping[str, int]  # of every spelling, in the order that tasks number them
    limit: int


def _examples(synset: Trainable, of_word: Mapping[str, WordExamples]) -> tuple[Examples, Array]:
    parts, priors = [], np.zeros((1 + max(own.form for own in synset.spellings), synset.members))
    limit = fitting_cap(np.array([len(of_word[own.word].lots) for own in synset.spellings]), MOST_A_SET, MOST_A_SET)
    for word, member, form, count in synset.spellings:
        own = of_word[word].sampled(limit)
        labels = np.full(len(own.lots), member, np.int32), np.full(len(own.lots), form, np.int32)
        parts.append(Examples(own.contexts, *labels, own.counts, own.weights, own.lots))
        priors[form, member] += count
    return Examples(*map(np.concatenate, zip(*parts, strict=True))), priors


def _without(by_member: list[tuple[Array, Array]], totals: Array, tests: Examples) -> Counted:
    """The exact counts, less what the held-out examples gave."""
    keys, remaining = features.template_keys(tests.contexts, COUNTED_TEMPLATES), []
    for member, (own_keys, counts) in enumerate(by_member):
        taken = (keys != features.ABSENT) & (tests.members == member)[:, None]
        remaining.append((np.append(own_keys, keys[taken]), np.append(counts, -tests.counts[np.nonzero(taken)[0]])))
    return counting.counted(remaining, totals - np.bincount(tests.members, tests.counts, len(totals)))


def fit_set(
    synset: Trainable, of_word: Mapping[str, WordExamples], counts_of_word: Mapping[str, tuple[Array, Array]], job: Job
) -> Iterator[dict[str, Any]]:
    """For each method, a row of `classifiers` that also holds its rows of `evaluation`."""
    methods, ngram_view, background, settings, *_ = job
    examples, priors = _examples(synset, of_word)
    words = [own.word for own in synset.spellings if own.form == 0]
    held_out, space = examples.lots < HELD_OUT, background.space
    whole = Training(examples, priors, np.array([job.ids[word] for word in words]), None, background, settings)
    tests = examples.select(held_out & (examples.forms == 0))
    partial = whole if methods == [DEFAULT_METHOD] else replace(whole, examples=examples.select(~held_out))
    if NEED_COUNTS.intersection(methods):
        by_member = [counts_of_word[word] for word in words]
        whole = replace(whole, counted=counting.counted(by_member, priors[0]))
        partial = replace(partial, counted=_without(by_member, priors[0], tests))
    for method in methods:
        if method == DEFAULT_METHOD:
            tested, model = combined.fit_and_test(whole, held_out)
        else:
            tested, model = FITS[method](partial), FITS[method](whole)
        evaluation, every = [], {}
        for view, copies in views(tests.contexts, ngram_view).items():
            every[view] = scores = tested.scores(np.concatenate(copies), space)
            if method == DEFAULT_METHOD:
                scores = space.with_articles(scores, np.concatenate(copies), words)
            if len(scores):
                members, weights = np.tile(tests.members, len(copies)), np.tile(tests.weights, len(copies))
                row = scoring.measures(scores, members, weights, priors[0], method == DEFAULT_METHOD, len(copies))
                evaluation.append({"view": view, **row})
        if method == DEFAULT_METHOD:
            rate = settings.false_alarm_rate / synset.sets_a_word
            model.threshold = scoring.alarm_threshold(
                every["whole"], model.prior[0], tests.members, tests.weights, rate
            )
        yield model.to_row(synset.id) | {"evaluation": evaluation}
