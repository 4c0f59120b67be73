"""A shared context for each neighbour that would otherwise have none to show.

The page takes its evidence from the contexts that it holds for both words. It holds few for a rare word, whose
neighbours rest on contexts that were seen once or twice.
"""

import numpy as np
from scipy import sparse

from nearsyn_spark.numeric.arrays import Array, columns, positions_in, run_starts, strongest, whole_runs
from nearsyn_spark.release.release import Release

CONTEXTS_SEARCHED = 1000  # of each word; 50,000 words then take about 100 MB
PAIRS_AT_A_TIME = 5000


def find_reasons(release: Release, is_shown: Array, lists: dict[str, Array], function_words: int) -> dict[str, Array]:
    """Return two more columns of the neighbours: the context's word plus 1, or 0 for none; and its relation."""
    relations = len(release.collocations.relations)
    shown = int(is_shown.sum())
    words = np.repeat(np.arange(shown), lists["neighbours.lengths"])
    others = lists["neighbours.other"]

    owners = np.repeat(np.arange(shown), lists["contexts.lengths"])
    attributes = lists["contexts.other"] * relations + lists["contexts.relation"]
    is_telling = (lists["contexts.other"] >= function_words).astype(np.float32)
    held = sparse.csr_array((is_telling, (owners, attributes)), (shown, shown * relations))
    lacking = np.flatnonzero(_strongest_shared(held, words, others) < 0)

    reasons = np.full(len(words), -1)
    reasons[lacking] = _strongest_shared(_read_weights(release, is_shown), words[lacking], others[lacking])
    return {"neighbours.reason": reasons // relations + 1, "neighbours.relation": reasons.clip(0) % relations}


def _read_weights(release: Release, is_shown: Array) -> sparse.csr_array:
    """Return a row of each shown word's strongest shown attributes. One that was seen more often counts more."""
    relations = release.collocations.relations
    place_of_id = (np.cumsum(is_shown) - 1).astype(np.int32)
    shown = int(is_shown.sum())
    lengths = np.zeros(shown, np.int64)
    attributes = [np.zeros(0, np.int32)]
    strengths = [np.zeros(0, np.float32)]
    last_shown_id = np.flatnonzero(is_shown).max(initial=-1)
    for rows in whole_runs(release.tables.batches("associations"), "word_id"):
        word, context, count, weight = columns(rows, "word_id", "context_id", "count", "weight")
        if word[0] > last_shown_id:
            break
        strength = (weight * np.log1p(count)).astype(np.float32)
        kept = np.flatnonzero(is_shown[word] & is_shown[context] & (weight > 0))
        kept = kept[strongest(word[kept], strength[kept], CONTEXTS_SEARCHED)]
        lengths += np.bincount(place_of_id[word[kept]], minlength=shown)
        attributes.append(place_of_id[context[kept]] * len(relations) + positions_in(rows["relation"], relations)[kept])
        strengths.append(strength[kept])
    offsets = np.append(0, np.cumsum(lengths)).astype(np.int32)
    cells = np.concatenate(strengths), np.concatenate(attributes), offsets
    return sparse.csr_array(cells, (shown, shown * len(relations)))


def _strongest_shared(matrix: sparse.csr_array, first: Array, second: Array) -> Array:
    """Return for each pair of rows the column with the greatest positive product, or -1."""
    best = np.full(len(first), -1)
    for start in range(0, len(first), PAIRS_AT_A_TIME):
        batch = slice(start, start + PAIRS_AT_A_TIME)
        products = matrix[first[batch]].multiply(matrix[second[batch]]).tocoo()
        by_pair = np.lexsort((-products.data, products.row))
        greatest = by_pair[run_starts(products.row[by_pair])]
        best[start + products.row[greatest]] = products.col[greatest]
    return best
