"""The documents and categories of a corpus, and how often each word occurs in each."""

import posixpath
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.segment import Segment
from nearsyn_spark.errors import UsageError
from nearsyn_spark.numeric.arrays import Array, offsets_of
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.stages.counts import stage
from nearsyn_spark.stages.counts.tables import CountTables
from nearsyn_spark.store import layouts
from nearsyn_spark.store.tables import Table

Kind = Literal["document", "category"]
MAX_DOCUMENTS = 20_000_000


def _of_pieces(segment: Segment, numbers: dict[int, int]) -> Array:
    return np.repeat([numbers.get(piece, 0) for piece in segment.pieces.tolist()], segment.piece_rows)


class _Numbering(NamedTuple):
    firsts: dict[int, int]  # the id of each piece's first document
    sizes: Counter[str]  # of each file


class Groups:
    def __init__(self, count: CountTables) -> None:
        self.count, self.store, self.settings = count, count.store, count.settings.corpus
        self.by_file = self.settings.document == "file"

    @cached_property
    def _numbering(self) -> _Numbering:
        corpus, found, total = self.count.plan.corpus, _Numbering({}, Counter()), 0
        for key, item in corpus.pieces.items():
            if item.content not in ("text", "trees"):
                raise UsageError(f"{item.source.name} holds {item.content}, which have no documents")
            name = item.source.name
            new = int(name not in found.sizes) if self.by_file else corpus.reports[key].records
            found.firsts[key] = total + new - 1 if self.by_file else total
            found.sizes[name] += new
            total += new
        if total > MAX_DOCUMENTS:
            raise UsageError(
                f"the corpus has {total:,} documents, and the limit is {MAX_DOCUMENTS:,} (corpus.document)"
            )
        return found

    @cached_property
    def documents(self) -> Table:
        def make() -> pa.Table:
            sizes = self._numbering.sizes
            starts = offsets_of(np.array(list(sizes.values())))[:-1]
            return pa.table({"first_id": starts, "documents": list(sizes.values()), "file": list(sizes)})

        return self.store.table(layouts.DOCUMENTS, [self.count.plan.identity, self.by_file], make)

    @cached_property
    def _folders(self) -> dict[int, str]:
        """Each piece's folder, within the folder that holds them all."""
        folders = {key: posixpath.dirname(item.source.name) for key, item in self.count.plan.corpus.pieces.items()}
        shared = len(posixpath.commonprefix([f"{own}/" for own in folders.values()]).rpartition("/")[0]) + 1
        return {key: own[shared:] or "." for key, own in folders.items()}

    @cached_property
    def categories(self) -> list[str]:
        if not self.settings.category_field:
            return sorted(set(self._folders.values()))
        plan = self.count.plan
        found = plan.corpus.read(plan.work).flat_map(
            lambda item: item[0].words.take(np.unique(item[0].categories)).to_pylist() or [""]
        )
        return sorted(set(found.pipe(set).collect()))

    def size(self, kind: Kind) -> int:
        return self._numbering.sizes.total() if kind == "document" else len(self.categories)

    def _of_rows(self, kind: Kind) -> Callable[[Segment], Array]:
        share, by_file = self.store.cluster.broadcast, self.by_file
        if kind == "document":
            firsts = share(self._numbering.firsts)
            return lambda segment: _of_pieces(segment, firsts.value) + (0 if by_file else segment.records)
        if not self.settings.category_field:
            number = {name: at for at, name in enumerate(self.categories)}
            numbers = share({key: number[name] for key, name in self._folders.items()})
            return lambda segment: _of_pieces(segment, numbers.value)
        names = share(pa.array(self.categories, pa.string()))
        # Rows without the field come under "", which sorts first.
        return lambda own: own.ids_in(names.value)[own.categories] if len(own.categories) else own.lengths * 0

    def counted(self, kind: Kind, by_group: bool) -> Flow[pa.Table]:
        """Rows of `group_id`, `word_id` and `count`, sorted by the group or by the word."""
        return stage.occurrences(
            *self.count.whole_rows(), self.count.words, self._of_rows(kind), self.size(kind), by_group
        )

    def occurrences(self, kind: Kind) -> Table:
        grouping = self.by_file if kind == "document" else self.settings.category
        return self.store.table(
            layouts.OCCURRENCES, [self.count.vocabulary, kind, grouping], lambda: self.counted(kind, by_group=True)
        )
