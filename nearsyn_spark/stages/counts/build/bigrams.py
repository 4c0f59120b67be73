"""The pairs of one relation, whole on the driver, for Brown clusters and the models of `estimate`."""

import pyarrow as pa
from scipy import sparse

from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.numeric.arrays import positions_in
from nearsyn_spark.settings.sections import Context
from nearsyn_spark.stages.counts.build.supply import Supply
from nearsyn_spark.stages.counts.tables import Cooccurrence
from nearsyn_spark.stages.nodes import Option, setting, switch

MOST_BIGRAMS = 40_000_000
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


def bigram_matrix(pairs: Cooccurrence, relation: str) -> sparse.csr_array:
    relations = pairs.facts.relations
    if relation not in relations:
        raise UsageError(f"estimate.relation={relation} is not in this corpus{nearest_hint(relation, relations)}")
    if pairs.rows > MOST_BIGRAMS * (len(relations) if relation.isdigit() else 1):
        raise UsageError(
            f"Brown clusters and `estimate` hold all pairs in memory, up to {MOST_BIGRAMS:,} a distance, and "
            f"there are {pairs.rows:,} in all: lower counts.vocabulary"
        )

    def of_relation(rows: pa.Table) -> pa.Table:
        return rows.filter(positions_in(rows["relation"], [relation]) == 0).drop_columns("relation")

    size = pairs.facts.vocabulary_size
    return pairs.scan().map(of_relation).to_matrix((size, size))
