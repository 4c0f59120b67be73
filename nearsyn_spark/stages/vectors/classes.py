"""Word classes: spherical k-means over the word vectors."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.vectors.svd import unit_rows

CLUSTERED_WORDS = 20_000  # The centres are found from these, and all words are then given to their nearest.
ROUNDS = 6


class Classes(NamedTuple):
    """Each class has a centre, and is named by the id of its most frequent word."""

    centres: Array
    names: Array

    def classify(self, vectors: Array) -> Array:
        return self.names[_find_nearest(vectors, self.centres)]


def find_classes(vectors: Array, count: int, alone: int) -> tuple[Classes, Array]:
    """Return at most `count` classes, and each word's. Each of the first `alone` words is a class by itself."""
    ids = np.arange(len(vectors))
    clustered = vectors[alone:CLUSTERED_WORDS]
    if len(clustered) <= count:
        return Classes(vectors, ids), ids
    centres = clustered[np.linspace(0, len(clustered) // 2, count).astype(int)]
    for _ in range(ROUNDS):
        cells = _find_nearest(clustered, centres), ids[: len(clustered)]
        membership = sparse.csr_array((np.ones(len(clustered), np.float32), cells), (count, len(clustered)))
        centres = unit_rows(membership @ clustered)
    nearest = _find_nearest(vectors[alone:], centres)
    used, first_words, class_of_word = np.unique(nearest, return_index=True, return_inverse=True)
    names = alone + first_words
    return Classes(centres[used], names), np.concatenate([ids[:alone], names[class_of_word]])


def _find_nearest(vectors: Array, centres: Array) -> Array:
    """It takes a block of words at a time, so that their similarities with the centres need little memory."""
    blocks = np.array_split(vectors, len(vectors) // CLUSTERED_WORDS + 1)
    return np.concatenate([(block @ centres.T).argmax(axis=1) for block in blocks])
