"""From the paths that a user gave to the files to read, and the reason for each file that is left."""

import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import msgspec

from nearsyn_spark.corpus.detect import Verdict, detect
from nearsyn_spark.corpus.formats import READERS
from nearsyn_spark.corpus.streams import Source, blaming
from nearsyn_spark.errors import InputError
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.store.files import Entry, Files, missing_path

# Each pattern is matched against the end of a path.
NOT_DATA = {
    r"/(\.[^/]*|__MACOSX/.*|Thumbs\.db|~\$[^/]*)": "a hidden file",
    r"/(_SUCCESS|_(started|committed)_\d+|_(common_)?metadata)": "a job's marker",
    r"\.(crc|md5|sha\d+)|/(MD5|SHA\d+)SUMS": "a checksum",
    r"/(\dgm\.idx|\dgms/total)(\.\w+)?": "an index or total, not data",
    r"/[^/]*total_?counts[^/]*": "yearly totals, not data",
}
ORDER_IN_NAME = re.compile(r"(\d|uni|bi|tri)[-_]?(gram|gm)|\b\d-(?=\d+-of-\d+)", re.IGNORECASE)
ORDER_FOLDER = re.compile(r"(\d[-_]?(gms?|grams?)?|(uni|bi|tri)grams?)", re.IGNORECASE)
ABOUT = re.compile(r"readme|licen[cs]e|changelog|contributing", re.IGNORECASE)
SYNTACTIC_SET = re.compile(r"(extended-)?(nodes|arcs|biarcs|triarcs|quadarcs)|(unlex-)?(noun|verb)args")


@dataclass
class Input:
    """A file that was found. `reason` says why it is left, if it is."""

    source: Source
    argument: str
    verdict: Verdict | None = None
    reason: str = ""
    detected: Verdict | None = None  # from the file alone; the files beside it may change `verdict`

    @property
    def content(self) -> str:
        return READERS[self.verdict.reader].content if self.verdict and not self.reason else ""

    @property
    def home(self) -> str:
        """The corpus's own folder: `web1t` for `web1t/2gms/2gm-0000.gz`."""
        folder = posixpath.dirname(self.source.name)
        for inside in (re.compile(r".*\.zip"), ORDER_FOLDER):
            folder = posixpath.dirname(folder) if inside.fullmatch(posixpath.basename(folder)) else folder
        return folder


def discover(
    paths: Sequence[str],
    files_of: Callable[[str], Files],
    settings: CorpusSettings,
    known: Mapping[Source, Verdict],
    store: str = "",
) -> list[Input]:
    """Every file under the paths, once, in name order. Files with a `known` verdict are not opened."""
    members = defaultdict(list)
    for source in known:
        members[source.path, source.modified].append(source)
    inputs: dict[str, Input] = {}
    for path in paths:
        files = files_of(path)
        if not (matches := files.match(path)):
            raise missing_path(files, path)
        for entry in (entry for match in matches for entry in _walk(files, match, store)):
            for source in _sources(files, entry, members[entry.path, entry.modified]):
                inputs.setdefault(source.name, Input(source, path))
    found = [inputs[name] for name in sorted(inputs)]

    web1t_homes = {item.home for item in found if re.search(r"/\dgms/", item.source.name)}

    def judge(item: Input) -> None:
        item.reason = _why_not_data(item, inputs, web1t_homes)
        if not item.reason:
            item.verdict = known.get(item.source)
            if not item.verdict or item.verdict == Verdict(item.source):  # It was left by its name, unopened.
                item.verdict = detect(files_of(item.source.path), item.source, settings)
            item.reason, item.detected = item.verdict.reason, item.verdict

    with ThreadPoolExecutor(8) as pool:  # Remote files answer slowly.
        list(pool.map(judge, found))
    if settings.format == "auto":
        _settle_mixed_folders(found)
    _leave_repeated_arcs(found)
    _refuse_fruitless(found)
    return found


