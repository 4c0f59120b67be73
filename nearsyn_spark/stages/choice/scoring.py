"""How well scores choose, and how sure `check` must be."""

from typing import Any

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.choice.model import ranking

# `check` never speaks at lower odds than these, nor unless the context itself favours the other word.
LEAST_LOG_ODDS, LEAST_FROM_CONTEXT = float(np.log(20)), 1.0
BINS = 10


def interval(share: float, size: float) -> tuple[float, float]:
    """Wilson's 95% interval."""
    z = 1.96
    middle, spread = share + z * z / (2 * size), z * np.sqrt(share * (1 - share) / size + (z / (2 * size)) ** 2)
    return float((middle - spread) / (1 + z * z / size)), float((middle + spread) / (1 + z * z / size))


def measures(
    scores: Array, members: Array, weights: Array, counts: Array, calibrated: bool, views: int = 1
) -> dict[str, Any]:
    """A row of the `evaluation` table. `counts` are the members' own; each example is in `views` rows."""
    order, shares, size = ranking(scores, counts), weights / weights.sum(), len(counts)
    right = order[:, 0] == members
    accuracy, examples = float(np.clip(shares @ right, 0, 1)), 1 / (shares @ shares) / views
    low, high = interval(accuracy, examples)
    row = {
        "examples": round(len(members) / views),
        "accuracy": accuracy,
        "low": low,
        "high": high,
        "top_two": float(shares @ (right | (order[:, 1] == members))),
        "baseline": float(shares @ (members == counts.argmax())),
        "confusion": np.bincount(members * size + order[:, 0], shares, size * size).tolist(),
        "calibration": None,
    }
    if calibrated:
        confidence = np.exp(scores.max(axis=1))
        bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
        row["calibration"] = np.bincount(bins, shares * (confidence - right), BINS).tolist()
    return row


def objections(scores: Array, prior: Array) -> Array:
    """[example, written, other]: the log-odds of the other member against the written one; -inf where the
    other is ahead only by being more frequent."""
    odds, usual = scores[:, None, :] - scores[:, :, None], prior[..., None, :] - prior[..., :, None]
    return np.where(odds - usual >= LEAST_FROM_CONTEXT, odds, -np.inf)


def alarm_threshold(scores: Array, prior: Array, members: Array, weights: Array, rate: float) -> float:
    """The least log-odds at which at most `rate` of held-out examples are flagged: both as they came, and as the
    model's own probabilities expect, which steadies the figure where examples are few."""
    worst, shares = objections(scores, prior).max(axis=2), weights / max(weights.sum(), 1e-300)
    seen = (worst[np.arange(len(worst)), members], shares)
    expected = (worst.ravel(), (np.exp(scores) * shares[:, None]).ravel())
    threshold = LEAST_LOG_ODDS if len(worst) else np.inf
    for odds, mass in (seen, expected):
        order = np.argsort(-odds)
        too_many = np.cumsum(mass[order]) > rate
        if too_many.any():
            threshold = max(threshold, float(odds[order[too_many.argmax()]]) + 1e-3)
    return threshold
