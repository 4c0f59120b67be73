"""Walking the paths that a user gave, so that each file is met once and nothing of ours is met at all."""

import posixpath
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

import msgspec

from nearsyn_spark.corpus import kinds
from nearsyn_spark.corpus.inputs import Input
from nearsyn_spark.corpus.sources import Source, escape_name
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.store.entries import WILDCARD
from nearsyn_spark.store.files import Entry, Files, missing_path
from nearsyn_spark.store.marker import MARKER

THREADS = 32  # A remote file system answers each request slowly, but many at once.
STORE_NAMES = {MARKER, "tables", "releases", "runs", "lock", "pins", "curation", ".scratch"}
MARKER_BYTES = 4096
REVIEW_SUFFIX = ".review.csv"

STORE = "a store of ours"
EXPORT = "an export of ours"
SECOND_NAME = "another name for what is read already"
LINK_LOOP = "a link to a folder that holds it"


class _Marker(msgspec.Struct):
    format: int


class _Visit(NamedTuple):
    entry: Entry
    argument: str
    typed_length: int  # How much of the entry's path the user typed.
    is_link: bool

    @property
    def below_argument(self) -> str:
        return escape_name(self.entry.path[self.typed_length :].lstrip("/"))


def list_files(
    paths: Sequence[str],
    files_of: Callable[[str], Files],
    settings: CorpusSettings,
    store: str = "",
    outputs: Sequence[str] = (),
) -> list[Input]:
    """Return every file under the paths, with a reason if its name or its place is enough to leave it."""
    walk = _Walk(files_of, settings, store, outputs)
    visits = [visit for path in paths for visit in walk.match(path)]
    with ThreadPoolExecutor(THREADS) as pool:
        links = [visit for visit in visits if visit.is_link]
        visits = [visit for visit in visits if not visit.is_link]
        while visits or links:
            if not visits:  # Links come last, so that a file goes by its real name if it has one in the corpus.
                visits, links = links, []
            folders = [visit for visit in visits if walk.meet(visit)]
            children = [child for listed in pool.map(walk.list_children, folders) for child in listed]
            links += [child for child in children if child.is_link]
            visits = [child for child in children if not child.is_link]
    inputs = list(walk.inputs.values())
    _leave_reviewed_exports(inputs)
    return inputs


class _Walk:
    def __init__(
        self, files_of: Callable[[str], Files], settings: CorpusSettings, store: str, outputs: Sequence[str]
    ) -> None:
        self.inputs: dict[str, Input] = {}
        self._files_of = files_of
        self._settings = settings
        self._is_store = cache(self._has_marker)
        self._store = self._real_path(store) if store else None
        self._outputs = {self._real_path(path) for output in outputs for path in _files_of_export(output)}
        self._first_names: dict[str, str] = {}  # By real path.

    def _real_path(self, path: str) -> str:
        return next((entry.real_path for entry in self._files_of(path).match(path) if entry.path == path), path)

    def match(self, path: str) -> list[_Visit]:
        files = self._files_of(path)
        entries = files.match(path)
        if not entries:
            raise missing_path(files, path)
        wildcard = WILDCARD.search(path)
        is_glob = wildcard and entries[0].path != path
        typed_length = path.rfind("/", 0, wildcard.start()) if wildcard and is_glob else len(path)
        return [_Visit(entry, path, typed_length, bool(entry.link_target)) for entry in entries]

    def list_children(self, folder: _Visit) -> list[_Visit]:
        children = []
        for entry in self._files_of(folder.entry.path).list(folder.entry.path):
            is_link = posixpath.split(entry.real_path) != (folder.entry.real_path, posixpath.basename(entry.path))
            children.append(folder._replace(entry=entry, is_link=bool(entry.link_target) and is_link))
        return children

    def meet(self, visit: _Visit) -> bool:
        """Take note of a file or folder, and tell whether it is a folder to look into."""
        entry = visit.entry
        store = self._store_holding(entry.real_path)
        if store is not None:
            # A store changes as jobs run, so its parts are not listed, and this job's own store not even named.
            if store != self._store:
                self._note(visit._replace(entry=Entry(store, 0, 0, is_folder=True)), STORE)
            return False
        reason = self._why_left(visit)
        if not reason and entry.real_path in self._first_names:
            if self._first_names[entry.real_path] == entry.path:
                return False
            reason = SECOND_NAME
        if not reason:
            self._first_names[entry.real_path] = entry.path
        if reason or not entry.is_folder:
            self._note(visit, reason)
        return entry.is_folder and not reason

    def _note(self, visit: _Visit, reason: str) -> None:
        entry = visit.entry
        if entry.is_folder or entry.special or reason == EXPORT:  # These change although the corpus does not.
            entry = entry._replace(size=0, modified=0)
        item = Input(Source.of_entry(entry), escape_name(visit.argument), visit.below_argument, reason=reason)
        item.may_hold_text = reason == "a broken link"
        if not reason or entry.path not in self.inputs:
            self.inputs[entry.path] = item

    def _why_left(self, visit: _Visit) -> str:
        entry = visit.entry
        if entry.special:
            return entry.special
        if entry.is_folder:
            return self._why_folder_left(visit)
        if entry.real_path in self._outputs or entry.path.endswith(REVIEW_SUFFIX):
            return EXPORT
        return kinds.why_name_is_left(entry.path, visit.below_argument, self._settings.include, self._settings.exclude)

    def _why_folder_left(self, visit: _Visit) -> str:
        entry = visit.entry
        reason = kinds.why_folder_is_skipped(posixpath.basename(entry.path))
        if not visit.below_argument:
            return reason if reason == kinds.JOB_FOLDER else ""
        if visit.is_link:
            holder = self._real_path(posixpath.dirname(entry.path))
            if f"{holder}/".startswith(posixpath.join(entry.real_path, "")):
                return LINK_LOOP
        is_excluded = kinds.matches_any(entry.path, visit.below_argument, self._settings.exclude)
        return kinds.EXCLUDED if is_excluded else reason

    def _store_holding(self, path: str) -> str | None:
        """Return the store that this path is a part of, if any. Other files in a store's folder are the user's."""
        names = path.split("/")
        if STORE_NAMES.isdisjoint(names):
            return None
        folders = ("/".join(names[:depth]) for depth, name in enumerate(names) if name in STORE_NAMES)
        return next((folder for folder in folders if folder == self._store or self._is_store(folder)), None)

    def _has_marker(self, folder: str) -> bool:
        path = f"{folder}/{MARKER}"
        files = self._files_of(path)
        if not any(entry.path == path and not entry.is_folder and not entry.special for entry in files.match(path)):
            return False
        with files.open(path) as stream:
            try:
                msgspec.json.decode(stream.read(MARKER_BYTES), type=_Marker)
            except (msgspec.DecodeError, RecursionError):
                return False
        return True


def _files_of_export(path: str) -> list[str]:
    """A MyThes thesaurus is written as two files, whichever of them was named."""
    return [path, *(f"{stem}{suffix}" for stem in {path, posixpath.splitext(path)[0]} for suffix in (".dat", ".idx"))]


def _leave_reviewed_exports(inputs: list[Input]) -> None:
    """Leave the synonyms that any job has exported, which are known by the review file beside them."""
    names = (item.source.path for item in inputs)
    stems = {name.removesuffix(REVIEW_SUFFIX) for name in names if name.endswith(REVIEW_SUFFIX)}
    for item in inputs if stems else ():
        if posixpath.splitext(item.source.path)[0] in stems:
            item.source = msgspec.structs.replace(item.source, size=0, modified=0)
            item.leave(EXPORT)
