"""The pairs of one relation, whole on the driver, for Brown clusters and the models of `estimate`."""

from typing import NamedTuple

from scipy import sparse

from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.numeric.arrays import positions_in
from nearsyn_spark.stages.counts.tables import CountTables
from nearsyn_spark.store.tables import Table

MOST_BIGRAMS = 40_000_000
WIDEST_WINDOW = 50


class Source(NamedTuple):
    pairs: Table
    relation: str


def source(count: CountTables) -> Source:
    relation, pairs = count.settings.estimate.relation, count.cooccurrence
    is_distance = relation.isdigit() and 0 < int(relation) <= min(count.plan.reach, WIDEST_WINDOW)
    if is_distance and relation not in pairs.facts["relations"]:
        pairs = count.window_pairs(int(relation))
    if relation not in (known := pairs.facts["relations"]):
        raise UsageError(f"estimate.relation={relation} is not in this corpus{nearest_hint(relation, known)}")
    if pairs.rows > MOST_BIGRAMS * (len(known) if is_distance else 1):
        raise UsageError(
            f"Brown clusters and `estimate` hold all pairs in memory, up to {MOST_BIGRAMS:,} a distance, and "
            f"there are {pairs.rows:,} in all: lower counts.vocabulary"
        )
    return Source(pairs, relation)


def matrix(count: CountTables) -> sparse.csr_array:
    (pairs, relation), size = source(count), len(count.words)
    rows = count.store.scan(pairs).map(lambda own: own.filter(positions_in(own["relation"], [relation]) == 0))
    return rows.map(lambda own: own.drop_columns("relation")).to_matrix((size, size))
