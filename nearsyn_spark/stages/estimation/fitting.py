"""What the similarity-based models need worked out beforehand."""

import numpy as np
from scipy import sparse

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.settings.sections import EstimateSettings
from nearsyn_spark.stages.estimation.bigrams import Bigrams

WORDS_AT_A_TIME = 512


def padded(words: Array, ranks: Array, values: Array, shape: tuple[int, int], padding: int) -> Array:
    rows = np.full(shape, padding, values.dtype)
    rows[words, ranks - 1] = values
    return rows


def neighbour_weights(similarities: Array, settings: EstimateSettings) -> Array:
    """The weights of Dagan, Lee and Pereira (1999), scaled to sum to 1 − γ. Padding has similarity 0."""
    beta, gamma = settings.beta, settings.gamma
    if settings.measure == "jensen-shannon":  # The similarity is 1 − the divergence.
        weights = np.exp(-beta * (similarities.max(axis=1, keepdims=True) - similarities)) * (similarities > 0)
    else:  # That of `l1` is (2 − L1) / 2.
        relative = similarities / np.maximum(similarities.max(axis=1, keepdims=True), 1e-300)
        weights = relative ** (beta if settings.measure == "l1" else 1)
    weights *= (1 - gamma) / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
    return weights.astype(np.float32)


def unseen_lifts(pairs: Bigrams, similar: Array) -> Array:
    """Σ P(a)·2^Î(u, a) over each word's unseen contexts. Î is 0 but for a sparse set of pairs, found by products."""
    shape, (word, place) = (pairs.words,) * 2, np.nonzero(similar >= 0)
    near = sparse.csr_array((np.ones(len(word)), (word, similar[word, place])), shape)
    # The real part adds up the PMIs, and the imaginary part counts them.
    pmi = np.log2(pairs.counts / pairs.by_chance(pairs.first, pairs.second)) + 1j
    seen, near_to = sparse.csr_array((pmi, (pairs.first, pairs.second)), shape), near.T.tocsr()
    sums = 1.0 - np.bincount(pairs.first, pairs.usual[pairs.second], pairs.words)
    for start in range(0, pairs.words, WORDS_AT_A_TIME):
        some = slice(start, start + WORDS_AT_A_TIME)
        gains = near[some] @ seen + seen[some] @ near_to
        gains = sparse.csr_array(
            (np.exp2(gains.data.real / gains.data.imag) - 1, gains.indices, gains.indptr), gains.shape
        )
        sums[some] += (gains - gains * seen[some].imag) @ pairs.usual
    return sums
