"""The review file beside a search export, which holds the pairs that fell just short.

It is the one output that people edit. So a hidden file beside it holds the digest of what we wrote, and we replace
only a file that still has that digest. Any other is the curator's, and the pairs go to a file with the next number.
"""

import hashlib
import io
import os
import posixpath
from collections.abc import Collection
from itertools import count

import pyarrow as pa

from nearsyn_spark.language.spreadsheet import write_spreadsheet
from nearsyn_spark.release.export.job import Export
from nearsyn_spark.store import layouts
from nearsyn_spark.store.files import Files


def review_path(export_path: str, number: int = 1) -> str:
    """`NAME.review.csv`, then `NAME.2.review.csv` and so on."""
    stem = posixpath.splitext(export_path)[0]
    return f"{stem}.review.csv" if number == 1 else f"{stem}.{number}.review.csv"


def is_among(path: str, others: Collection[str]) -> bool:
    """Whether the path names one of those files, perhaps through a link."""
    return os.path.realpath(path) in {os.path.realpath(other) for other in others if other}


def write_review(job: Export, list_paths: Collection[str]) -> None:
    """Write `job.doubtful`, but never over an edited file or one of the curators' lists."""
    content = io.BytesIO()
    schema = pa.schema(list(layouts.SYNONYMS.schema)[:4])
    write_spreadsheet(content, schema, [pa.Table.from_pylist(job.doubtful, schema)], ["word", "synonym"])
    new_digest = _digest(content.getvalue())

    for number in count(1):
        path = review_path(job.path, number)
        if is_among(path, list_paths):
            # Even unedited it holds decisions now, so it stays the curator's when a later export does not name it.
            job.files.delete(_digests_path(path))
            continue
        present = _read_if_present(job.files, path)
        present_digest = new_digest if present is None else _digest(present)
        recorded = _read_if_present(job.files, _digests_path(path)) or b""
        if present_digest == new_digest or present_digest in recorded.split():
            break

    # Both digests go first, so that the file is known for ours wherever a job is killed.
    with job.files.replace(_digests_path(path), like=job.path) as stream:
        stream.write(b"%s\n%s\n" % (new_digest, present_digest))
    with job.files.replace(path, like=job.path) as stream:
        stream.write(content.getvalue())
    job.written.append(path)
    if number > 1:
        job.warnings.append(f"{review_path(job.path)} is edited or in use, so the pairs to review are in {path}")


def _digests_path(path: str) -> str:
    folder, name = posixpath.split(path)
    return f"{folder}/.{name}.sha256"


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()


def _read_if_present(files: Files, path: str) -> bytes | None:
    try:
        with files.open(path) as stream:
            return stream.read()
    except FileNotFoundError:
        return None
