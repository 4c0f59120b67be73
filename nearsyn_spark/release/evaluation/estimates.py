"""How well the models of `estimate` predict text that they never saw."""

import msgspec
import numpy as np

from nearsyn_spark.errors import InputError
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.release.release import Release
from nearsyn_spark.stages.estimation.bigrams import Bigrams
from nearsyn_spark.stages.estimation.models import Models

# Data recovery takes words of these counts a million, and pairs seen this often, as its authors did.
BAND, LEAST_DELETED = (55, 280), 5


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
    """The adjacent words of the vocabulary."""
    runs = [run for line in text.split("\n") for run in (*line.split(), "</s>")]
    known = release.tables.tokeniser.ids_of_runs(runs, release.tables.ids, -1)
    tokens = np.array([id for run in runs for id in known[run]], np.int64)
    both = (tokens[:-1] | tokens[1:]) >= 0
    return tokens[:-1][both], tokens[1:][both]


def _partners(pairs: Bigrams) -> Array:
    """For each context, the one that is next to it in frequency."""
    order, partners = np.argsort(-pairs.context_probabilities, kind="stable"), np.arange(pairs.words)
    order = order[: len(order) // 2 * 2]
    partners[order] = order.reshape(-1, 2)[:, ::-1].ravel()
    return partners


def _separation(real: Array, random: Array) -> float:
    """The accuracy, on one half, of the threshold that is best on the other."""
    cuts = np.sort(np.append(real[::2], random[::2]))
    right = np.searchsorted(np.sort(random[::2]), cuts) - np.searchsorted(np.sort(real[::2]), cuts)
    cut = cuts[right.argmax()]
    return float(np.mean(real[1::2] >= cut) + np.mean(random[1::2] < cut)) / 2


def _recovery(models: Models, real: Array, band: Array, attested: Array) -> Recovery | None:
    """`real` and `attested` are keys of pairs. A pair's estimate never uses its own count."""
    if len(real) < 20:
        return None
    chance, size = np.random.default_rng(0), models.pairs.words
    drawn = chance.choice(band, 4 * len(real)) * size + chance.choice(band, 4 * len(real))
    drawn = drawn[(models.pairs.count(*np.divmod(drawn, size)) == 0) & ~np.isin(drawn, attested)][: len(real)]
    if len(drawn) < 20:
        return None
    sides = [np.divmod(keys, size) for keys in (chance.permutation(real), drawn)]
    by_chance = [models.pairs.by_chance(*own) for own in sides]
    estimated = (expected * models.lift(*own) for expected, own in zip(by_chance, sides, strict=True))
    return Recovery(len(real), _separation(*estimated), _separation(*by_chance))


def on_text(release: Release, text: str) -> EstimateReport:
    models, (first, second) = release.estimator.models, bigrams_of(release, text)
    if not len(first):
        raise InputError("the text has no two adjacent words of the vocabulary")
    keys, times = np.unique(first * models.pairs.words + second, return_counts=True)
    first, second = np.divmod(keys, models.pairs.words)
    counts, rivals = models.pairs.count(first, second), _partners(models.pairs)[second]
    unseen = counts == 0
    contested = unseen & (models.pairs.count(first, rivals) == 0) & (rivals != second)

    def scores(model: str) -> ModelScores:
        own = models.probability(model, first, second)
        rival = models.probability(model, first[contested], rivals[contested])
        errors = np.where(np.isclose(own[contested], rival, 1e-9, 0), 0.5, own[contested] < rival)
        return ModelScores(
            model,
            float(np.exp(-np.average(np.log(own), weights=times))),
            float(np.exp(-np.average(np.log(own[unseen]), weights=times[unseen]))) if unseen.any() else None,
            float(np.average(errors, weights=times[contested])) if contested.any() else None,
        )

    per_million = 1e6 * release.tables.word_counts / release.tables.word_counts.sum()
    in_band = (per_million >= BAND[0]) & (per_million <= BAND[1])
    recoveries = (
        _recovery(models, keys[in_band[first] & in_band[second] & own], np.flatnonzero(in_band), keys)
        for own in (counts >= LEAST_DELETED, unseen)
    )
    pairs, new, tests = (int(own.sum()) for own in (times, times[unseen], times[contested]))
    return EstimateReport(pairs, new, tests, list(map(scores, release.estimator.names)), *recoveries)
