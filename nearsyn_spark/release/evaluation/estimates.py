"""How well the models of `estimate` predict text that they never saw."""

from typing import NamedTuple

import msgspec
import numpy as np

from nearsyn_spark.errors import InputError
from nearsyn_spark.language.tokeniser import END, mark_text
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.release.release import Release
from nearsyn_spark.stages.estimation.bigrams import Bigrams
from nearsyn_spark.stages.estimation.models import Models

# Data recovery takes words of these counts a million, and pairs seen this often, as Dagan, Marcus and Markovitch did.
LEAST_PER_MILLION = 55
MOST_PER_MILLION = 280
LEAST_DELETED_COUNT = 5
FEWEST_RECOVERED = 20  # With fewer pairs, an accuracy would be noise.
DRAWS_A_PAIR = 4  # Some of the pairs drawn at random turn out to be real.
TIE_TOLERANCE = 1e-9


class Pairs(NamedTuple):
    """The distinct pairs of adjacent words in a text."""

    first: Array
    second: Array
    occurrences: Array


class ModelScores(msgspec.Struct):
    model: str
    perplexity: float
    unseen_perplexity: float | None  # of the pairs that training never saw
    pseudo_word_error: float | None


class Recovery(msgspec.Struct):
    """Telling real pairs from random ones without their own counts."""

    pairs: int
    by_similarity: float
    by_frequency: float


class EstimateReport(msgspec.Struct):
    pairs: int
    unseen: int
    pseudo_words: int
    models: list[ModelScores]
    deleted_pairs: Recovery | None
    new_pairs: Recovery | None


def bigrams_of(release: Release, text: str) -> tuple[Array, Array]:
    """The ids of the adjacent words of a text, where both are in the vocabulary."""
    runs = [run for line in mark_text(text).split("\n") for run in (*line.split(), END)]
    ids_of_run = release.tables.tokeniser.ids_of_runs(runs, release.tables.ids, -1)
    tokens = np.array([id for run in runs for id in ids_of_run[run]], np.int64)
    are_known = (tokens[:-1] >= 0) & (tokens[1:] >= 0)
    return tokens[:-1][are_known], tokens[1:][are_known]


def on_text(release: Release, text: str) -> EstimateReport:
    models = release.estimator.models
    trained = models.pairs
    first, second = bigrams_of(release, text)
    if not len(first):
        raise InputError("the text has no two adjacent words of the vocabulary")
    keys, occurrences = np.unique(first * trained.words + second, return_counts=True)
    first, second = np.divmod(keys, trained.words)
    pairs = Pairs(first, second, occurrences)

    trained_counts = trained.count(first, second)
    is_unseen = trained_counts == 0
    # A pseudo-word test sets an unseen pair against one with an equally frequent context, which is unseen too.
    rivals = _nearest_in_frequency(trained)[second]
    is_contested = is_unseen & (trained.count(first, rivals) == 0) & (rivals != second)

    word_counts = release.tables.word_counts
    per_million = 1e6 * word_counts / word_counts.sum()
    is_middling = (per_million >= LEAST_PER_MILLION) & (per_million <= MOST_PER_MILLION)
    are_middling = is_middling[first] & is_middling[second]
    middling_words = np.flatnonzero(is_middling)
    deleted_keys = keys[are_middling & (trained_counts >= LEAST_DELETED_COUNT)]
    new_keys = keys[are_middling & is_unseen]
    return EstimateReport(
        pairs=int(occurrences.sum()),
        unseen=int(occurrences[is_unseen].sum()),
        pseudo_words=int(occurrences[is_contested].sum()),
        models=[_score_model(models, name, pairs, is_unseen, is_contested, rivals) for name in release.estimator.names],
        deleted_pairs=_score_recovery(models, deleted_keys, middling_words, keys),
        new_pairs=_score_recovery(models, new_keys, middling_words, keys),
    )


def _nearest_in_frequency(trained: Bigrams) -> Array:
    """Pair off the contexts in the order of their frequency, and give each one's partner. An odd one has itself."""
    by_frequency = np.argsort(-trained.context_probabilities, kind="stable")
    couples = by_frequency[: len(by_frequency) // 2 * 2].reshape(-1, 2)
    partners = np.arange(trained.words)
    partners[couples[:, 0]] = couples[:, 1]
    partners[couples[:, 1]] = couples[:, 0]
    return partners


def _score_model(
    models: Models, name: str, pairs: Pairs, is_unseen: Array, is_contested: Array, rivals: Array
) -> ModelScores:
    probabilities = models.probability(name, pairs.first, pairs.second)
    scores = ModelScores(name, _perplexity(probabilities, pairs.occurrences), None, None)
    if is_unseen.any():
        scores.unseen_perplexity = _perplexity(probabilities[is_unseen], pairs.occurrences[is_unseen])
    if is_contested.any():
        real = probabilities[is_contested]
        rival = models.probability(name, pairs.first[is_contested], rivals[is_contested])
        is_tie = np.isclose(real, rival, rtol=TIE_TOLERANCE, atol=0)
        errors = np.where(is_tie, 0.5, real < rival)
        scores.pseudo_word_error = float(np.average(errors, weights=pairs.occurrences[is_contested]))
    return scores


def _perplexity(probabilities: Array, occurrences: Array) -> float:
    return float(np.exp(-np.average(np.log(probabilities), weights=occurrences)))


def _score_recovery(models: Models, real_keys: Array, words: Array, attested_keys: Array) -> Recovery | None:
    """Tell real pairs from as many random pairs of `words` that neither the corpus nor the text has.

    A key is `first × vocabulary size + second`. A pair's estimate never uses its own count.
    """
    if len(real_keys) < FEWEST_RECOVERED:
        return None
    trained = models.pairs
    chance = np.random.default_rng(0)
    first = chance.choice(words, DRAWS_A_PAIR * len(real_keys))
    second = chance.choice(words, DRAWS_A_PAIR * len(real_keys))
    drawn_keys = first * trained.words + second
    is_unattested = (trained.count(first, second) == 0) & ~np.isin(drawn_keys, attested_keys)
    random_keys = drawn_keys[is_unattested][: len(real_keys)]
    if len(random_keys) < FEWEST_RECOVERED:
        return None
    real = np.divmod(chance.permutation(real_keys), trained.words)
    random = np.divmod(random_keys, trained.words)
    real_by_chance = trained.by_chance(*real)
    random_by_chance = trained.by_chance(*random)
    return Recovery(
        pairs=len(real_keys),
        by_similarity=_separate(real_by_chance * models.lift(*real), random_by_chance * models.lift(*random)),
        by_frequency=_separate(real_by_chance, random_by_chance),
    )


def _separate(real: Array, random: Array) -> float:
    """The accuracy, on the odd half of the scores, of the threshold that is best on the even half."""
    thresholds = np.sort(np.append(real[::2], random[::2]))
    random_below = np.searchsorted(np.sort(random[::2]), thresholds)
    real_below = np.searchsorted(np.sort(real[::2]), thresholds)
    best = thresholds[(random_below - real_below).argmax()]
    return float(np.mean(real[1::2] >= best) + np.mean(random[1::2] < best)) / 2
