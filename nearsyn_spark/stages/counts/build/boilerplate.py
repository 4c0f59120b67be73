"""Counting each repeated paragraph once.

Each piece of a file gets a stand-in without its repeats, under a new key that is made from what it lost. To every
later pass that is just another piece. So when the file that held the counted copy leaves the corpus, the next
copy's piece changes its key, and an increment sees one piece go and another come.
"""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

import msgspec
import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus import shards
from nearsyn_spark.corpus.boilerplate import find_repeats, list_paragraphs, without_paragraphs
from nearsyn_spark.corpus.build.scan import Corpus
from nearsyn_spark.corpus.build.shard_index import Shard
from nearsyn_spark.corpus.compaction import compact
from nearsyn_spark.corpus.segment import SENTENCES, Segment
from nearsyn_spark.corpus.shard_files import StoredSegment, read_segment
from nearsyn_spark.corpus.shards import Contents
from nearsyn_spark.numeric.arrays import Array, columns, split_by
from nearsyn_spark.numeric.hashing import hash_rows
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.spark.parcels import Partition
from nearsyn_spark.stages.nodes import setting, table, value
from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store import layouts
from nearsyn_spark.store.keyed import KeyedTable
from nearsyn_spark.store.tables import fingerprint

log = logging.getLogger("nearsyn")
BYTES_PER_PARAGRAPH = 64  # its row of 17 bytes, and the copies that sorting makes
PARAGRAPHS_PER_ROW = 1 << 14


@value
def skips_repeats(deduplicate: bool = setting("counts.deduplicate")) -> bool:
    return deduplicate


@table(layouts.REPEATS, when=skips_repeats)
def repeats(scanned_corpus: Corpus) -> Flow[pa.Table]:
    """The numbers of each piece's paragraphs that are not counted."""
    cluster = scanned_corpus.store.cluster
    segments = _running_text(scanned_corpus)
    partitions = cluster.partitions(sum(stored.rows for stored in segments), BYTES_PER_PARAGRAPH)
    ranks = {key: rank for rank, key in enumerate(scanned_corpus.pieces)}
    keys = cluster.broadcast(np.array(list(ranks), np.int64))

    def address_by_hash(item: tuple[Segment, dict[int, int]]) -> Iterator[tuple[int, pa.Table]]:
        paragraphs = list_paragraphs(*item)
        is_repeat = find_repeats(paragraphs)
        # Those known already are spread by their places, or a footer's millions of copies would all meet in one task.
        places = np.column_stack(columns(paragraphs, "rank", "paragraph"))
        addresses = np.where(is_repeat, hash_rows(places), paragraphs["hash"].to_numpy())
        return split_by(addresses % partitions, paragraphs.append_column("is_repeat", pa.array(is_repeat)))

    def address_repeats_by_piece(partition: Partition) -> Iterator[tuple[int, pa.Table]]:
        paragraphs = pa.concat_tables(partition.tables)
        repeated = paragraphs.filter(find_repeats(paragraphs) | paragraphs["is_repeat"].to_numpy())
        pieces = keys.value[repeated["rank"].to_numpy()]
        # Keys are hashes of 63 bits, so equal ranges of them are about equally full, and the table is in order.
        addresses = pieces // (np.iinfo(np.int64).max // partitions)
        rows = pa.table({"piece": pieces, "paragraph": repeated["paragraph"]})
        return split_by(np.minimum(addresses, partitions - 1), rows)

    ranked = scanned_corpus.read([(stored, {key: ranks[key] for key in stored.pieces}) for stored in segments])
    by_hash = ranked.flat_map(address_by_hash).shuffle(partitions)
    return by_hash.flat_map(address_repeats_by_piece).shuffle(partitions).map(_gather_by_piece)


