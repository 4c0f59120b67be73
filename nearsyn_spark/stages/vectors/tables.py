"""The table of the `vectors` stage."""

from collections.abc import Sequence

from nearsyn_spark.stages.similarity.tables import SimilarityTables
from nearsyn_spark.stages.vectors.stage import vector_table
from nearsyn_spark.store import layouts
from nearsyn_spark.store.tables import Table


def vectors(similar: SimilarityTables, hidden: Sequence[int] = ()) -> Table:
    """`hidden` words have vectors, but are not counted as other words' contexts."""
    count, store = similar.count, similar.store
    dimensions, hidden = count.settings.vectors.dimensions, [] if count.context == "document" else hidden
    return store.table(
        layouts.VECTORS,
        [similar.associate.associations, dimensions, hidden],
        lambda: vector_table(similar.matrix().without_contexts(hidden), store.read(count.vocabulary), dimensions),
    )
