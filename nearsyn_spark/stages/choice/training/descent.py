"""The kernel of the discriminative method: generalised probabilistic descent on the classification error.

Let g be the cosines of an example with the members' columns, k the member that was written, and G the η-mean of the
other members' g, which is their greatest if η is infinite. The loss is l = 1 / (1 + exp(−γ·(G − g_k))).

With s = ε·γ·l·(1 − l), each word of the example gains s in column k, and loses s · G·g_j^(η−1) / Σ g^η in the column of
each rival j. That is −ε·∂l/∂g for every column.
"""

import math

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import inline, kernel

LEAST_COSINE = 1e-9  # A cosine may turn negative, and then has no η-th power.
LEAST_SQUARE = 1e-300


@inline
def _find_strongest_rival(cosines: Array, written: int) -> int:
    strongest = 1 if written == 0 else 0
    for member in range(strongest + 1, len(cosines)):
        if member != written and cosines[member] > cosines[strongest]:
            strongest = member
    return strongest


@inline
def _weigh_rivals(cosines: Array, written: int, eta: float, pulls: Array) -> float:
    """Return G, and set each rival's pull to −∂G/∂g."""
    members = len(cosines)
    strongest = _find_strongest_rival(cosines, written)
    if not math.isfinite(eta):
        for member in range(members):
            pulls[member] = -1.0 if member == strongest else 0.0
        return float(cosines[strongest])
    # The powers are taken relative to the greatest, so that a large η cannot underflow.
    greatest = max(float(cosines[strongest]), LEAST_COSINE)
    total = 0.0
    for member in range(members):
        pulls[member] = 0.0 if member == written else (max(cosines[member], LEAST_COSINE) / greatest) ** eta
        total += pulls[member]
    mean = greatest * (total / (members - 1)) ** (1 / eta)
    for member in range(members):
        pulls[member] *= -mean / (total * max(cosines[member], LEAST_COSINE))
    return mean


@kernel
def descend(
    matrix: Array, offsets: Array, words: Array, answers: Array, order: Array, epsilons: Array, gamma: float, eta: float
) -> None:
    """Update a matrix of words × members once for each example in `order`. Its words lie between two `offsets`."""
    members = matrix.shape[1]
    squared_lengths = np.zeros(members)  # of the columns; they are kept up to date
    for row in matrix:
        for member in range(members):
            squared_lengths[member] += row[member] * row[member]
    sums = np.zeros(members)
    cosines = np.zeros(members)
    pulls = np.zeros(members)
    for turn, example in enumerate(order):
        present = words[offsets[example] : offsets[example + 1]]
        written = answers[example]
        for member in range(members):
            sums[member] = 0.0
            for word in present:
                sums[member] += matrix[word, member]
            cosines[member] = sums[member] / math.sqrt(max(squared_lengths[member] * len(present), LEAST_SQUARE))
        rivals_mean = _weigh_rivals(cosines, written, eta, pulls)
        pulls[written] = 1.0
        loss = 1 / (1 + math.exp(-gamma * (rivals_mean - cosines[written])))
        for member in range(members):
            if pulls[member] != 0:
                change = pulls[member] * epsilons[turn] * gamma * loss * (1 - loss)
                squared_lengths[member] += change * (2 * sums[member] + change * len(present))
                for word in present:
                    matrix[word, member] += change
