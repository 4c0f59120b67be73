"""The tables of one release, opened without a JVM."""

from functools import cached_property
from os import PathLike

import msgspec
import pyarrow as pa

from nearsyn_spark.corpus.tokeniser import Tokeniser
from nearsyn_spark.engine.files import ArrowFiles, LocalFiles, Readable, local_path, missing_path
from nearsyn_spark.errors import InputError, UsageError, nearest_hint
from nearsyn_spark.settings import Settings
from nearsyn_spark.store import releases
from nearsyn_spark.store.keyed import KeyedTable
from nearsyn_spark.store.tables import Layout, Table, read_table


class Tables:
    def __init__(
        self, files: Readable, store: str, tables: dict[str, Table], settings: Settings, number: int = 0
    ) -> None:
        self.files, self.store, self.records, self.settings, self.number = (files, store, tables, settings, number)
        self._keyed: dict[str, KeyedTable] = {}

    @staticmethod
    def of(files: Readable, store: str, manifest: releases.Manifest) -> "Tables":
        return Tables(files, store, manifest.tables, Settings().recorded(manifest.settings), manifest.number)

    @staticmethod
    def current(store: str | PathLike[str], files: Readable | None = None) -> "Tables":
        path = local_path(str(store)) or str(store).rstrip("/")
        try:
            files = files or (LocalFiles() if path.startswith("/") else ArrowFiles(path))
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"look-ups cannot reach {path} without Spark ({error}): copy the store here") from None
        if not releases.check_format(files, path) and not files.list(path):
            raise missing_path(files, path)
        if not (manifest := releases.current_release(files, path)):
            raise InputError(f"{path} has no release yet: `nearsyn refresh` publishes one")
        return Tables.of(files, path, manifest)

    def record(self, name: str) -> Table:
        if name not in self.records:
            raise UsageError(f"this release has no table {name!r}{nearest_hint(name, self.records)}")
        return self.records[name]

    def read(self, name: str, *columns: str) -> pa.Table:
        return read_table(self.files, self.store, self.record(name), columns or None)

    def rows(self, layout: Layout, key: int | str) -> pa.Table:
        if layout.name not in self._keyed:
            self._keyed[layout.name] = KeyedTable(self.files, self.store, self.record(layout.name), layout)
        return self._keyed[layout.name].rows(key)

    @cached_property
    def tokeniser(self) -> Tokeniser:
        return msgspec.convert(self.record("vocabulary").facts["tokeniser"], Tokeniser)

    @cached_property
    def words(self) -> list[str]:
        return self.read("vocabulary", "word")["word"].to_pylist()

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
