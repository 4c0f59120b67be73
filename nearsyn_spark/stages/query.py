"""The tables of one release, opened without a JVM."""

from collections.abc import Iterator
from os import PathLike
from typing import Any, TypeVar

import msgspec
import pyarrow as pa

from nearsyn_spark.corpus.documents import Documents
from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.forks import cached_property
from nearsyn_spark.language.detection import detect_language
from nearsyn_spark.language.languages import AUTO
from nearsyn_spark.language.tokeniser import Tokeniser
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.settings import Settings
from nearsyn_spark.stages import stage_of
from nearsyn_spark.stages.counts.tables import Vocabulary
from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store import layouts, releases
from nearsyn_spark.store.files import Readable, local_path, readable
from nearsyn_spark.store.keyed import KeyedTable
from nearsyn_spark.store.tables import Layout, Table, read_row_groups, read_table

Facts = TypeVar("Facts", bound=msgspec.Struct)


class ReleaseTables:
    def __init__(
        self, files: Readable, store: str, tables: dict[str, Table], settings: Settings, number: int = 0
    ) -> None:
        self.files, self.store, self.records, self.settings, self.number = (files, store, tables, settings, number)
        self._keyed: dict[str, KeyedTable] = {}
        self._facts: dict[str, Any] = {}

    @staticmethod
    def of(files: Readable, store: str, manifest: releases.Manifest) -> "ReleaseTables":
        return ReleaseTables(files, store, manifest.tables, Settings().recorded(manifest.settings), manifest.number)

    @staticmethod
    def open(store: str | PathLike[str], number: int | None = None, files: Readable | None = None) -> "ReleaseTables":
        """Of the release with that number, or of the current one."""
        path = local_path(str(store)) or str(store).rstrip("/")
        files = files or readable(path)
        return ReleaseTables.of(files, path, releases.Releases(files, path).get(number))

    def record(self, name: str) -> Table:
        if name not in self.records:
            stage = stage_of(name)
            hint = f": refresh with `{stage}` among refresh.stages" if stage else nearest_hint(name, self.records)
            raise UsageError(f"this release has no table {name!r}{hint}")
        return self.records[name]

    def facts(self, kind: type[BuiltTable[Facts]]) -> Facts:
        """What was recorded beside the rows of this kind of table."""
        name = kind.layout.name
        if name not in self._facts:
            self._facts[name] = kind.decode_facts(self.record(name).facts)
        return self._facts[name]

    def read(self, name: str, *columns: str) -> pa.Table:
        return read_table(self.files, self.store, self.record(name), columns or None)

    def batches(self, name: str, *columns: str) -> Iterator[pa.Table]:
        """A table too large to hold, in its stored order."""
        record = self.record(name)
        for part in record.parts:
            yield from read_row_groups(self.files, f"{record.folder(self.store)}/{part.file}", columns or None)

    def nearest(self, deepest: int) -> pa.Table:
        """The thesaurus down to that rank."""
        found = (rows.filter(rows["rank"].to_numpy() <= deepest) for rows in self.batches("thesaurus"))
        return pa.concat_tables([layouts.THESAURUS.schema.empty_table(), *found])

    def rows(self, layout: Layout, key: int | str) -> pa.Table:
        if layout.name not in self._keyed:
            self._keyed[layout.name] = KeyedTable(self.files, self.store, self.record(layout.name), layout)
        return self._keyed[layout.name].rows(key)

    @cached_property
    def tokeniser(self) -> Tokeniser:
        return self.facts(Vocabulary).tokeniser

    @cached_property
    def language(self) -> str:
        """The ISO 639 code of the corpus's language."""
        recorded = self.facts(Vocabulary).language
        return detect_language(self.words) if recorded == AUTO else recorded

    @cached_property
    def words(self) -> list[str]:
        return self.read("vocabulary", "word")["word"].to_pylist()

    @cached_property
    def word_counts(self) -> Array:
        return self.read("vocabulary", "count")["count"].to_numpy().astype(float)

    @cached_property
    def documents(self) -> Documents:
        return Documents(self.read("documents"))

    @cached_property
    def ids(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    def spell(self, typed: str) -> str:
        """A corpus that came tokenised may hold words that our tokeniser would split, such as `a|b`."""
        whole = self.tokeniser.spell(typed.strip())
        return whole if whole in self.ids else self.tokeniser.word(typed)

    def id_of(self, typed: str) -> int:
        if (word := self.spell(typed)) not in self.ids:
            similar = [known for known in self.words if abs(len(known) - len(word)) <= 2 + 4 * self.tokeniser.tagged]
            raise UsageError(f"{typed!r} is not in the vocabulary{nearest_hint(word, similar, or_all=False)}")
        return self.ids[word]
