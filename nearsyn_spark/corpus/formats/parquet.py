"""The columns of parquet files."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nearsyn_spark.corpus.guards import blaming, check_expansion
from nearsyn_spark.corpus.reading import Reading
from nearsyn_spark.corpus.streams import BLOCK_BYTES
from nearsyn_spark.numeric.arrays import Array

MOST_BATCH_ROWS = 8192
BATCH_BYTES = 8 * BLOCK_BYTES


def read_batches(reading: Reading, columns: Sequence[str]) -> Iterator[tuple[Array, pa.RecordBatch]]:
    """Yield the piece's rows with their numbers. The row groups are shared out evenly over the file's bytes."""
    piece = reading.piece
    with reading.seekable() as stream:
        with blaming(piece.source.name):
            parquet = pq.ParquetFile(stream, pre_buffer=False, buffer_size=BLOCK_BYTES)
            groups = [parquet.metadata.row_group(group) for group in range(parquet.metadata.num_row_groups)]
        check_expansion(piece.source.name, piece.source.size, sum(group.total_byte_size for group in groups))
        first_numbers = np.cumsum([1, *(group.num_rows for group in groups)])
        for index, group in enumerate(groups):
            if piece.end is not None and not piece.start <= piece.source.size * index // len(groups) < piece.end:
                continue
            batch_rows = np.clip(BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1), 1, MOST_BATCH_ROWS)
            batches = parquet.iter_batches(int(batch_rows), [index], list(dict.fromkeys(columns)), use_threads=False)
            number = first_numbers[index]
            while (batch := _next_batch(batches, piece.source.name)) is not None:
                yield np.arange(number, number + len(batch)), batch
                number += len(batch)


def _next_batch(batches: Iterator[pa.RecordBatch], name: str) -> pa.RecordBatch | None:
    with blaming(name):
        return next(batches, None)
