"""One subcorpus of a release, as if it had been refreshed by itself."""

from typing import Any

import numpy as np
import pyarrow as pa

from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.forks import cached_property
from nearsyn_spark.numeric.arrays import Array, columns
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.subcorpora.periods import find_period
from nearsyn_spark.store import layouts
from nearsyn_spark.store.tables import Layout, Table

# Of the whole corpus's tables, a subcorpus uses these for the words' spellings and ids, and for the relations' names.
SHARED_TABLES = "vocabulary", "forms", "cooccurrence", "contexts"


def find_subcorpus(tables: ReleaseTables, typed: str | int) -> dict[str, Any]:
    """Return the row of the subcorpus with this name, or of the period that holds this year."""
    rows = tables.read("subcorpora").to_pylist()
    name = str(typed).strip()
    period = tables.settings.corpus.period
    year = find_period(name, period) if period and name.isdigit() else None
    for row in rows:
        if row["name"] == name or (year is not None and row["year"] == year):
            return row
    kind = "period" if period else "category"
    raise UsageError(f"there is no {kind} {name!r}{nearest_hint(name, [row['name'] for row in rows])}")


class SubcorpusTables(ReleaseTables):
    """Gives a subcorpus's counts, contexts and neighbours, and refuses what is known only of the whole corpus."""

    def __init__(self, whole: ReleaseTables, typed: str | int) -> None:
        super().__init__(whole.files, whole.store, whole.records, whole.settings, whole.number)
        self.whole = whole
        row = find_subcorpus(whole, typed)
        self.id: int = row["id"]
        self.name: str = row["name"]

    @property
    def has_text(self) -> bool:
        return False

    def record(self, name: str) -> Table:
        if name == "pieces":
            raise UsageError(
                "a subcorpus has only the contexts that the refresh counted: ask for those, or raise counts.window"
            )
        if name not in SHARED_TABLES:
            raise UsageError(f"this look-up needs `{name}`, which a subcorpus lacks: ask the whole corpus")
        return super().record(name)

    def _key_of(self, word_id: int) -> int:
        return self.id * len(self.words) + word_id

    @cached_property
    def words(self) -> list[str]:
        return self.whole.words

    @cached_property
    def ids(self) -> dict[str, int]:
        return self.whole.ids

    @cached_property
    def word_counts(self) -> Array:
        ids, counts = columns(self.whole.rows(layouts.SUBCORPUS_WORDS, self.id), "word_id", "count")
        return np.bincount(ids, counts, len(self.words))

    def read(self, name: str, *columns: str) -> pa.Table:
        if name == "attributes":
            return self.whole.rows(layouts.SUBCORPUS_ATTRIBUTES, self.id).drop_columns("subcorpus")
        if name == "thesaurus":
            ids = np.flatnonzero(self.word_counts >= self.settings.subcorpora.min_count).tolist()
            wanted = columns or ("word", "neighbour", "rank", "similarity")
            return self.whole.rows_of_keys(layouts.SUBCORPUS_THESAURUS, list(map(self._key_of, ids)), "key", *wanted)
        if name == "contexts":
            raise UsageError("a subcorpus's contexts are in the whole corpus's table `subcorpus_contexts`")
        return super().read(name, *columns)

    def rows(self, layout: Layout, key: int | str) -> pa.Table:
        if layout is layouts.CONTEXTS:
            return self.whole.rows(layouts.SUBCORPUS_CONTEXTS, self._key_of(int(key)))
        if layout is layouts.THESAURUS:
            rows = self.whole.rows(layouts.SUBCORPUS_THESAURUS, self._key_of(self.ids[str(key)]))
            return rows.append_column("antonym", pa.nulls(len(rows), pa.bool_()))
        raise UsageError(f"this look-up needs `{layout.name}`, which a subcorpus lacks: ask the whole corpus")
