"""The review file beside a search export, which holds the pairs that fell just short.

It is the one output that people edit. So a hidden file beside it holds the digest of what we wrote, and we replace
only a file that still has that digest. Any other is the curator's, and the pairs go to a file with the next number.
"""

import hashlib
import io
import logging
import os
import posixpath
import re
from collections.abc import Collection
from itertools import count
from typing import NamedTuple

from msgspec.structs import replace

from nearsyn_spark.errors import InputError
from nearsyn_spark.language.review_table import read_review
from nearsyn_spark.language.spreadsheet import write_table_as_spreadsheet
from nearsyn_spark.release.export.job import Export
from nearsyn_spark.release.export.pairs import PairSelection
from nearsyn_spark.release.export.questions import rank_questions, tabulate_questions
from nearsyn_spark.store.curation import Answer, Curation
from nearsyn_spark.store.files import Files, read_text

log = logging.getLogger("nearsyn")


class AnsweredFile(NamedTuple):
    path: str
    digest: str  # of its answers, so that a file that is merely saved again says nothing new
    answers: list[Answer]

    @staticmethod
    def of(path: str, answers: list[Answer]) -> "AnsweredFile":
        return AnsweredFile(path, _digest("\n".join(sorted(map(repr, answers))).encode()).decode(), answers)

    def is_in(self, lists: Curation) -> bool:
        return lists.answered_files.get(self.path) == self.digest

    def add_to(self, lists: Curation) -> Curation:
        noted = replace(lists, answered_files=lists.answered_files | {self.path: self.digest})
        return noted.with_answers(self.answers)


def review_path(export_path: str, number: int = 1) -> str:
    """`NAME.review.csv`, then `NAME.2.review.csv` and so on."""
    stem = posixpath.splitext(export_path)[0]
    return f"{stem}.review.csv" if number == 1 else f"{stem}.{number}.review.csv"


def is_among(path: str, others: Collection[str]) -> bool:
    """Whether the path names one of those files, perhaps through a link."""
    return os.path.realpath(path) in {os.path.realpath(other) for other in others if other}


def _list_reviews(files: Files, export_path: str) -> list[str]:
    """List the review files that lie beside an export, in the order of their numbers."""
    numbered = re.compile(rf"{re.escape(posixpath.splitext(export_path)[0])}(?:\.(\d+))?\.review\.csv")
    names = (numbered.fullmatch(entry.path) for entry in files.list(posixpath.dirname(export_path)))
    return [name[0] for name in sorted(filter(None, names), key=lambda name: int(name[1] or 1))]


def _is_ours(files: Files, path: str) -> bool:
    """Whether the file is as we wrote it."""
    content = _read_if_present(files, path)
    recorded = _read_if_present(files, _digests_path(path)) or b""
    return content is not None and _digest(content) in recorded.split()


def read_answered_files(files: Files, export_path: str) -> list[AnsweredFile]:
    """Read the review files beside an export that have answers. Nobody named them, so a bad one stops no job."""
    answered = []
    for path in _list_reviews(files, export_path):
        try:
            review = None if _is_ours(files, path) else read_review(read_text(files, path), path)
        except (InputError, OSError) as error:
            log.warning("no answers were taken from a review file: %s", error)
            continue
        if review and review.answers:
            answered.append(AnsweredFile.of(path, review.answers))
    return answered


def write_review(job: Export, selection: PairSelection, list_paths: Collection[str]) -> None:
    """Write the open pairs that matter most, but never over an edited file or one of the curators' lists."""
    questions = rank_questions(selection)
    asked = questions[: job.settings.review_rows]
    if len(asked) < len(questions):
        log.info("the review file has the first %d of %d open pairs (export.review_rows)", len(asked), len(questions))
    content = io.BytesIO()
    write_table_as_spreadsheet(content, tabulate_questions(selection, asked))
    new_digest = _digest(content.getvalue())

    for number in count(1):
        path = review_path(job.path, number)
        if is_among(path, list_paths):
            # Even unedited it holds decisions now, so it stays the curator's when a later export does not name it.
            job.files.delete(_digests_path(path))
            continue
        present = _read_if_present(job.files, path)
        present_digest = new_digest if present is None else _digest(present)
        if present_digest == new_digest or _is_ours(job.files, path):
            break

    # Both digests go first, so that the file is known for ours wherever a job is killed.
    with job.files.replace(_digests_path(path), like=job.path) as stream:
        stream.write(b"%s\n%s\n" % (new_digest, present_digest))
    with job.files.replace(path, like=job.path) as stream:
        stream.write(content.getvalue())
    job.written.append(path)
    if number > 1:
        job.warnings.append(f"{review_path(job.path)} is edited or in use, so the pairs to review are in {path}")
    _delete_stale_reviews(job, [path, *list_paths])


def _delete_stale_reviews(job: Export, in_use: Collection[str]) -> None:
    """Once a curator has deleted an edited file, the one that stood in for it would ask old questions for ever."""
    for path in _list_reviews(job.files, job.path):
        if not is_among(path, in_use) and _is_ours(job.files, path):
            job.files.delete(path)
            job.files.delete(_digests_path(path))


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