def _walk(files: Files, entry: Entry, store: str) -> Iterator[Entry]:
    if not entry.is_folder:
        yield entry
        return
    for child in files.list(entry.path):
        if child.is_folder and posixpath.basename(child.path).startswith("."):
            yield child._replace(size=0, modified=0)
        elif child.path != store:
            yield from _walk(files, child, store)


def _sources(files: Files, entry: Entry, known_members: list[Source]) -> list[Source]:
    if not entry.path.lower().endswith(".zip"):
        return [Source(entry.path, "", entry.size, entry.modified)]
    if known_members:
        return known_members
    with blaming(entry.path), files.open(entry.path) as stream, zipfile.ZipFile(stream) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
    return [Source(entry.path, member.filename, member.compress_size, entry.modified) for member in members]


def _is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def _why_not_data(item: Input, inputs: Mapping[str, Input], web1t_homes: set[str]) -> str:
    name = item.source.name
    original = re.sub(r"/vocab_cs(\.\w+)?$", r"/vocab\1", name)
    if original != name and original in inputs:
        return "repeats vocab"
    described = re.fullmatch(r"(.*?)/(docs?/[^/]*|index\.html|(readme|licen[cs]e)[^/]*)", name, re.IGNORECASE)
    if described and any(home in (described[1], f"{described[1]}/data") for home in web1t_homes):
        return "documentation"
    reason = next((reason for end, reason in NOT_DATA.items() if re.search(f"({end})$", name)), "")
    return "" if name == item.argument and reason == "a hidden file" else reason


def _settle_mixed_folders(inputs: list[Input]) -> None:
    """A little prose beside counts or trees is about them. A few counts among prose may well be prose."""
    prose, data = defaultdict(list), defaultdict(list)
    for item in inputs:
        if item.verdict and item.content and item.source.name != item.argument:
            if item.verdict.reader == "text":
                prose[item.home].append(item)
            elif item.content != "text":
                data[item.home].append(item)
    for home, texts in prose.items():
        readmes = [item for item in texts if ABOUT.match(posixpath.basename(item.source.name))]
        if home in data and _size(texts) - _size(readmes) > _size(data[home]):
            for item in data[home]:
                _read_as_prose(item)
        elif any(_is_within(other, home) for other in data):
            for item in texts if home in data else readmes:
                item.reason = "prose beside a corpus of another format; name it by itself to have it read"


def _size(items: list[Input]) -> int:
    return sum(item.source.size for item in items)


def _read_as_prose(item: Input) -> None:
    """Lines such as `Copyright 2020` pass for counts. Anything more regular is for the user to decide."""
    assert item.verdict
    if item.verdict.reader != "counts" or item.verdict.sample_rows >= 20:
        format_name = READERS[item.verdict.reader].format
        raise InputError(
            f"{item.source.name} looks like {format_name}, but its folder holds mostly running text: set "
            f"corpus.format=text, or name the {format_name} files as a corpus of their own"
        )
    item.verdict = msgspec.structs.replace(item.verdict, reader="text", layout={})


def _leave_repeated_arcs(inputs: list[Input]) -> None:
    """The larger sets of Syntactic Ngrams hold the same arcs again."""
    fragments = [item for item in inputs if item.content == "tree fragments"]
    sets = [SYNTACTIC_SET.match(posixpath.basename(item.source.name)) for item in fragments]
    with_arcs = {item.home for item, name in zip(fragments, sets, strict=True) if name and name[0] == "arcs"}
    for item, name in zip(fragments, sets, strict=True):
        if name and name[0] != "arcs" and item.home in with_arcs:
            item.reason = "repeats the arcs"


def _refuse_fruitless(inputs: list[Input]) -> None:
    fruitful = {item.argument for item in inputs if item.content}
    for item in inputs:
        # The shell may have expanded a glob to everything in a folder, so some names are passed over.
        unreadable = item.verdict and item.verdict.reason not in ("", "empty")
        if item.argument not in fruitful and (unreadable or not fruitful):
            raise InputError(f"nothing to read in {item.argument}: {item.source.name} is {item.reason}")
    if not inputs:
        raise InputError("nothing to read: the corpus holds no files")
