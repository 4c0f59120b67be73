"""Similarities from the textbook definitions, on dense matrices."""

import math

import numpy as np
from scipy.spatial import distance


def dense_similarities(vectors, measure):
    """Return the similarity of every two rows, or NaN where two words share nothing."""
    x = vectors if measure == "cosine" else vectors.clip(0)
    has = (x != 0).astype(float)
    totals = x.sum(1)
    with np.errstate(all="ignore"):
        shares = x / totals[:, None]
        scores = {
            "cosine": lambda: 1 - distance.cdist(x, x, "cosine"),
            "minmax": lambda: (
                np.array([np.minimum(row, x).sum(1) for row in x]) / np.array([np.maximum(row, x).sum(1) for row in x])
            ),
            "dice": lambda: 1 - distance.cdist(x, x, "braycurtis"),
            "lin": lambda: (x @ has.T + has @ x.T) / (totals[:, None] + totals),
            "overlap": lambda: has @ has.T / has.sum(1).max(),
            "jensen-shannon": lambda: 1 - distance.cdist(shares, shares, "jensenshannon") ** 2 / math.log(2),
            "l1": lambda: 1 - distance.cdist(shares, shares, "cityblock") / 2,
            "confusion": lambda: shares @ np.nan_to_num(x / x.sum(0)).T,
            "precision": lambda: x @ has.T / totals[:, None],
        }[measure]()
    scores[has @ has.T == 0] = np.nan
    np.fill_diagonal(scores, np.nan)
    return scores


def assert_best(lists, scores, names, k):
    """Assert that each name's list of (neighbour, score) holds the k best of its row, ties going by name."""
    names = np.asarray(names)
    for name, row in zip(names.tolist(), scores, strict=True):
        others = np.flatnonzero(~np.isnan(row))
        best = others[np.lexsort((names[others], -row[others].round(9)))][:k]
        listed = lists.get(name, [])
        assert [neighbour for neighbour, _ in listed] == names[best].tolist()
        np.testing.assert_allclose([score for _, score in listed], row[best], rtol=0, atol=1e-9)