def _gather_by_piece(partition: Partition) -> pa.Table:
    pieces, numbers = columns(pa.concat_tables(partition.tables), "piece", "paragraph")
    order = np.lexsort((numbers, pieces))
    keys, firsts = np.unique(pieces[order], return_index=True)
    rows = []
    for key, of_piece in zip(keys.tolist(), np.split(numbers[order], firsts[1:]), strict=True):
        for start in range(0, len(of_piece), PARAGRAPHS_PER_ROW):
            some = of_piece[start : start + PARAGRAPHS_PER_ROW]
            digest = int(hash_rows(some[np.newaxis])[0]) >> 1
            rows.append({"piece": key, "count": len(some), "digest": digest, "paragraphs": some})
    return pa.Table.from_pylist(rows, layouts.REPEATS.schema)


def drop_repeats(corpus: Corpus, repeats: BuiltTable) -> Corpus:
    """Return the corpus with a stand-in for each piece of running text. Only stand-ins that are new are written."""
    summary = repeats.read("piece", "count", "digest").to_pydict()
    log.info("%s paragraphs repeat an earlier one, and are not counted", f"{sum(summary['count']):,}")
    digests: dict[int, list[int]] = {key: [] for stored in _running_text(corpus) for key in stored.pieces}
    for key, digest in zip(summary["piece"], summary["digest"], strict=True):
        digests[key].append(digest)
    new_keys = {key: int(fingerprint(key, sorted(of_piece)), 16) >> 1 for key, of_piece in digests.items()}

    def write_missing(missing: set[int]) -> list[Shard]:
        wanted = {key: new_key for key, new_key in new_keys.items() if new_key in missing}
        return _write_stand_ins(corpus, wanted, repeats.fingerprint)

    stand_ins = corpus.shard_index.provide(new_keys.values(), write_missing)
    segments = [stored for shard in stand_ins for stored in shard.contents.segments]
    segments += [stored for stored in corpus.segments if stored.order != SENTENCES]
    reports = {report.key: report for shard in stand_ins for report in shard.contents.pieces}
    reports |= {key: report for key, report in corpus.reports.items() if key not in new_keys}
    pieces = {new_keys.get(key, key): item for key, item in corpus.pieces.items()}
    identity = fingerprint(corpus.fingerprint, list(pieces))
    return replace(corpus, fingerprint=identity, pieces=pieces, reports=reports, segments=segments)


def _running_text(corpus: Corpus) -> list[StoredSegment]:
    return [stored for stored in corpus.segments if stored.order == SENTENCES]


def _write_stand_ins(corpus: Corpus, new_keys: Mapping[int, int], repeats_fingerprint: str) -> list[Shard]:
    """Write a shard for each one that holds any of these pieces. A task reads only its own pieces' repeats."""
    files = corpus.store.files
    store_path = corpus.store.path
    record = corpus.store.find(layouts.REPEATS.name, repeats_fingerprint)
    assert record
    by_shard: defaultdict[str, list[StoredSegment]] = defaultdict(list)
    for stored in _running_text(corpus):
        if pieces := [key for key in stored.pieces if key in new_keys]:
            by_shard[stored.file].append(stored.only(pieces))
    jobs = []
    for segments in by_shard.values():
        keys = dict.fromkeys(key for stored in segments for key in stored.pieces)
        reports = {key: msgspec.structs.replace(corpus.reports[key], key=new_keys[key]) for key in keys}
        jobs.append((segments, reports))

    def write(job: tuple[list[StoredSegment], dict[int, shards.PieceReport]], folder: str) -> Contents:
        segments, reports = job
        table_of_repeats = KeyedTable(files, store_path, record, layouts.REPEATS)
        renaming = {key: report.key for key, report in reports.items()}

        def read_without_repeats(stored: StoredSegment) -> Segment:
            numbers = {key: _read_numbers(table_of_repeats, key) for key in sorted(stored.pieces)}
            return without_paragraphs(read_segment(files, stored, with_forms=True), numbers, renaming)

        return shards.write_segments(compact(map(read_without_repeats, segments)), reports.values(), files, folder)

    return corpus.shard_index.add([[report.key for report in reports.values()] for _, reports in jobs], jobs, write)


def _read_numbers(table_of_repeats: KeyedTable, piece: int) -> Array:
    return table_of_repeats.rows(piece)["paragraphs"].combine_chunks().flatten().to_numpy()
