"""The stage graph. Each table names what it depends on, and is built only if the store lacks it.

count      inputs, rejects, phrases, vocabulary, cooccurrence      counts/tables.py
associate  contexts → attributes → associations                    association/tables.py
similar    candidates + patterns → thesaurus                       similarity/tables.py
vectors    vectors                                                 similarity/tables.py
train      synsets → members, examples → classifiers → evaluation  choice/tables.py
"""

from collections.abc import Iterable, Sequence

import msgspec

from nearsyn_spark.association.measures import Weigh
from nearsyn_spark.association.tables import AssociationTables
from nearsyn_spark.choice.tables import ChoiceTables
from nearsyn_spark.counts.tables import CountTables
from nearsyn_spark.settings import Settings, Stage
from nearsyn_spark.similarity.measures import Measure
from nearsyn_spark.similarity.tables import SimilarityTables
from nearsyn_spark.store import releases
from nearsyn_spark.store.builder import Store
from nearsyn_spark.store.tables import Table


class Pipeline:
    """Making one checks all that can be checked without reading the corpus."""

    def __init__(
        self,
        store: Store,
        corpus: Sequence[str],
        settings: Settings,
        synsets: str | None = None,
        association_measure: Weigh | None = None,
        similarity_measure: Measure | None = None,
    ) -> None:
        self.store, self.settings = store, settings
        self.count = CountTables(store, corpus, settings)
        self.associate = AssociationTables(self.count, association_measure)
        self.similar = SimilarityTables(self.associate, similarity_measure)
        self.train = ChoiceTables(self.similar, synsets)

    def build(self, stages: Iterable[Stage]) -> dict[str, Table]:
        """The tables of these stages, and of those that they need."""
        wanted, tables = set(stages), self.count.tables()
        if wanted - {"count"}:
            tables += self.associate.tables()
        if "similar" in wanted:
            tables += self.similar.tables()
        if "train" in wanted:
            tables += self.train.tables()
        elif "vectors" in wanted:
            tables.append(self.similar.vectors())
        return {table.name: table for table in tables if table}

    def refresh(self) -> releases.Manifest:
        tables = self.build(self.settings.refresh.stages)
        names = {"association.measure": self.associate.measure.name, "similarity.measure": self.similar.measure.name}
        settings = msgspec.to_builtins(self.settings.updated(names))
        return releases.publish(self.store.files, self.store.path, tables, settings)
