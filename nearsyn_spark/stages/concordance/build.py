"""The table by which a release finds its text in the shards."""

import posixpath
from typing import Any

import pyarrow as pa

from nearsyn_spark.stages.concordance.tables import PieceFacts, Pieces
from nearsyn_spark.stages.counts.build.supply import StoredSupply
from nearsyn_spark.stages.nodes import Built, table, value
from nearsyn_spark.store import layouts
from nearsyn_spark.store.digests import add_digests


@value
def pieces_found(supply: StoredSupply) -> list[dict[str, Any]]:
    """List each piece of a file in the order of the corpus, once for each order of n-grams that it has."""
    corpus = supply.corpus
    spans_of_segment = {(stored.file, stored.row_group): spans for stored, spans in supply.select().stored}
    ranks = {key: rank for rank, key in enumerate(corpus.pieces)}
    rows = {}
    for stored in corpus.segments:
        for key in stored.pieces:
            rows[ranks[key], stored.order] = {
                "file": corpus.pieces[key].source.name,
                "piece": key,
                "order": stored.order,
                "spans": spans_of_segment.get((stored.file, stored.row_group), 0),
                "shard": posixpath.basename(posixpath.dirname(stored.file)),
            }
    return [rows[place] for place in sorted(rows)]


@table(Pieces)
def pieces(pieces_found: list[dict[str, Any]], supply: StoredSupply) -> Built:
    rows = pa.Table.from_pylist(pieces_found, layouts.PIECES.schema)
    shards = sorted({row["shard"] for row in pieces_found})
    segments = supply.corpus.segments
    text_digest = add_digests(digest for stored in segments for digest in stored.piece_digests)
    return Built(rows, PieceFacts(shards, any(stored.has_arcs for stored in segments), text_digest))
