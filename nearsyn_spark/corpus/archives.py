"""Going through the members of zip and tar archives, once and in order."""

import posixpath
import re
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

from nearsyn_spark.corpus.guards import blaming, check_expansion
from nearsyn_spark.corpus.sources import Content, Source, open_tar_member, open_zip_member
from nearsyn_spark.corpus.streams import read_chunks
from nearsyn_spark.errors import InputError

TAR_NAME = re.compile(r"\.(tar(\.(gz|bz2|xz|zst))?|tgz|tbz2?|txz)$", re.IGNORECASE)
ARCHIVE_NAME = re.compile(rf"\.zip$|{TAR_NAME.pattern}", re.IGNORECASE)
TAR_MAGIC = (b"ustar\0", b"ustar  \0")  # POSIX's and GNU's.
TAR_MAGIC_OFFSET = 257

# A member and a way to open it, which holds until the next member is asked for. A link or a device has none.
Member = tuple[Source, AbstractContextManager[Content] | None]


def is_zip(name: str) -> bool:
    """Go by the name alone, since Word documents and e-books are zip files too."""
    return name.lower().endswith(".zip")


def is_tar(beginning: bytes) -> bool:
    return beginning.startswith(TAR_MAGIC, TAR_MAGIC_OFFSET)


def zip_members(stored: Any, file: Source) -> Iterator[Member]:
    with blaming(file.path, quote_error=True):
        archive = zipfile.ZipFile(stored)
    with archive:
        members = [member for member in archive.infolist() if member.filename and not member.is_dir()]
        check_expansion(file.path, file.size, sum(member.file_size for member in members))
        for member in members:
            source = file.with_member(member.filename, member.compress_size)
            is_link = (member.external_attr >> 16) & 0o170000 == 0o120000  # The file type of a Unix mode.
            yield source, None if is_link else open_zip_member(archive, source)


def tar_members(content: Content, file: Source) -> Iterator[Member]:
    with blaming(file.path, quote_error=True):
        archive = tarfile.TarFile(fileobj=content.stream, encoding="utf-8")
    while True:
        with blaming(file.path, quote_error=True):
            member = archive.next()
        if member is None:
            break
        archive.members.clear()  # type: ignore[attr-defined]  # It would keep every header.
        if member.size < 0:
            raise InputError(f"{file.path}: it cannot be read (a member's size is negative)")
        if not member.isdir():
            name = posixpath.normpath(member.name).lstrip("/") or "."
            source = file.with_member(
                name, member.size, tar_offset=member.offset_data, is_sequential=not content.is_plain
            )
            is_readable = member.isfile() and not member.issparse()
            yield source, open_tar_member(content, source) if is_readable else None
    _check_end(content, file)


def _check_end(content: Content, file: Source) -> None:
    """Check for the zeros that end an archive, since `tarfile` takes a missing or damaged header for the end too."""
    zeros = 0
    for chunk in read_chunks(content.stream):
        if chunk.strip(b"\0"):
            raise InputError(f"{file.path}: it cannot be read (a header of the tar archive is damaged)")
        zeros += len(chunk)
    if not zeros:
        raise InputError(f"{file.path}: it is cut short")
