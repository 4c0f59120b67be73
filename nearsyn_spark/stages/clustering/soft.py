"""Soft clusters, from the top down (Pereira, Tishby and Lee 1993).

P(c|u) ∝ exp(−β·KL(p_u ‖ p_c)), and a centroid p_c is the mean of the p_u, weighted by membership. As β rises, a
cluster becomes unstable once β·λ > 1, λ being the greatest variance of its members' (p_u − p_c) / √p_c. It is then
split along that direction. While β is low, clusters can also drift together; such twins are merged, and β rises on.
"""

import numpy as np
import scipy  # It loads `special` on first use, which spares every job that has no need of it.

from nearsyn_spark.numeric.arrays import Array

ROUNDS_AFTER_SPLIT = 12
ROUNDS_AT_END = 100
TOLERANCE = 1e-3  # Memberships have settled once none changes by this much in a round.
POWER_STEPS = 8
BETA_RISE = 1.15  # β goes this far past the point at which the next cluster becomes unstable.
GREATEST_BETA = 1e4
SPLIT_SHARPNESS = 4  # A member that lies one λ from the centre goes 98% to its side.
TWIN_COSINE = 0.8  # Two clusters whose memberships have a greater cosine show the same words.
CENTROID_FLOOR = 1e-12  # It keeps a centroid's logarithms finite.
TINY = 1e-300  # It keeps an empty cluster from dividing by zero.


def centroids_of(distributions: Array, memberships: Array) -> Array:
    sums = memberships.T @ distributions + CENTROID_FLOOR
    return sums / sums.sum(axis=1, keepdims=True)


def memberships_of(distributions: Array, centroids: Array, beta: float) -> Array:
    """Return P(c|u). The entropy of p_u is the same for every cluster, so only the cross-entropy counts."""
    return scipy.special.softmax(beta * distributions @ np.log(centroids).T, axis=1)


def _principal_components(distributions: Array, memberships: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """Return each cluster's λ, and each word's projection on that cluster's direction, by the power method."""
    centroids = centroids_of(distributions, memberships)
    weights = memberships / (memberships.sum(axis=0) + TINY)

    def deviations(projections: Array) -> Array:
        return np.sqrt((weights * projections**2).sum(axis=0))

    projections = random.standard_normal(memberships.shape)
    for _ in range(POWER_STEPS):
        projections -= (weights * projections).sum(axis=0)
        projections /= deviations(projections) + TINY
        directions = (weights * projections).T @ distributions / centroids
        projections = distributions @ directions.T
    return deviations(projections), projections


def _settle(distributions: Array, memberships: Array, beta: float, rounds: int) -> Array:
    """Update centroids and memberships in turn, and return the memberships."""
    for _ in range(rounds):
        before = memberships
        memberships = memberships_of(distributions, centroids_of(distributions, before), beta)
        if np.abs(memberships - before).max() < TOLERANCE:
            break
    return memberships


def _merge_twins(memberships: Array, paths: list[str]) -> tuple[Array, list[str]]:
    """Add each cluster to an earlier one that has nearly the same members, if there is one."""
    unit = memberships / (np.linalg.norm(memberships, axis=0) + TINY)
    are_twins = np.tril(unit.T @ unit > TWIN_COSINE, -1)
    merged = memberships.copy()
    is_kept = ~are_twins.any(axis=1)
    for cluster in np.flatnonzero(~is_kept)[::-1]:
        merged[:, are_twins[cluster].argmax()] += merged[:, cluster]
    return merged[:, is_kept], [path for path, kept in zip(paths, is_kept, strict=True) if kept]


def _settle_apart(
    distributions: Array, memberships: Array, paths: list[str], beta: float, rounds: int
) -> tuple[Array, list[str]]:
    """Settle the memberships, and merge twins and settle again until there are none."""
    while True:
        clusters = len(paths)
        memberships, paths = _merge_twins(_settle(distributions, memberships, beta, rounds), paths)
        if len(paths) == clusters:
            return memberships, paths


def _split(
    memberships: Array, paths: list[str], splitting: list[int], variances: Array, projections: Array
) -> tuple[Array, list[str]]:
    """Move part of each of these clusters into a new one, along its principal direction."""
    fractions_leaving = scipy.special.expit(SPLIT_SHARPNESS * projections[:, splitting] / variances[splitting])
    new_clusters = memberships[:, splitting] * fractions_leaving
    remaining = memberships.copy()
    remaining[:, splitting] -= new_clusters
    old_paths = [path + "0" if cluster in splitting else path for cluster, path in enumerate(paths)]
    new_paths = [paths[cluster] + "1" for cluster in splitting]
    return np.hstack([remaining, new_clusters]), old_paths + new_paths


def _drop_undone_splits(paths: list[str]) -> list[str]:
    """Keep only the bits at which both branches still lead to a cluster."""
    prefixes = {path[:length] for path in paths for length in range(len(path) + 1)}
    shortened = []
    for path in paths:
        bits = [bit for place, bit in enumerate(path) if {path[:place] + "0", path[:place] + "1"} <= prefixes]
        shortened.append("".join(bits) or "0")
    return shortened


def soft_clusters(distributions: Array, clusters: int) -> tuple[Array, list[str], float]:
    """Cluster rows that each sum to 1. Return P(c|u), each cluster's path of splits, and the last β.

    There are fewer clusters only if the rows cannot be told apart into so many.
    """
    random = np.random.default_rng(0)
    wanted = min(clusters, len(distributions))
    memberships = np.ones((len(distributions), 1))
    paths = [""]
    beta = 0.0
    while len(paths) < wanted and beta < GREATEST_BETA:
        variances, projections = _principal_components(distributions, memberships, random)
        if variances.max() * GREATEST_BETA < 1:  # The members of every cluster are alike.
            break
        beta = BETA_RISE * max(beta, 1 / variances.max())
        unstable = [cluster for cluster in np.argsort(-variances).tolist() if beta * variances[cluster] > 1]
        memberships, paths = _split(memberships, paths, unstable[: wanted - len(paths)], variances, projections)
        memberships, paths = _settle_apart(distributions, memberships, paths, beta, ROUNDS_AFTER_SPLIT)
        if len(paths) == wanted:
            memberships, paths = _settle_apart(distributions, memberships, paths, beta, ROUNDS_AT_END)
    if len(paths) < wanted:
        memberships, paths = _settle_apart(distributions, memberships, paths, beta, ROUNDS_AT_END)
    paths = _drop_undone_splits(paths)
    return memberships[:, np.argsort(paths)], sorted(paths), float(beta)
