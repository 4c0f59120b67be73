"""Latent semantic analysis (Deerwester et al. 1990) of the documents' BM25 weights, and each stem's topicality."""

import numpy as np
import scipy  # It loads `linalg` on first use, which spares every job that has no need of it.
from scipy import sparse

from nearsyn_spark.numeric.arrays import Array

# Lucene's defaults.
K1 = 1.2
B = 0.75
PASSES = 5
SPARE_DIMENSIONS = 32
# With fewer documents or stems for each dimension, the vectors would only say which documents a stem is in.
ITEMS_PER_DIMENSION = 5
LEAST_DIMENSIONS = 10
# This is the weight of a stem that is scattered by chance. One that is twice as bursty weighs ln 2 more.
BASE_TOPICALITY = 0.4


def idf(holding: Array, documents: int) -> Array:
    """BM25's inverse document frequency of stems that so many of the documents hold."""
    return np.log1p((documents - holding + 0.5) / (holding + 0.5))


def topicality(counts: Array, holding: Array, documents: int) -> Array:
    """A stem that bears a topic is in fewer documents than chance would put it in (Church and Gale 1995).

    By chance, n occurrences would fall in N·(1 − e^(−n/N)) of N documents.
    """
    by_chance = -documents * np.expm1(-counts / documents)
    return BASE_TOPICALITY + np.log(np.maximum(by_chance / np.maximum(holding, 1), 1))


def bm25_weights(frequencies: sparse.csr_array, idfs: Array) -> sparse.csr_array:
    """A row a document, of unit length: idf · f / (f + K1 · (1 − B + B · length / mean length))."""
    lengths = frequencies.sum(axis=1)
    saturation = K1 * (1 - B + B * lengths / lengths.mean())
    weights = frequencies.astype(np.float32)
    entries_per_row = np.diff(weights.indptr)
    weights.data *= idfs[weights.indices] / (weights.data + np.repeat(saturation, entries_per_row))
    weights.data /= np.repeat(np.sqrt(weights.power(2).sum(axis=1)), entries_per_row)
    return weights


def stem_vectors(weights: sparse.csr_array, most_dimensions: int) -> Array:
    """A vector of unit length for each column: its row of V·Σ, in the truncated SVD A ≈ U·Σ·Vᵀ.

    V is found by subspace iteration on Aᵀ·A. Its first direction is left out: that is what all documents share, and
    it would make the commonest words near to every query. Too little text gives vectors of no dimensions.
    """
    documents, stems = weights.shape
    dimensions = min(most_dimensions, min(documents, stems) // ITEMS_PER_DIMENSION)
    if dimensions < LEAST_DIMENSIONS:
        return np.zeros((stems, 0), np.float32)
    basis = np.random.default_rng(0).standard_normal((stems, min(dimensions + SPARE_DIMENSIONS, stems)), np.float32)
    for _ in range(PASSES):
        basis, _ = scipy.linalg.qr(weights.T @ (weights @ basis), mode="economic")
    projected = weights @ basis
    squares, directions = scipy.linalg.eigh((projected.T @ projected).astype(float))
    strongest = np.argsort(-squares)[1 : dimensions + 1]
    vectors = basis @ (directions[:, strongest] * np.sqrt(squares[strongest].clip(0)))
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.divide(vectors, lengths, out=np.zeros_like(vectors), where=lengths > 0).astype(np.float32)
