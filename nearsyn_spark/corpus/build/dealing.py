"""Dealing the pieces of files to tasks. Each task writes one shard."""

from collections.abc import Mapping

import numpy as np

from nearsyn_spark.corpus.reading import Piece
from nearsyn_spark.corpus.sources import without_compression
from nearsyn_spark.spark.cluster import Cluster, pack

# Work is measured in bytes of plain text.
UNPACKED_BYTES_A_BYTE = 4
BYTES_TO_OPEN_A_FILE = 10_000
FULL_TASK_BYTES = 256 << 20
# Bundles no larger than this share of a task can be dealt in their order, and the tasks still come out even.
FINE_SHARE = 1 / 20


def deal_pieces(pieces: Mapping[int, Piece], cluster: Cluster) -> list[list[int]]:
    """Return each task's keys. The amount of work sets the number of tasks, and the cores only cap it.

    Neighbours stay together where they can, so that the removal of a folder touches few shards.
    """
    bundles = _bundle(pieces)
    costs = np.array([sum(_cost(pieces[key]) for key in bundle) for bundle in bundles], np.float64)
    tasks = cluster.partitions(costs.sum() / FULL_TASK_BYTES, cluster.worker_bytes)
    share = costs.sum() / tasks
    if costs.max() <= FINE_SHARE * share:
        first_bundles = np.searchsorted(np.cumsum(costs), share * np.arange(1, tasks))
        dealt = [places.tolist() for places in np.split(np.arange(len(bundles)), first_bundles)]
    else:
        dealt = pack(range(len(bundles)), lambda place: costs[place], tasks)
    return [[key for place in places for key in bundles[place]] for places in dealt]


def _bundle(pieces: Mapping[int, Piece]) -> list[list[int]]:
    """Put the keys in order, each by itself; but those of an archive that can only be read from its start, together."""
    bundles: dict[str | int, list[int]] = {}
    for key, piece in sorted(pieces.items(), key=lambda item: _place(item[1])):
        bundles.setdefault(piece.source.path if piece.source.is_sequential else key, []).append(key)
    return list(bundles.values())


def _place(piece: Piece) -> tuple[str, int, str, int]:
    return piece.source.path, piece.source.tar_offset, piece.source.member, piece.start


def _cost(piece: Piece) -> int:
    source = piece.source
    is_zipped = source.member and not source.tar_offset
    is_packed = is_zipped or without_compression(source.name) != source.name
    size = (piece.end or source.size) - piece.start
    return size * (UNPACKED_BYTES_A_BYTE if is_packed else 1) + BYTES_TO_OPEN_A_FILE
