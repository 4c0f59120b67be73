"""Parquet files that check themselves as they are read.

    the data | a CRC-32 for each block of the data | the seal | parquet's footer

Parquet finds its footer from the end of the file and its data by offsets, so other readers never see what lies between
them. Parquet's checksums would leave out the page headers and the footer. Files of version 0.1 have no seal.
"""

import io
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
from zlib_ng.zlib_ng import crc32  # The same checksum as zlib's, in the processor's own instructions.

from nearsyn_spark.errors import Damaged
from nearsyn_spark.store.files import Files, Readable

BLOCK_BYTES = 32 << 10  # About half a column of one row group, which is the least that a look-up reads.
CRC = struct.Struct("<I")
SEAL = struct.Struct("<II8s")  # How many blocks there are, the CRC-32 of their checksums and the footer, SEAL_MAGIC.
SEAL_MAGIC = b"nearsyn1"
ENDING = struct.Struct("<I4s")  # Every parquet file ends with the length of its footer and PARQUET_MAGIC.
PARQUET_MAGIC = b"PAR1"
TAIL_BYTES = 64 << 10  # Most footers fit, and so take one read. Arrow's reader makes the same guess.
CHECK_BYTES = 256 * BLOCK_BYTES


class Part(msgspec.Struct):
    """What a table's record says of one of its files. Version 0.1 wrote neither size, checksum nor digest."""

    file: str
    rows: int
    first_key: int | str | None = None
    last_key: int | str | None = None
    size: int | None = None
    checksum: int | None = None  # The seal's, which stands for every byte of the file.
    digest: int | None = None  # Of the rows: see digests.py.
    words: int | None = None  # The distinct keys, in a table that is sorted by a string.


class Footer(NamedTuple):
    """All that is needed to read a file's data and to check it. A file without a seal has no checksums."""

    metadata: pq.FileMetaData
    file_size: int
    data_size: int
    block_checksums: bytes | None = None
    checksum: int | None = None


class PartWriter:
    """Writes tables to one parquet file, and seals it. `size` and `checksum` are known once it is finished."""

    def __init__(self, stream: BinaryIO, schema: pa.Schema, **options: Any) -> None:
        self.size = 0
        self.checksum = 0
        self._stream = stream
        self._block_checksums = bytearray()
        self._written = io.BytesIO()
        self._parquet = pq.ParquetWriter(self._written, schema, **options)

    def write_table(self, rows: pa.Table, row_group_size: int | None = None) -> None:
        self._parquet.write_table(rows, row_group_size)
        written = self._take_written()
        whole_blocks = len(written) - len(written) % BLOCK_BYTES
        self._write_data(written[:whole_blocks])
        self._written.write(written[whole_blocks:])

    def finish(self) -> None:
        self._parquet.close()
        written = self._take_written()
        footer_size = ENDING.unpack(written[-ENDING.size :])[0] + ENDING.size
        footer = written[-footer_size:]
        self._write_data(written[:-footer_size])
        self.checksum = crc32(footer, crc32(self._block_checksums))
        seal = SEAL.pack(len(self._block_checksums) // CRC.size, self.checksum, SEAL_MAGIC)
        tail = b"".join([self._block_checksums, seal, footer])
        self._stream.write(tail)
        self.size += len(tail)

    def _take_written(self) -> memoryview:
        """Empty the buffer that parquet writes to. Parquet counts its offsets itself."""
        written = self._written.getvalue()
        self._written.seek(0)
        self._written.truncate()
        return memoryview(written)

    def _write_data(self, data: memoryview) -> None:
        self._block_checksums += _checksums_of_blocks(data)
        self._stream.write(data)
        self.size += len(data)


def _checksums_of_blocks(data: memoryview) -> bytes:
    starts = range(0, len(data), BLOCK_BYTES)
    return b"".join([CRC.pack(crc32(data[start : start + BLOCK_BYTES])) for start in starts])


@contextmanager
def create_part(files: Files, path: str, schema: pa.Schema, **options: Any) -> Iterator[PartWriter]:
    """Write a new parquet file. The options are those of pyarrow's ParquetWriter."""
    with files.create(path) as stream:
        writer = PartWriter(stream, schema, **options)
        yield writer
        writer.finish()


def _read_tail(stream: BinaryIO, file_size: int, wanted: int, tail: bytes = b"") -> bytes:
    """Extend the end of a file that has been read to `wanted` bytes, or to the whole file if that is shorter."""
    wanted = min(wanted, file_size)
    if wanted <= len(tail):
        return tail
    stream.seek(file_size - wanted)
    return stream.read(wanted - len(tail)) + tail


def _read_footer(stream: BinaryIO, path: str) -> Footer:
    file_size = stream.seek(0, io.SEEK_END)
    tail = _read_tail(stream, file_size, TAIL_BYTES)
    if len(tail) < ENDING.size or not tail.endswith(PARQUET_MAGIC):
        raise Damaged(f"{path} is damaged: it {'does not end as parquet does' if tail else 'is empty'}")
    footer_size = ENDING.unpack(tail[-ENDING.size :])[0] + ENDING.size
    if footer_size > file_size:
        raise Damaged(f"{path} is damaged: its footer cannot be read")
    tail = _read_tail(stream, file_size, footer_size + SEAL.size, tail)
    footer = tail[-footer_size:]
    seal = tail[-footer_size - SEAL.size : -footer_size]
    if len(seal) < SEAL.size or not seal.endswith(SEAL_MAGIC):
        return Footer(_parse_footer(footer, path), file_size, file_size)

    blocks, checksum, _ = SEAL.unpack(seal)
    tail_size = blocks * CRC.size + SEAL.size + footer_size
    block_checksums = b""
    if tail_size <= file_size:
        tail = _read_tail(stream, file_size, tail_size, tail)
        block_checksums = tail[-tail_size : -footer_size - SEAL.size]
    if crc32(footer, crc32(block_checksums)) != checksum:
        raise Damaged(f"{path} is damaged: its footer does not match its checksum")
    return Footer(_parse_footer(footer, path), file_size, file_size - tail_size, block_checksums, checksum)


def _parse_footer(footer: bytes, path: str) -> pq.FileMetaData:
    try:
        return pq.read_metadata(pa.BufferReader(PARQUET_MAGIC + footer))
    except (OSError, ValueError):
        raise Damaged(f"{path} is damaged: its footer cannot be read") from None


class _CheckedStream(io.RawIOBase):
    """Gives parquet's reader no byte before the block that it lies in has been checked."""

    def __init__(self, stream: BinaryIO, path: str, footer: Footer) -> None:
        self.failure: Exception | None = None  # Arrow may wrap what `read` raises in another error.
        self._stream = stream
        self._path = path
        self._footer = footer
        self._position = 0
        self._latest_blocks = range(0)
        self._latest_data = memoryview(b"")

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._footer.file_size}
        self._position = origins[whence] + offset
        return self._position

    def read(self, size: int = -1) -> Any:
        first_block, offset = divmod(self._position, BLOCK_BYTES)
        end_block = (self._position + size + BLOCK_BYTES - 1) // BLOCK_BYTES
        try:
            data = self._read_blocks(first_block, end_block)[offset : offset + size]
        except Exception as error:
            self.failure = error
            raise
        self._position += len(data)
        return data

    def _read_blocks(self, first: int, end: int) -> memoryview:
        if first in self._latest_blocks and end <= self._latest_blocks.stop:  # Small columns share a block.
            return self._latest_data[(first - self._latest_blocks.start) * BLOCK_BYTES :]
        start = first * BLOCK_BYTES
        self._stream.seek(start)
        data = memoryview(self._stream.read(max(0, min(end * BLOCK_BYTES, self._footer.data_size) - start)))
        checksums = self._footer.block_checksums
        if checksums is not None and _checksums_of_blocks(data) != checksums[first * CRC.size : end * CRC.size]:
            raise Damaged(f"{self._path} is damaged: it does not match its checksums")
        self._latest_blocks = range(first, end)
        self._latest_data = data
        return data


