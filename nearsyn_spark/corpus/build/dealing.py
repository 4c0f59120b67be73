"""Dealing the pieces of files to tasks. Each task writes one shard."""

import math
from collections.abc import Sequence

from nearsyn_spark.corpus.reading import Piece
from nearsyn_spark.corpus.sources import without_compression
from nearsyn_spark.spark.cluster import pack

# Work is measured in bytes of plain text.
UNPACKED_BYTES_A_BYTE = 4
BYTES_TO_OPEN_A_FILE = 10_000
MOST_TASK_BYTES = 256 << 20


def deal_pieces(pieces: Sequence[Piece], cores: int) -> list[list[Piece]]:
    """Deal the pieces evenly. An archive that can only be read from its start goes to one task whole."""
    bundles: dict[object, list[Piece]] = {}
    for index, piece in enumerate(sorted(pieces, key=_place)):
        bundles.setdefault(piece.source.path if piece.source.is_sequential else index, []).append(piece)
    tasks = cores * math.ceil(sum(map(_cost, pieces)) / MOST_TASK_BYTES / cores)
    dealt = pack(list(bundles.values()), lambda bundle: sum(map(_cost, bundle)), tasks)
    return [[piece for bundle in task for piece in bundle] for task in dealt]


def _place(piece: Piece) -> tuple[str, int, str, int]:
    return piece.source.path, piece.source.tar_offset, piece.source.member, piece.start


def _cost(piece: Piece) -> int:
    source = piece.source
    is_packed = without_compression(source.name) != source.name or (source.member and not source.tar_offset)
    size = (piece.end or source.size) - piece.start
    return size * (UNPACKED_BYTES_A_BYTE if is_packed else 1) + BYTES_TO_OPEN_A_FILE
