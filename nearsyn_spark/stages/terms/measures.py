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


def bits(totals: Array, information: Array) -> Array:
    """The entropy of counts with this Σ c and Σ c·ln c. NaN where there are none."""
    totals = np.where(totals > 0, totals, np.nan)
    return np.round(np.maximum(np.log(totals) - information / totals, 0) / np.log(2), 9)


def idf(holding: Array, documents: float) -> Array:
    return np.log2(documents / np.where(holding > 0, holding, np.nan))


def residual_idf(holding: Array, documents: float, counts: Array) -> Array:
    """How far idf exceeds that of a word of this count that is scattered by chance (Church and Gale 1995)."""
    return idf(holding, documents) + np.log2(-np.expm1(-counts / documents))


def burstiness(holding: Array, repeating: Array) -> Array:
    """Of the documents that hold a word, the share that hold it again (Katz 1996)."""
    return repeating / np.where(holding > 0, holding, np.nan)


def against_reference(counts: Array, total: float, reference: Array, reference_total: float) -> dict[str, Array]:
    """A word that the reference lacks counts there as half an occurrence, for the ratio."""
    ratio = counts / total / (np.maximum(reference, 0.5) / reference_total)
    cells = Cells(
        counts.astype(float), np.full(len(counts), float(total)), counts + reference * 1.0, total + reference_total
    )
    return {"ratio": ratio, "llr": llr(cells)}
