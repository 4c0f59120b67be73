"""Training and testing every method on one set."""

import importlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from nearsyn_spark.numeric.arrays import Array, fitting_cap
from nearsyn_spark.settings.methods import DEFAULT_METHOD, METHODS
from nearsyn_spark.settings.sections import ChoiceSettings
from nearsyn_spark.stages.choice import features, scoring
from nearsyn_spark.stages.choice.context import views
from nearsyn_spark.stages.choice.model import Model, log_softmax, weigh_articles
from nearsyn_spark.stages.choice.training import methods
from nearsyn_spark.stages.choice.training.examples import COUNTED_TEMPLATES
from nearsyn_spark.stages.choice.training.gathering import WordExamples
from nearsyn_spark.stages.choice.training.inputs import Background, ExactCounts, Examples, Training
from nearsyn_spark.stages.choice.training.methods import combined
from nearsyn_spark.stages.choice.training.synsets import BASE_FORM, Trainable

HELD_OUT_FRACTION = 0.1
MOST_EXAMPLES_A_SET = 60_000  # so that the largest set fits a worker

KeysAndCounts = tuple[Array, Array]
Row = dict[str, Any]


class Job(NamedTuple):
    """What is the same for every set."""

    methods: list[str]
    tests_ngram_view: bool
    background: Background
    settings: ChoiceSettings
    ids: Mapping[str, int]  # of every spelling in the vocabulary, in the order that tasks number them
    limit: int  # on each spelling's examples


def load_fit(method: str) -> Callable[[Training], Model]:
    """Return the function `fit` from the file that is named after a method."""
    return importlib.import_module(f"{methods.__name__}.{method}").fit


def fit_set(
    synset: Trainable,
    examples_of_word: Mapping[str, WordExamples],
    counts_of_word: Mapping[str, KeysAndCounts],
    job: Job,
) -> Iterator[Row]:
    """Yield for each method a row of `classifiers`, which also holds its rows of `evaluation`."""
    examples = _label_examples(synset, examples_of_word)
    member_ids = np.array([job.ids[word] for word in synset.words])
    training = Training(examples, _count_forms(synset), member_ids, None, job.background, job.settings)
    is_held_out = examples.split_keys < HELD_OUT_FRACTION
    is_test = is_held_out & (examples.forms == BASE_FORM)
    yield _fit_default_method(synset, training, is_held_out, is_test, job)

    baselines = [method for method in job.methods if method != DEFAULT_METHOD]
    if not baselines:
        return
    tests = examples.select(is_test)
    without_tests = replace(
        training, examples=examples.select(~is_held_out), priors=training.priors_without(is_held_out)
    )
    totals = training.priors[BASE_FORM]
    if any(METHODS[method].needs_counts for method in baselines):
        by_member = [counts_of_word[word] for word in synset.words]
        training = replace(training, exact_counts=ExactCounts.add_up(by_member, totals))
        without_tests = replace(without_tests, exact_counts=_subtract_tests(by_member, totals, tests))
    for method in baselines:
        fit = load_fit(method)
        tested = fit(without_tests)
        evaluation = []
        for view, contexts in _show_tests(tests, job):
            scores = tested.scores(contexts, job.background.space)
            evaluation.append(_evaluate(view, scores, tests, without_tests.priors[BASE_FORM], calibrated=False))
        yield fit(training).to_row(synset.id) | {"evaluation": evaluation}


def _fit_default_method(synset: Trainable, training: Training, is_held_out: Array, is_test: Array, job: Job) -> Row:
    """It is tested in the course of its training, and its test also sets the threshold of `check`."""
    space = job.background.space
    tests = training.examples.select(is_test)
    in_first_half = training.examples.split_keys < HELD_OUT_FRACTION / 2
    tested, model = combined.fit_and_test(training, is_held_out, in_first_half)
    prior = tested.model.prior[BASE_FORM]
    model.threshold = np.inf
    evaluation = []
    for view, contexts in _show_tests(tests, job):
        evidence = tested.model.evidence(contexts, space)
        if view == "whole":
            rate = job.settings.false_alarm_rate / synset.sets_a_word
            scores = log_softmax(evidence + prior)
            model.threshold = scoring.alarm_threshold(scores, prior, tests.members, tests.weights, rate)
        rescalings = np.tile(tested.rescalings[is_test], len(contexts) // len(tests.contexts))
        scores = weigh_articles(log_softmax(rescalings[:, None] * evidence + prior), contexts, synset.words, space)
        evaluation.append(_evaluate(view, scores, tests, prior, calibrated=True))
    return model.to_row(synset.id) | {"evaluation": evaluation}


def _show_tests(tests: Examples, job: Job) -> Iterator[tuple[str, Array]]:
    """Yield each view's name and contexts, which are one or more copies of all the tests, end to end."""
    if len(tests.contexts):
        for view, copies in views(tests.contexts, job.tests_ngram_view).items():
            yield view, np.concatenate(copies)


def _evaluate(view: str, scores: Array, tests: Examples, frequencies: Array, calibrated: bool) -> Row:
    """`frequencies` say which member is the commoner without the tests, for the baseline and for ties."""
    copies = len(scores) // len(tests.members)
    answers = np.tile(tests.members, copies)
    weights = np.tile(tests.weights, copies)
    return {"view": view, **scoring.measures(scores, answers, weights, frequencies, calibrated, copies)}


def _label_examples(synset: Trainable, examples_of_word: Mapping[str, WordExamples]) -> Examples:
    """Join the examples of all the set's spellings, each labelled with its member and form."""
    sizes = np.array([len(examples_of_word[spelling.word].contexts) for spelling in synset.spellings])
    limit = fitting_cap(sizes, MOST_EXAMPLES_A_SET, MOST_EXAMPLES_A_SET)
    parts = []
    for spelling in synset.spellings:
        sample = examples_of_word[spelling.word].sample(limit)
        members = np.full(len(sample.contexts), spelling.member, np.int32)
        forms = np.full(len(sample.contexts), spelling.form, np.int32)
        parts.append(Examples(sample.contexts, members, forms, sample.counts, sample.weights, sample.split_keys))
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def _count_forms(synset: Trainable) -> Array:
    """Return a matrix of forms × members that says how often each occurs in the corpus."""
    forms = 1 + max(spelling.form for spelling in synset.spellings)
    counts = np.zeros((forms, synset.members))
    for spelling in synset.spellings:
        counts[spelling.form, spelling.member] += spelling.count
    return counts


def _subtract_tests(by_member: list[KeysAndCounts], totals: Array, tests: Examples) -> ExactCounts:
    """Return the exact counts without what the held-out examples gave to them."""
    test_keys = features.template_keys(tests.contexts, COUNTED_TEMPLATES)
    remaining = []
    for member, (keys, counts) in enumerate(by_member):
        is_given = (test_keys != features.ABSENT) & (tests.members == member)[:, None]
        given_counts = tests.counts[np.nonzero(is_given)[0]]
        remaining.append((np.append(keys, test_keys[is_given]), np.append(counts, -given_counts)))
    return ExactCounts.add_up(remaining, totals - np.bincount(tests.members, tests.counts, len(totals)))
