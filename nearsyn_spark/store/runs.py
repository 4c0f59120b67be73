"""The outcome of each job, for schedulers that cannot see its exit code."""

import logging
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from nearsyn_spark.errors import described
from nearsyn_spark.store.files import Files, Readable
from nearsyn_spark.store.releases import MARKER, now
from nearsyn_spark.store.tables import read_json, write_json

log = logging.getLogger("nearsyn")
RUNS_KEPT = 100


class Outcome(msgspec.Struct):
    id: str
    job: str
    started: str
    finished: str = ""
    exit_code: int = 0
    message: str = ""
    release: int | None = None
    folders: dict[str, str] = {}


def _paths(files: Readable, store: str) -> list[str]:
    found = (entry.path for entry in files.list(f"{store}/runs"))
    return sorted((path for path in found if re.search(r"/\d{8}T\d{9}-[\w.-]+\.json$", path)), reverse=True)


def outcomes(files: Readable, store: str) -> Iterator[Outcome]:
    """The latest to finish comes first."""
    return filter(None, (read_json(files, path, Outcome) for path in _paths(files, store)))


@contextmanager
def recorded(files: Files, store: str, job: str, run_id: str | None) -> Iterator[Outcome]:
    """Unless someone will ask for this run by its id, a mistake in the arguments does not leave a new store."""
    outcome = Outcome(run_id or uuid.uuid4().hex[:12], job, now())
    try:
        yield outcome
    except BaseException as error:
        outcome.message, outcome.exit_code = described(error)
        raise
    finally:
        outcome.finished = now()
        stamp, name = re.sub(r"\+.*|[^\dT]", "", outcome.finished), re.sub(r"[^\w.-]", "_", outcome.id)[:100]
        try:
            if run_id or files.match(f"{store}/{MARKER}"):
                write_json(files, f"{store}/runs/{stamp}-{name}.json", outcome)
                for path in _paths(files, store)[RUNS_KEPT:]:
                    files.delete(path)
        except OSError as failure:
            log.warning("this run's outcome could not be written to the store: %s", failure)
