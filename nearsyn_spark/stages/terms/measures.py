"""Measures of how far a word is a term. A greater value is more like one, but for the two entropies."""

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.association.measures import Cells, llr

# For each column of `terms`: 1 if a term has a high value, and -1 if a low one.
DIRECTIONS = {
    "llr": 1,
    "ratio": 1,
    "residual_idf": 1,
    "burstiness": 1,
    "idf": 1,
    "count": 1,
    "context_entropy": -1,
    "document_entropy": -1,
}
ENTROPY_DECIMALS = 9  # The sums are no more precise than this.
UNSEEN_COUNT = 0.5  # For the ratio, a word that the reference lacks counts there as half an occurrence.


def _nan_if_zero(values: Array) -> Array:
    return np.where(values > 0, values, np.nan)


def bits(totals: Array, information: Array) -> Array:
    """Return the entropy in bits of counts c, given Σ c and Σ c·ln c. It is NaN where there are no counts."""
    totals = _nan_if_zero(totals)
    nats = np.maximum(np.log(totals) - information / totals, 0)
    return np.round(nats / np.log(2), ENTROPY_DECIMALS)


def idf(holding: Array, documents: float) -> Array:
    """`holding` is the number of documents that hold each word."""
    return np.log2(documents / _nan_if_zero(holding))


def residual_idf(holding: Array, documents: float, counts: Array) -> Array:
    """Return how far idf exceeds that of a word of this count that is scattered by chance (Church and Gale 1995)."""
    return idf(holding, documents) + np.log2(-np.expm1(-counts / documents))


def burstiness(holding: Array, repeating: Array) -> Array:
    """Return, of the documents that hold a word, the fraction that hold it again (Katz 1996)."""
    return repeating / _nan_if_zero(holding)


def against_reference(counts: Array, total: float, reference: Array, reference_total: float) -> dict[str, Array]:
    """Compare each word's count with its count in a reference corpus, by their ratio and by log-likelihood."""
    ratio = counts / total / (np.maximum(reference, UNSEEN_COUNT) / reference_total)
    cells = Cells(
        O=counts.astype(float),
        R=np.full(len(counts), float(total)),
        C=counts + reference.astype(float),
        N=total + reference_total,
    )
    return {"ratio": ratio, "llr": llr(cells)}
