"""Word classes: spherical k-means over the word vectors."""

import numpy as np
from scipy import sparse

from nearsyn_spark.numeric.arrays import Array

FITTED_WORDS = 20_000
ROUNDS = 6


def word_classes(vectors: Array, classes: int, alone: int) -> Array:
    """For each word, the id of the most frequent word of its class. The first `alone` words are their own."""
    fitted, ids = vectors[alone:FITTED_WORDS], np.arange(len(vectors))
    if len(fitted) <= classes:
        return ids
    centres = fitted[np.linspace(0, len(fitted) // 2, classes).astype(int)]
    for _ in range(ROUNDS):
        nearest = (fitted @ centres.T).argmax(axis=1)
        centres = (
            sparse.csr_array((np.ones(len(fitted), np.float32), (nearest, ids[: len(fitted)])), (classes, len(fitted)))
            @ fitted
        )
        centres /= np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-20)
    slices = np.array_split(vectors[alone:], len(vectors) // FITTED_WORDS + 1)
    nearest = np.concatenate([(some @ centres.T).argmax(axis=1) for some in slices])
    _, firsts, numbers = np.unique(nearest, return_index=True, return_inverse=True)
    return np.concatenate([ids[:alone], alone + firsts[numbers]])