@contextmanager
def _open(files: Readable, path: str) -> Iterator[BinaryIO]:
    """An object store may not tell that a file is missing until it is read."""
    try:
        with files.open(path) as stream:
            yield stream
    except (FileNotFoundError, NotADirectoryError):
        raise Damaged(f"{path} is missing") from None


def _read_expected_footer(stream: BinaryIO, path: str, expected: Part | None) -> Footer:
    footer = _read_footer(stream, path)
    if expected and expected.checksum not in (None, footer.checksum):
        raise Damaged(f"{path} is damaged: it does not match the checksum in its table's record")
    return footer


def read_footer(files: Readable, path: str, expected: Part | None = None) -> Footer:
    with _open(files, path) as stream:
        return _read_expected_footer(stream, path, expected)


@contextmanager
def open_part(
    files: Readable, path: str, expected: Part | None = None, footer: Footer | None = None, coded: Sequence[str] = ()
) -> Iterator[pq.ParquetFile]:
    """Open a parquet file, reading from which raises Damaged rather than give other values than were written.

    A `footer` that was read before saves reading it again. Any `coded` columns are read as dictionaries.
    """
    with _open(files, path) as stream:
        footer = footer or _read_expected_footer(stream, path, expected)
        checked = _CheckedStream(stream, path, footer)
        dictionaries = [name for name in coded if name in footer.metadata.schema.names]
        try:
            yield pq.ParquetFile(checked, metadata=footer.metadata, read_dictionary=dictionaries, pre_buffer=False)
        except (OSError, pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            if checked.failure:
                raise checked.failure from None
            if footer.checksum is None:
                raise Damaged(f"{path} is damaged: it cannot be read as parquet") from error
            raise


def check_part(files: Readable, path: str, expected: Part) -> None:
    """Read a whole file, and raise Damaged if it is not as it was written. One without a seal can only be decoded."""
    if expected.checksum is None:
        with open_part(files, path) as parquet:
            for number in range(parquet.num_row_groups):
                parquet.read_row_group(number, use_threads=False)
        return
    with _open(files, path) as stream:
        footer = _read_expected_footer(stream, path, expected)
        checked = _CheckedStream(stream, path, footer)
        for _ in range(0, footer.data_size, CHECK_BYTES):
            checked.read(CHECK_BYTES)
