"""The shards in a store: which of them hold a corpus, and adding new ones. Each is the work of one task."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from nearsyn_spark.corpus import shards
from nearsyn_spark.corpus.build.dealing import deal_pieces
from nearsyn_spark.corpus.reading import Piece
from nearsyn_spark.corpus.shards import Contents, StoredSegment
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.spark.cluster import pack
from nearsyn_spark.store.parts import Part
from nearsyn_spark.store.staging import Written
from nearsyn_spark.store.tables import Table, fingerprint

SMALL_TOKENS, MERGED_TOKENS = 6_000_000, 50_000_000
MOST_SMALL_SHARDS = 16


class Shard(NamedTuple):
    table: Table
    contents: Contents  # with whole paths

    @property
    def keys(self) -> set[int]:
        return {report.key for report in self.contents.pieces}

    @property
    def tokens(self) -> int:
        return sum(stored.tokens for stored in self.contents.segments)

    def only(self, keys: Collection[int]) -> "Shard":
        """As if it held only these pieces."""
        segments = [
            stored.only(pieces)
            for stored in self.contents.segments
            if (pieces := [key for key in stored.pieces if key in keys])
        ]
        reports = [report for report in self.contents.pieces if report.key in keys]
        return Shard(self.table, replace(self.contents, segments=segments, pieces=reports))


class ShardIndex:
    def __init__(self, store: Store, read_with: str) -> None:
        self.store, self.read_with = store, read_with
        found = [self._opened(table) for table in store.finished("shards") if table.facts["read_with"] == read_with]
        self.shards = sorted(found, key=lambda shard: (-len(shard.contents.pieces), shard.table.fingerprint))

    def _opened(self, table: Table) -> Shard:
        contents, folder = msgspec.convert(table.facts, Contents), table.folder(self.store.path)
        contents.segments = [replace(stored, file=f"{folder}/{stored.file}") for stored in contents.segments]
        contents.rejects_file = contents.rejects_file and f"{folder}/{contents.rejects_file}"
        return Shard(table, contents)

    def _cover(self, keys: Iterable[int]) -> tuple[list[Shard], list[Shard], set[int]]:
        """Each piece once: the shards that are wanted whole, those wanted in part, and the pieces in none."""
        left, whole, in_part = set(keys), [], []
        for shard in self.shards:
            if shard.keys <= left:
                whole.append(shard)
                left -= shard.keys
        for shard in self.shards:
            if wanted := shard.keys & left:
                in_part.append(shard.only(wanted))
                left -= wanted
        return whole, in_part, left

    def segments_of(self, keys: Iterable[int]) -> list[StoredSegment] | None:
        """Of any pieces, even of files that have left the corpus. None if some are no longer in the store."""
        whole, in_part, missing = self._cover(keys)
        return None if missing else [stored for shard in whole + in_part for stored in shard.contents.segments]

    def holding(self, pieces: dict[int, Piece], settings: CorpusSettings) -> list[Shard]:
        """Shards that hold these pieces and no others. Only pieces that are in no shard are read."""
        whole, to_rewrite, missing = self._cover(pieces)
        small = [shard for shard in whole if shard.tokens < SMALL_TOKENS]
        if missing and len(small) > MOST_SMALL_SHARDS:
            whole, to_rewrite = [shard for shard in whole if shard.tokens >= SMALL_TOKENS], to_rewrite + small
        for shard in whole:
            self.store.use(shard.table)
        new = self._read([piece for key, piece in pieces.items() if key in missing], settings)
        return whole + new + self._rewrite(to_rewrite)

    def _read(self, pieces: list[Piece], settings: CorpusSettings) -> list[Shard]:
        if not pieces:
            return []
        cluster, files = self.store.cluster, self.store.files
        dealt = deal_pieces(pieces, cluster.cores)
        return self._add(
            [[piece.key for piece in task] for task in dealt],
            [[(piece, cluster.files(piece.source.path)) for piece in task] for task in dealt],
            lambda own, folder: shards.write_shard(own, settings, files, folder),
        )

    def _rewrite(self, old: list[Shard]) -> list[Shard]:
        if not old:
            return []
        files, tasks = self.store.files, math.ceil(sum(shard.tokens + 1 for shard in old) / MERGED_TOKENS)
        dealt = pack(old, lambda shard: shard.tokens + 1, tasks)
        kept = [task[0] for task in dealt if len(task) == 1 and task[0] in self.shards]  # Alone, it would not change.
        for shard in kept:
            self.store.use(shard.table)
        dealt = [task for task in dealt if task[0] not in kept]
        return kept + self._add(
            [[key for shard in task for key in shard.keys] for task in dealt],
            [[shard.contents for shard in task] for task in dealt],
            lambda own, folder: shards.rewrite_shards(own, files, folder),
        )

    def _add(self, keys: list[list[int]], tasks: Sequence[Any], write: Callable[[Any, str], Contents]) -> list[Shard]:
        if not tasks:
            return []
        read_with = self.read_with

        def write_and_describe(task: Any, folder: str) -> Written:
            contents = write(task, folder)
            parts = []
            if contents.segments:  # They are all in one file.
                parts.append(Part(contents.segments[0].file, sum(stored.rows for stored in contents.segments)))
            if contents.rejects_file:
                parts.append(Part(contents.rejects_file, 0))
            return parts, {"read_with": read_with, **msgspec.to_builtins(contents)}

        names = [fingerprint(read_with, sorted(keys_of_task)) for keys_of_task in keys]
        return [self._opened(table) for table in self.store.build_each("shards", names, tasks, write_and_describe)]
