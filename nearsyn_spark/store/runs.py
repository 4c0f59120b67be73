"""The outcome of each job, for schedulers that cannot see its exit code.

A job records a failure as it begins, and replaces that when it ends. So one that is killed outright has failed.
What a full or read-only store cannot take is recorded on this machine instead.
"""

import logging
import os
import posixpath
import re
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import msgspec
import platformdirs

from nearsyn_spark.errors import Damaged, NearsynError, described
from nearsyn_spark.store import marker
from nearsyn_spark.store.catalog import Catalog
from nearsyn_spark.store.files import Files, LocalFiles, Readable
from nearsyn_spark.store.records import in_parallel, now, read_record, write_json
from nearsyn_spark.store.tables import fingerprint

log = logging.getLogger("nearsyn")
RUNS_KEPT = 100
LONGEST_ID_IN_NAME = 100  # File systems allow names of 255 bytes.
RECORD_NAME = re.compile(r"\d{8}T\d{9}-([\w.-]+?)(\.begun)?\.json")
UNFINISHED = "the job began and has not recorded its end: it was killed, or it is still running"


class Outcome(msgspec.Struct):
    id: str
    job: str
    started: str
    finished: str = ""
    exit_code: int = 0
    message: str = ""
    release: int | None = None
    folders: dict[str, str] = {}
    used: list[str] = []  # NAME/FINGERPRINT of every table that it needed, for retention.

    @staticmethod
    def begin(job: str, run_id: str | None) -> "Outcome":
        return Outcome(run_id or uuid.uuid4().hex[:12], job, now())

    def end(self, error: BaseException | None) -> None:
        self.finished = now()
        if error:
            self.message, self.exit_code = described(error)


class _Place(NamedTuple):
    """Where a record was written."""

    files: Files
    path: str


def _folder_on_this_machine(store: str) -> str:
    return f"{platformdirs.user_state_dir('nearsyn')}/runs/{fingerprint(store)}"


def _list(files: Readable, folder: str) -> list[str]:
    """List a folder's records, the latest first. A name begins with the time of writing."""
    paths = (entry.path for entry in files.list(folder))
    return sorted((path for path in paths if RECORD_NAME.fullmatch(posixpath.basename(path))), reverse=True)


def _read(files: Readable, path: str) -> Outcome | None:
    """A record that is damaged may have been a failure's, and so counts as one."""
    try:
        return read_record(files, path, Outcome)
    except Damaged as damage:
        run_id = RECORD_NAME.findall(posixpath.basename(path))[0][0]
        return Outcome(run_id, job="", started="", exit_code=1, message=f"{damage}, so the job may have failed")


def outcomes(files: Readable, store: str) -> Iterator[Outcome]:
    """Yield the outcomes of a store's jobs, the latest first."""
    records = [(files, path) for path in _list(files, f"{store}/runs")]
    with suppress(OSError):  # This user may have no home folder.
        records += [(LocalFiles(), path) for path in _list(LocalFiles(), _folder_on_this_machine(store))]
    for source, path in sorted(records, key=lambda record: posixpath.basename(record[1]), reverse=True):
        if outcome := _read(source, path):
            yield outcome


def stored_outcomes(files: Readable, store: str) -> list[Outcome]:
    """Read all the outcomes that the store itself holds, the latest first."""
    records = in_parallel(lambda path: _read(files, path), _list(files, f"{store}/runs"))
    return [outcome for outcome in records if outcome]


def is_closed_to_its_jobs(store: str) -> bool:
    """Tell whether a local store is read-only even for its owner, so that jobs cannot say there how they ended."""
    folder = f"{store}/runs"
    if not os.path.isdir(folder):
        return False
    status = os.stat(folder)
    if not status.st_mode & stat.S_IWUSR:
        return True
    return os.geteuid() in (0, status.st_uid) and not os.access(folder, os.W_OK)


def _write(files: Files, folder: str, outcome: Outcome) -> _Place:
    stamp = re.sub(r"\+.*|[^\dT]", "", outcome.finished or outcome.started)
    name = re.sub(r"[^\w.-]", "_", outcome.id, flags=re.ASCII)[:LONGEST_ID_IN_NAME]
    path = f"{folder}/{stamp}-{name}{'' if outcome.finished else '.begun'}.json"
    write_json(files, path, outcome)
    if outcome.finished:
        for old in _list(files, folder)[RUNS_KEPT + 1 :]:  # One of them says that this job has begun.
            files.delete(old)
    return _Place(files, path)


def record(files: Files | None, store: str, outcome: Outcome, is_awaited: bool) -> _Place | None:
    """Write an outcome to the store, or else on this machine. `files` is None if the store cannot be reached.

    A mistake in the arguments leaves no new store, unless the run `is_awaited` by somebody who knows its id.
    """
    try:
        if files:
            if not marker.is_store(files, store):
                if not is_awaited:
                    return None
                marker.create_store(files, store)
            return _write(files, f"{store}/runs", outcome)
    except NearsynError:  # The folder is not ours to write in.
        return None
    except OSError as failure:
        if outcome.finished:
            log.warning("this run's outcome could not be written to the store: %s", failure)
    with suppress(OSError):
        return _write(LocalFiles(), _folder_on_this_machine(store), outcome)
    return None


@contextmanager
def recorded(store: Catalog, job: str, run_id: str | None) -> Iterator[Outcome]:
    """Record how the block ends. It may add its release and folders to the outcome."""
    outcome = Outcome.begin(job, run_id)
    unfinished = msgspec.structs.replace(outcome, exit_code=1, message=UNFINISHED)
    begun = record(store.files, store.path, unfinished, is_awaited=bool(run_id))
    failure = None
    try:
        yield outcome
    except BaseException as error:
        failure = error
        raise
    finally:
        outcome.end(failure)
        outcome.used = sorted(store.used)
        ended = record(store.files, store.path, outcome, is_awaited=bool(run_id))
        # If the store could not take a failure, what it has says so to other machines.
        if begun and ended and (ended.files is begun.files or not failure):
            with suppress(OSError):
                begun.files.delete(begun.path)
