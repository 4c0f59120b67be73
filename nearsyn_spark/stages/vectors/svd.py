"""Word vectors as a truncated SVD of the associations, by subspace iteration (Halko, Martinsson and Tropp 2011).

A is the matrix of words × attributes, with rows of unit length. From a random Q, each pass takes A·Aᵀ·Q and makes it
orthonormal by a small matrix T. So after the last pass the vectors are A·(Aᵀ·Q·T): each is the weighted sum of a row of
Aᵀ·Q·T for each of its word's attributes. The same sum gives a vector to a word that was left out of A.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from nearsyn_spark.numeric.arrays import Array

ATTRIBUTES_AT_A_TIME = 1 << 14
WORDS_AT_A_TIME = 1 << 13
DIMENSIONS_AT_A_TIME = 48  # So many of each word's stay in the processor's cache, which saves a fifth of the time.
NOISE = 1e-12  # A direction with less than this fraction of the greatest squared singular value is rounding noise.
LEAST_LENGTH = 1e-20


class AttributeVectors(NamedTuple):
    """Some attributes, in order, with their rows of Aᵀ·Q·T."""

    attributes: Array
    vectors: Array

    def add_up(self, words: Array, attributes: Array, weights: Array) -> tuple[Array, Array]:
        """Return the distinct words, and each one's weighted sum of the vectors of its attributes that have one."""
        places = np.searchsorted(self.attributes, attributes)
        has_vector = np.append(self.attributes, -1)[places] == attributes
        distinct, rows = np.unique(words[has_vector], return_inverse=True)
        cells = rows, places[has_vector]
        matrix = sparse.csr_array((weights[has_vector].astype(np.float32), cells), (len(distinct), len(self.vectors)))
        return distinct, matrix @ self.vectors


def unit_rows(matrix: Array) -> Array:
    """Scale each row to length 1. A row of zeros stays so."""
    return matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), LEAST_LENGTH)


def multiply_both_ways(transposed: sparse.csr_array, basis: Array) -> Array:
    """Return B·Bᵀ·Q, given Bᵀ. If the matrices B share out A's columns, these add up to A·Aᵀ·Q."""
    total = np.zeros_like(basis)
    for start in range(0, transposed.shape[0], ATTRIBUTES_AT_A_TIME):
        block = transposed[start : start + ATTRIBUTES_AT_A_TIME]
        for first in range(0, basis.shape[1], DIMENSIONS_AT_A_TIME):
            dimensions = slice(first, first + DIMENSIONS_AT_A_TIME)
            total[:, dimensions] += block.T @ (block @ basis[:, dimensions])
    return total


def orthonormalise(product: Array) -> tuple[Array, Array]:
    """Return the left singular vectors of a tall matrix, the strongest first, and the T that makes them from it.

    Those of noise are zero. Each has the sign that makes the sum of its cubes positive.
    """
    width = product.shape[1]
    blocks = [slice(start, start + WORDS_AT_A_TIME) for start in range(0, len(product), WORDS_AT_A_TIME)]
    gram = np.zeros((width, width))
    for block in blocks:
        precise = product[block].astype(float)
        gram += precise.T @ precise
    squares, directions = np.linalg.eigh(gram) if width else (np.zeros(0), gram)
    is_signal = squares > NOISE * squares.max(initial=0)
    transform = (directions * is_signal / np.sqrt(np.where(is_signal, squares, 1)))[:, ::-1]

    basis = np.empty_like(product)
    cubes = np.zeros(width)
    for block in blocks:
        precise = product[block].astype(float) @ transform
        cubes += np.einsum("ij,ij,ij->j", precise, precise, precise)
        basis[block] = precise
    signs = np.where(cubes < 0, -1, 1).astype(np.float32)
    basis *= signs
    return basis, transform * signs
