"""The pairs of one relation, on the driver, for Brown clusters and the models of `estimate`."""

import logging

import numpy as np
import pyarrow as pa
from scipy import sparse

from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.numeric.arrays import positions_in
from nearsyn_spark.settings.sections import Context
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.spark.sums import Amounts, Total
from nearsyn_spark.stages.counts.build.supply import Supply
from nearsyn_spark.stages.counts.tables import Cooccurrence
from nearsyn_spark.stages.nodes import Option, setting, switch

log = logging.getLogger("nearsyn")
MOST_BIGRAMS = 40_000_000  # `smooth` takes about 150 bytes for each.
CUTS = np.unique(np.geomspace(1, 2**62, 4000).astype(np.int64))  # Each is about 1% above the last.
WIDEST_WINDOW = 50  # as for counts.window


@switch
def relation_pairs(
    supply: Supply,
    context: Context,
    cooccurrence: Option,
    window_pairs: Option,
    window: int,
    relation: str = setting("estimate.relation"),
) -> Option:
    """A table that has this relation: a wider window is counted if it must be."""
    is_distance = relation.isdigit() and 0 < int(relation) <= min(supply.reach, WIDEST_WINDOW)
    if is_distance and (context == "dependency" or int(relation) > window):
        return window_pairs.given(window=int(relation))
    return cooccurrence


def read_bigrams(pairs: Cooccurrence, relation: str) -> tuple[sparse.csr_array, int]:
    """Bring a relation's pairs to the driver, as a matrix. Return it with the least count that a pair in it may have.

    If there are more than MOST_BIGRAMS, the rarest are left out, as those of a published n-gram corpus are.
    """
    relations = pairs.facts.relations
    if relation not in relations:
        raise UsageError(f"estimate.relation={relation} is not in this corpus{nearest_hint(relation, relations)}")

    def of_relation(rows: pa.Table) -> pa.Table:
        return rows.filter(positions_in(rows["relation"], [relation]) == 0).drop_columns("relation")

    bigrams = pairs.scan().map(of_relation)
    least_count = pairs.facts.least_count
    if pairs.rows > MOST_BIGRAMS:
        least_count = max(least_count, _find_least_count(bigrams))
    if least_count > pairs.facts.least_count:
        log.warning("only the pairs seen %d times are used, since at most %d are held", least_count, MOST_BIGRAMS)
        bigrams = bigrams.map(lambda rows: rows.filter(rows["count"].to_numpy() >= least_count))
    size = pairs.facts.vocabulary_size
    return bigrams.to_matrix((size, size)), least_count


def _find_least_count(bigrams: Flow[pa.Table]) -> int:
    """Return the lowest of CUTS that at most MOST_BIGRAMS pairs reach."""
    bins = bigrams.map(lambda rows: [Amounts(np.searchsorted(CUTS, rows["count"].to_numpy(), "right") - 1, 1)])
    [histogram] = bins.reduce(Total(len(CUTS), np.int64))
    pairs_reaching = np.cumsum(histogram[::-1])[::-1]
    return int(CUTS[np.argmax(pairs_reaching <= MOST_BIGRAMS)])
