"""The exports and the curators' lists and answers that one command was given."""

import logging
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from nearsyn_spark.errors import InputError, NearsynError, UsageError
from nearsyn_spark.forks import cached_property
from nearsyn_spark.language.review_table import read_review
from nearsyn_spark.language.sensitive import count_reasons
from nearsyn_spark.release.export.curated import NO_LIST, CuratedList, check_replacement, parse_list
from nearsyn_spark.release.export.formats import check_weights, find_writer, is_for_search
from nearsyn_spark.release.export.job import EmptyExport, Export
from nearsyn_spark.release.export.review import AnsweredFile, is_among, read_answered_files, write_review
from nearsyn_spark.settings import Settings
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store import curation
from nearsyn_spark.store.curation import Answer, Curation
from nearsyn_spark.store.files import Files, Readable, check_not_folder, read_text
from nearsyn_spark.store.releases import Manifest

log = logging.getLogger("nearsyn")


class Request(NamedTuple):
    format: str
    path: str


class Exports:
    """Making one checks the formats and reads the lists, so that a mistake in either costs no work.

    `locate` gives a path's file system and its full name.
    """

    def __init__(self, settings: Settings, locate: Callable[[str], tuple[Files, str]]) -> None:
        self.settings = settings
        self.locate = locate
        self.requests = [_parse_request(item) for item in settings.export.files]
        for request in self.requests:
            check_weights(request.format, settings.export)
        self.lists: list[CuratedList] = []
        self.answers: list[Answer] = []
        for kind, path in {"allow": settings.export.allow, "block": settings.export.block}.items():
            if path == NO_LIST:
                self.lists.append(CuratedList(kind, "", []))
            elif path:
                self._read_list(kind, *self.locate(path))

    def _read_list(self, kind: str, files: Files, path: str) -> None:
        """A review file with rows marked yes or no adds to the answers, and leaves the store's list as it is."""
        text = read_text(files, path)
        review = read_review(text, path)
        if review is None or review.answers is None:
            self.lists.append(parse_list(kind, path, text))
        elif kind == "allow":
            self.answers = review.answers
        else:
            raise InputError(f"{path} has rows marked yes or no, so it is no block list: give it to `nearsyn review`")

    @cached_property
    def _answered_files(self) -> list[AnsweredFile]:
        """The review files that were filled in where they lie. They are read once, so the gate sees what is saved."""
        paths = dict.fromkeys(path for format, path in self.requests if is_for_search(format))
        return [answered for path in paths for answered in read_answered_files(*self.locate(path))]

    def check_lists(self, files: Readable, store: str) -> None:
        """Raise an error if a list's file looks like a damaged copy of the list that the store has."""
        stored = curation.saved(files, store)
        for given in self.lists:
            check_replacement(getattr(stored, given.kind), given, self.settings.gate)

    def save_lists(self, files: Files, store: str) -> None:
        curation.update(files, store, self._with_given_lists)

    def _with_given_lists(self, lists: Curation) -> Curation:
        for given in self.lists:
            lists = replace(lists, **{given.kind: given.entries}, paths=lists.paths | {given.kind: given.path})
        for answered in self._answered_files:
            if not answered.is_in(lists):  # Once taken, its answers must not undo any that were given since.
                lists = answered.add_to(lists)
        return lists.with_answers(self.answers)

    def refusals(self, built: ReleaseTables) -> list[str]:
        """For the gate: the search exports that these tables would empty. It sees an empty thesaurus for itself."""
        if not self.settings.gate.enabled:
            return []
        lists = self._with_given_lists(curation.saved(built.files, built.store))
        reasons = []
        for format, path in self.requests:
            try:
                if is_for_search(format):
                    find_writer(format)(Export(built, *self.locate(path), lists, is_rehearsal=True))
            except EmptyExport as error:
                reasons.append(error.reason)
            except UsageError:
                continue  # The tables are not at fault, and the export itself will report it.
        return reasons

    def write_release(self, files: Readable, store: str, current: Manifest) -> list[str]:
        """Export the current release, with the stored lists and the export settings that it records."""
        tables = ReleaseTables.of(files, store, current)
        return self._write_all(tables, curation.saved(files, store), is_accepted=current.action == "publish")

    def write_tables(self, tables: ReleaseTables, is_accepted: bool = False) -> list[str]:
        """Export these tables with the given lists, which are not saved. Return the paths that were written.

        `is_accepted` says that the user published the tables by hand, so that they may give an empty export.
        """
        if not self.requests:
            return []
        stored = curation.saved(tables.files, tables.store)
        for answered in self._answered_files:
            if not answered.is_in(stored):
                log.info("the answers in %s hold for this export, and `nearsyn review` stores them", answered.path)
        return self._write_all(tables, self._with_given_lists(stored), is_accepted)

    def _write_all(self, tables: ReleaseTables, lists: Curation, is_accepted: bool) -> list[str]:
        """One export that fails does not keep the others from being written."""
        may_be_empty = is_accepted or not self.settings.gate.enabled
        written: list[str] = []
        failures: list[Exception] = []
        for format, path in self.requests:
            try:
                written += self._write(format, Export(tables, *self.locate(path), lists, may_be_empty))
            except (NearsynError, OSError) as error:
                if failures:
                    log.error("the export %s failed too: %s", path, error)
                failures.append(error)
        if failures:
            raise failures[0]
        return written

    def _write(self, format: str, job: Export) -> list[str]:
        list_paths = [*job.lists.paths.values(), *(given.path for given in self.lists)]
        if is_among(job.path, list_paths):
            raise UsageError(f"{job.path} is a curator's list, and the export would replace it: name another file")
        check_not_folder(job.files, job.path)
        check_weights(format, job.settings)
        summary = find_writer(format)(job)
        if job.selection:
            write_review(job, job.selection, list_paths)
        left_out = f"; words left out: {count_reasons(job.left_out.values())}" if job.left_out else ""
        log.info("exported %s: %s%s", format, summary, left_out)
        for warning in job.warnings:
            log.warning("%s", warning)
        return job.written


def _parse_request(item: str) -> Request:
    format, _, path = item.partition("=")
    if not path:
        raise UsageError(f"the export {format!r} has no path: write FORMAT=PATH")
    find_writer(format)  # Raises if there is no such format.
    return Request(format, path)
