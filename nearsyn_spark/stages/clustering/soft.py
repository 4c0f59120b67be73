"""Soft clusters, from the top down (Pereira, Tishby and Lee 1993).

P(c|u) ∝ exp(−β·KL(p_u ‖ p_c)), and a centroid p_c is the mean of the p_u, weighted by membership. As β rises, a
cluster becomes unstable once β·λ > 1, λ being the greatest variance of its members' (p_u − p_c) / √p_c. It is then
split along that direction.
"""

import numpy as np
from scipy import special

from nearsyn_spark.numeric.arrays import Array

ROUNDS, POWER_STEPS, RISE = 12, 8, 1.15
LAST_ROUNDS, TOLERANCE = 100, 1e-3
GREATEST_BETA = 1e4


def centroids_of(distributions: Array, memberships: Array) -> Array:
    sums = memberships.T @ distributions + 1e-12
    return sums / sums.sum(axis=1, keepdims=True)


def memberships_of(distributions: Array, centroids: Array, beta: float) -> Array:
    """The entropy of p_u is the same for every cluster, so only the cross-entropy counts."""
    return special.softmax(beta * distributions @ np.log(centroids).T, axis=1)


def _widest(distributions: Array, memberships: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """For each cluster, λ and its members' places along that direction, by the power method."""
    centroids, weights = centroids_of(distributions, memberships), memberships / (memberships.sum(axis=0) + 1e-300)
    places = random.standard_normal(memberships.shape)
    for _ in range(POWER_STEPS):
        places -= (weights * places).sum(axis=0)
        places /= np.sqrt((weights * places**2).sum(axis=0)) + 1e-300
        places = distributions @ ((weights * places).T @ distributions / centroids).T
    return np.sqrt((weights * places**2).sum(axis=0)), places


def _settled(distributions: Array, memberships: Array, beta: float, rounds: int) -> Array:
    for _ in range(rounds):
        before, memberships = memberships, memberships_of(distributions, centroids_of(distributions, memberships), beta)
        if np.abs(memberships - before).max() < TOLERANCE:
            break
    return memberships


def soft_clusters(distributions: Array, clusters: int) -> tuple[Array, list[str], float]:
    """Rows of `distributions` sum to 1. Gives P(c|u), each cluster's path of splits, and the last β."""
    memberships, paths, beta, random = np.ones((len(distributions), 1)), [""], 0.0, np.random.default_rng(0)
    while len(paths) < min(clusters, len(distributions)):
        spreads, places = _widest(distributions, memberships, random)
        if spreads.max() * GREATEST_BETA < 1:  # The members of every cluster are alike.
            break
        beta = RISE * max(beta, 1 / spreads.max())
        unstable = [own for own in np.argsort(-spreads) if beta * spreads[own] > 1][: clusters - len(paths)]
        taken = memberships[:, unstable] * special.expit(4 * places[:, unstable] / spreads[unstable])
        memberships[:, unstable] -= taken
        memberships = np.hstack([memberships, taken])
        for own in unstable:
            paths.append(paths[own] + "1")
            paths[own] += "0"
        memberships = _settled(distributions, memberships, beta, ROUNDS)
    memberships = _settled(distributions, memberships, beta, LAST_ROUNDS)
    return memberships[:, np.argsort(paths)], sorted(path or "0" for path in paths), float(beta)
