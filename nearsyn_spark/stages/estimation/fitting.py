"""What the similarity-based models need worked out beforehand."""

import numpy as np
from scipy import sparse

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.settings.sections import EstimateSettings
from nearsyn_spark.stages.estimation.bigrams import Bigrams

WORDS_AT_A_TIME = 512  # A frequent word's row of a product is nearly dense.
TINY = 1e-300  # A divisor is at least this, so that a word without neighbours gets weights of 0.


def padded(words: Array, ranks: Array, values: Array, shape: tuple[int, int], padding: int) -> Array:
    """Return a matrix with each value in its word's row and its rank's column. Ranks start at 1."""
    rows = np.full(shape, padding, values.dtype)
    rows[words, ranks - 1] = values
    return rows


def neighbour_weights(similarities: Array, settings: EstimateSettings) -> Array:
    """Return the weights of Dagan, Lee and Pereira (1999), scaled so that each row sums to 1 − γ.

    Padding has the similarity 0. Each row is taken relative to its greatest, so that a large β cannot underflow.
    """
    greatest = similarities.max(axis=1, keepdims=True)
    if settings.measure == "jensen-shannon":  # exp(−β·divergence), where the similarity is 1 − the divergence
        weights = np.where(similarities > 0, np.exp(-settings.beta * (greatest - similarities)), 0.0)
    else:  # the confusion probability
        weights = similarities / np.maximum(greatest, TINY)
    if settings.measure == "l1":  # (2 − L1)^β, where the similarity is (2 − L1) / 2
        weights **= settings.beta
    weights *= (1 - settings.gamma) / np.maximum(weights.sum(axis=1, keepdims=True), TINY)
    return weights.astype(np.float32)


def unseen_lifts(pairs: Bigrams, similar: Array) -> Array:
    """Return Σ P(a)·2^Î(u, a) over each word's unseen contexts, with the Î of `similar_lift`.

    That is the sum of P(a) over them, plus P(a)·(2^Î − 1) for the few pairs whose Î is not 0. With N the matrix of
    neighbours and M that of the seen pairs' PMI, the sums in Î are N·M + M·Nᵀ.
    """
    shape = pairs.words, pairs.words
    words, ranks = np.nonzero(similar >= 0)
    neighbours = sparse.csr_array((np.ones(len(words)), (words, similar[words, ranks])), shape)
    neighbours_transposed = neighbours.T.tocsr()
    # In a product, the real part adds up the PMIs and the imaginary part counts them.
    pmi = np.log2(pairs.counts / pairs.by_chance(pairs.first, pairs.second)) + 1j
    seen = sparse.csr_array((pmi, (pairs.first, pairs.second)), shape)
    sums = 1.0 - np.bincount(pairs.first, pairs.context_probabilities[pairs.second], pairs.words)
    for start in range(0, pairs.words, WORDS_AT_A_TIME):
        rows = slice(start, start + WORDS_AT_A_TIME)
        pmi_sums = neighbours[rows] @ seen + seen[rows] @ neighbours_transposed
        mean_pmi = pmi_sums.data.real / pmi_sums.data.imag
        gains = sparse.csr_array((np.exp2(mean_pmi) - 1, pmi_sums.indices, pmi_sums.indptr), pmi_sums.shape)
        unseen_gains = gains - gains * seen[rows].imag
        sums[rows] += unseen_gains @ pairs.context_probabilities
    return sums
