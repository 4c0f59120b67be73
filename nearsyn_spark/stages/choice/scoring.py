"""How well scores choose, and how sure `check` must be."""

from typing import Any

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.choice.model import rank_members

# `check` never speaks at lower odds than 20 to 1, nor unless the context itself gives odds of e to 1.
LEAST_LOG_ODDS = float(np.log(20))
LEAST_LOG_ODDS_FROM_CONTEXT = 1.0
THRESHOLD_MARGIN = 1e-3  # A threshold lies this far above the odds of the first example that must not be flagged.
CALIBRATION_BINS = 10
Z_95 = 1.96  # 95% of a normal distribution lies within this many standard deviations.
TINY = 1e-300  # A divisor is at least this, so that a sum over no examples gives 0.


def interval(rate: float, size: float) -> tuple[float, float]:
    """Return Wilson's 95% interval for a rate that was seen in a sample of that size."""
    z = Z_95
    middle = rate + z * z / (2 * size)
    spread = z * np.sqrt(rate * (1 - rate) / size + (z / (2 * size)) ** 2)
    scale = 1 + z * z / size
    return float((middle - spread) / scale), float((middle + spread) / scale)


def measures(
    scores: Array, answers: Array, weights: Array, counts: Array, calibrated: bool, copies: int = 1
) -> dict[str, Any]:
    """Return the measures in a row of the `evaluation` table.

    `counts` says how frequent each member is. Each example is in `copies` rows, a view of it in each. Scores that are
    `calibrated` are the logarithms of probabilities.
    """
    members = len(counts)
    ranked = rank_members(scores, counts)
    fractions = weights / weights.sum()
    is_right = ranked[:, 0] == answers
    accuracy = float(np.clip(fractions @ is_right, 0, 1))
    effective_size = 1 / (fractions @ fractions) / copies  # Kish's, for a weighted sample
    low, high = interval(accuracy, effective_size)
    return {
        "examples": round(len(answers) / copies),
        "accuracy": accuracy,
        "low": low,
        "high": high,
        "top_two": float(fractions @ (is_right | (ranked[:, 1] == answers))),
        "baseline": float(fractions @ (answers == counts.argmax())),
        "confusion": np.bincount(answers * members + ranked[:, 0], fractions, members * members).tolist(),
        "calibration": _measure_overconfidence(scores, is_right, fractions) if calibrated else None,
    }


def _measure_overconfidence(scores: Array, is_right: Array, fractions: Array) -> list[float]:
    """For each tenth of confidence, return how far it exceeds the accuracy, times its fraction of the examples."""
    confidence = np.exp(scores.max(axis=1))
    bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return np.bincount(bins, fractions * (confidence - is_right), CALIBRATION_BINS).tolist()


def odds_against(scores: Array, prior: Array) -> Array:
    """Return the log-odds of another member against the written one, indexed by [example, written, other].

    They are -inf where the other is ahead only by being more frequent.
    """
    odds = scores[:, None, :] - scores[:, :, None]
    prior_odds = prior[..., None, :] - prior[..., :, None]
    return np.where(odds - prior_odds >= LEAST_LOG_ODDS_FROM_CONTEXT, odds, -np.inf)


def alarm_threshold(scores: Array, prior: Array, answers: Array, weights: Array, rate: float) -> float:
    """Return the least log-odds at which `check` would flag at most `rate` of these rightly used words.

    That must hold for the words that were written, and also for all members, each weighed by the model's probability
    of it. The second steadies the figure where examples are few.
    """
    if not len(scores):
        return np.inf
    worst_odds = odds_against(scores, prior).max(axis=2)
    fractions = weights / max(weights.sum(), TINY)
    as_written = _find_cutoff(worst_odds[np.arange(len(answers)), answers], fractions, rate)
    as_expected = _find_cutoff(worst_odds.ravel(), (np.exp(scores) * fractions[:, None]).ravel(), rate)
    return max(LEAST_LOG_ODDS, as_written, as_expected)


def _find_cutoff(odds: Array, fractions: Array, rate: float) -> float:
    """Return the least odds that at most `rate` of the examples reach."""
    descending = np.argsort(-odds)
    is_too_many = np.cumsum(fractions[descending]) > rate
    if not is_too_many.any():
        return -np.inf
    return float(odds[descending[is_too_many.argmax()]]) + THRESHOLD_MARGIN
