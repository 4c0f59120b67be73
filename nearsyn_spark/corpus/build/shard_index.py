"""The shards in a store: which of them hold a corpus, and adding new ones. Each is the work of one task.

A shard that holds a removed file is rewritten without it, so that the text leaves the store. The old version of an
edited file is only passed over for some days, or else a few scattered edits would rewrite every shard each night.
"""

import math
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from nearsyn_spark.corpus import shards
from nearsyn_spark.corpus.build.dealing import deal_pieces
from nearsyn_spark.corpus.build.rehearsal import rehearse_scan
from nearsyn_spark.corpus.reading import Piece
from nearsyn_spark.corpus.shards import Contents, PieceReport, StoredSegment
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.spark.cluster import pack
from nearsyn_spark.store.parts import Part
from nearsyn_spark.store.staging import Written
from nearsyn_spark.store.tables import Table, fingerprint

Job = TypeVar("Job")

SMALL_TOKENS = 6_000_000  # Half a segment.
MERGED_TOKENS = 50_000_000  # About what one task of the scan writes.
MOST_SMALL_SHARDS = 16
OLD_VERSION_DAYS = 7
MOST_OLD_SHARE = 1 / 4  # Of a shard's rows. Every pass reads them only to drop them.
NANOSECONDS_A_DAY = 24 * 3600 * 10**9


class Shard(NamedTuple):
    table: Table
    contents: Contents  # Its files have their whole paths.
    passed_over: Sequence[PieceReport] = ()  # What its files hold beside `contents`.

    @property
    def keys(self) -> set[int]:
        return {report.key for report in self.contents.pieces}

    @property
    def tokens(self) -> int:
        return sum(stored.tokens for stored in self.contents.segments)

    def only(self, keys: Collection[int]) -> "Shard":
        """Return the shard as if it held only these pieces."""
        cut_down = (stored.only(key for key in stored.pieces if key in keys) for stored in self.contents.segments)
        segments = [stored for stored in cut_down if stored.rows]
        kept = [report for report in self.contents.pieces if report.key in keys]
        others = [report for report in self.contents.pieces if report.key not in keys]
        return Shard(self.table, replace(self.contents, segments=segments, pieces=kept), others)


class ShardIndex:
    def __init__(self, store: Store, read_with: str) -> None:
        self.store = store
        self.read_with = read_with
        tables = [table for table in store.finished("shards") if table.facts["read_with"] == read_with]
        self.shards = sorted(map(self._open, tables), key=lambda shard: (-len(shard.keys), shard.table.fingerprint))
        self._lately_edited: set[int] = set()  # By `PieceReport.name_hash`.

    def _open(self, table: Table) -> Shard:
        folder = table.folder(self.store.path)
        contents = msgspec.convert(table.facts, Contents)
        contents.segments = [replace(stored, file=f"{folder}/{stored.file}") for stored in contents.segments]
        if contents.rejects_file:
            contents.rejects_file = f"{folder}/{contents.rejects_file}"
        return Shard(table, contents)

    def _cover(self, keys: Iterable[int]) -> tuple[list[Shard], set[int]]:
        """Find each piece in one shard. Return those shards, cut down to the pieces, and the pieces in none."""
        missing = set(keys)
        covering = []
        # Those with the least that is unwanted come first, and of equals the largest.
        for shard in sorted(self.shards, key=lambda shard: len(shard.keys - missing)):
            if shard.keys <= missing:
                covering.append(shard)
            elif not shard.keys.isdisjoint(missing):
                covering.append(shard.only(missing))
            missing -= shard.keys
        return covering, missing

    def segments_of(self, keys: Iterable[int]) -> list[StoredSegment] | None:
        """Return the segments of any pieces, even of files that have left the corpus; or None if some are gone."""
        covering, missing = self._cover(keys)
        return None if missing else [stored for shard in covering for stored in shard.contents.segments]

    def holding(self, pieces: Mapping[int, Piece], settings: CorpusSettings) -> list[Shard]:
        """Return shards that hold these pieces, given by key. Only pieces that are in no shard are read."""
        now = time.time_ns()
        for piece in pieces.values():
            if abs(now - piece.source.modified) < OLD_VERSION_DAYS * NANOSECONDS_A_DAY:
                self._lately_edited.add(shards.hash_name(piece.source))
        return self.provide(pieces, lambda missing: self._read({key: pieces[key] for key in missing}, settings))

    def provide(self, keys: Iterable[int], write_missing: Callable[[set[int]], list[Shard]]) -> list[Shard]:
        """Return shards whose contents are exactly these pieces, calling `write_missing` for those that none has."""
        covering, missing = self._cover(keys)
        small = [shard for shard in covering if shard.tokens < SMALL_TOKENS]
        merges_small = bool(missing) and len(small) > MOST_SMALL_SHARDS
        kept, to_rewrite = [], []
        for shard in covering:
            if self._must_be_rewritten(shard) or (merges_small and shard.tokens < SMALL_TOKENS):
                to_rewrite.append(shard)
            else:
                kept.append(shard)
                self.store.use(shard.table)
        return kept + (write_missing(missing) if missing else []) + self._rewrite(to_rewrite)

    def _must_be_rewritten(self, shard: Shard) -> bool:
        if any(report.name_hash not in self._lately_edited for report in shard.passed_over):
            return True
        old_rows = sum(report.rows for report in shard.passed_over)
        return old_rows > MOST_OLD_SHARE * (old_rows + sum(report.rows for report in shard.contents.pieces))

    def _read(self, pieces: Mapping[int, Piece], settings: CorpusSettings) -> list[Shard]:
        cluster = self.store.cluster
        files = self.store.files
        with cluster.rehearsals.including(lambda: rehearse_scan(pieces.values())):
            dealt = deal_pieces(pieces, cluster)
            jobs = [[(pieces[key], cluster.files(pieces[key].source.path)) for key in keys] for keys in dealt]
            return self.add(dealt, jobs, lambda job, folder: shards.write_shard(job, settings, files, folder))

    def _rewrite(self, old: list[Shard]) -> list[Shard]:
        """Write these shards' contents anew, in as few shards as their size allows."""
        files = self.store.files
        tasks = math.ceil(sum(shard.tokens + 1 for shard in old) / MERGED_TOKENS)
        kept, groups = [], []
        for group in pack(old, lambda shard: shard.tokens + 1, tasks):
            if len(group) == 1 and not group[0].passed_over:  # It would come out the same.
                kept.append(group[0])
                self.store.use(group[0].table)
            else:
                groups.append(group)
        keys = [[key for shard in group for key in shard.keys] for group in groups]
        jobs = [[shard.contents for shard in group] for group in groups]
        return kept + self.add(keys, jobs, lambda job, folder: shards.rewrite_shards(job, files, folder))

    def add(self, keys: list[list[int]], jobs: Sequence[Job], write: Callable[[Job, str], Contents]) -> list[Shard]:
        """Build a shard for each job, with those keys. `write(job, folder)` runs in a worker."""
        if not jobs:
            return []
        read_with = self.read_with

        def write_and_describe(job: Job, folder: str) -> Written:
            contents = write(job, folder)
            parts = []
            if contents.segments:  # They are all in one file.
                parts.append(Part(contents.segments[0].file, sum(stored.rows for stored in contents.segments)))
            if contents.rejects_file:
                parts.append(Part(contents.rejects_file, 0))
            return parts, {"read_with": read_with, **msgspec.to_builtins(contents)}

        names = [fingerprint(read_with, sorted(keys_of_job)) for keys_of_job in keys]
        return [self._open(table) for table in self.store.build_each("shards", names, jobs, write_and_describe)]
