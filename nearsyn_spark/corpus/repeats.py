"""Files that hold the same text as others, and corpora that come in several volumes. Each must count once."""

import posixpath
import re
from collections import Counter

from nearsyn_spark.corpus.archives import ARCHIVE_NAME
from nearsyn_spark.corpus.formats.numbered import leipzig_part
from nearsyn_spark.corpus.inputs import Input, group_inputs
from nearsyn_spark.corpus.sources import without_compression

WEB1T_FILE = re.compile(r"/(\dgms/(?:\dgm-(\d+)|vocab))(\.\w+)*$")
WEB1T_DOCUMENTATION = re.compile(r"(.*?)/(docs?/[^/]*|index\.html|(readme|licen[cs]e)[^/]*)", re.IGNORECASE)
SYNTACTIC_SET = re.compile(r"(extended-)?(nodes|arcs|biarcs|triarcs|quadarcs)|(unlex-)?(noun|verb)args")
BACKUP_ENDING = re.compile(r"(~|\.bak|\.orig)$")

COPY = "a packed or unpacked copy of a file that is read"


def leave_by_neighbours_names(inputs: list[Input]) -> None:
    """Leave editors' backups, and what Web 1T has beside its counts."""
    names = {item.source.name for item in inputs}
    web1t_homes = {item.home for item in inputs if re.search(r"/\dgms/", item.source.name)}
    for item in inputs:
        name = item.source.name
        if item.reason:
            continue
        if not item.is_named and BACKUP_ENDING.search(name) and BACKUP_ENDING.sub("", name) in names:
            item.leave("a backup of a file that is read")
        elif item.basename.startswith("vocab_cs") and _has_vocab_beside(name, names):
            item.leave("repeats vocab")
        elif web1t_homes and _describes_web1t(name, web1t_homes):
            item.leave("documentation")


def _has_vocab_beside(name: str, names: set[str]) -> bool:
    folder = posixpath.dirname(name)
    suffix = posixpath.splitext(name)[1]
    return any(f"{folder}/vocab{ending}" in names for ending in (suffix, "", ".gz"))


def _describes_web1t(name: str, homes: set[str]) -> bool:
    match = WEB1T_DOCUMENTATION.fullmatch(name)
    return bool(match and not homes.isdisjoint([match[1], f"{match[1]}/data"]))


def leave_copies(inputs: list[Input]) -> None:
    """Read only one of `a.txt` and `a.txt.gz`, or of an archive and what was unpacked from it, if they begin alike."""
    kept: set[tuple[str, int]] = set()
    for item in sorted((item for item in inputs if item.content), key=_layers_of_packing):
        assert item.verdict
        identities = {(name, item.verdict.checksum) for name in _unpacked_names(item)}
        if identities & kept:
            item.leave(COPY)
        else:
            kept.update(identity for identity in identities if not item.source.member)


def _layers_of_packing(item: Input) -> tuple[bool, bool]:
    return bool(item.source.member), without_compression(item.source.name) != item.source.name


def _unpacked_names(item: Input) -> list[str]:
    """Return the names that the file would have if it were unpacked where it lies."""
    source = item.source
    if not source.member:
        return [without_compression(source.path)]
    folders = [posixpath.dirname(source.path), ARCHIVE_NAME.sub("", source.path)]
    return [without_compression(f"{folder}/{source.member}") for folder in folders]


def leave_repeated_leipzig_words(inputs: list[Input]) -> None:
    """Leave the word list of a Leipzig corpus if its sentences are there, since it counts those again."""
    parts = [(item, *leipzig_part(item.source.name)) for item in inputs if item.content and "-" in item.basename]
    with_sentences = {corpus for _, corpus, part in parts if part == "sentences"}
    for item, corpus, part in parts:
        if part == "words" and corpus in with_sentences:
            item.leave("repeats the sentences")


def leave_repeated_arcs(inputs: list[Input]) -> None:
    """Leave the other sets of Syntactic Ngrams if the arcs are there, since they hold the same arcs again."""
    fragments = [item for item in inputs if item.content == "tree fragments"]
    for items in group_inputs(fragments, lambda item: item.home).values():
        sets = group_inputs(items, _syntactic_set)
        for name in sets.keys() - {"arcs", ""} if "arcs" in sets else ():
            for item in sets[name]:
                item.leave("repeats the arcs")


def _syntactic_set(item: Input) -> str:
    match = SYNTACTIC_SET.match(item.basename)
    return match[0] if match else ""


def join_volumes(inputs: list[Input]) -> None:
    """Give one home to the volumes of a Web 1T, such as `dvd1/data` and `dvd2/data`.

    Folders side by side are volumes if no numbered file is in two of them, and if either their names differ only in
    numbers or the numbering of the files runs on from one to another.
    """
    web1t = [item for item in inputs if item.content == "ngrams" and WEB1T_FILE.search(item.source.name)]
    for siblings in group_inputs(web1t, _parent_of_volume).values():
        alike = group_inputs(siblings, lambda item: re.sub(r"\d+", "", item.home))
        if _numbering_runs_on(siblings) and _are_parts_of_one(siblings):
            _give_one_home(siblings)
            continue
        for items in filter(_are_parts_of_one, alike.values()):
            _give_one_home(items)


def _parent_of_volume(item: Input) -> str:
    """Return the folder that holds the volume, which is the outermost archive if there is one."""
    volume = item.source.path if item.home.startswith(item.source.path) else item.home.removesuffix("/data")
    return posixpath.dirname(volume)


def _web1t_part(item: Input) -> tuple[str, int | None]:
    """Return the file's name, such as `4gms/4gm-0012`, and its number, which the vocabulary lacks."""
    match = WEB1T_FILE.search(item.source.name)
    assert match
    return match[1], int(match[2]) if match[2] else None


def _numbering_runs_on(items: list[Input]) -> bool:
    folders = group_inputs(items, lambda item: posixpath.dirname(item.source.name))
    return any(all(_web1t_part(item)[1] for item in folder) for folder in folders.values())


def _are_parts_of_one(items: list[Input]) -> bool:
    """Tell whether no two files have one name, but for a vocabulary that comes with every volume."""
    names = Counter(name for name, number in map(_web1t_part, items) if number is not None)
    vocabularies = {item.verdict.checksum for item in items if item.verdict and _web1t_part(item)[1] is None}
    return max(names.values(), default=0) == 1 and len(vocabularies) <= 1


def _give_one_home(items: list[Input]) -> None:
    homes = sorted({item.home for item in items})
    if len(homes) == 1:
        return
    for item in items:
        item.home = homes[0]
    vocabularies = [item for item in items if _web1t_part(item)[1] is None]
    for item in vocabularies[1:]:
        item.leave("repeats vocab")
