"""What differs between two releases. Nothing here holds more than a vocabulary in memory."""

from typing import Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.release.export.judged import JudgedPair, read_judged_pairs
from nearsyn_spark.settings import flattened
from nearsyn_spark.settings.methods import DEFAULT_METHOD
from nearsyn_spark.stages.choice.tables import Synsets
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store import layouts

WATCHED_WORDS = 1000  # the most frequent, whose neighbours are the most stable
WATCHED_NEIGHBOURS = 10
SIZED_TABLES = ["vocabulary", "thesaurus", "synonyms", "synsets"]
OPERATIONAL_SETTINGS = {"export.files", "export.allow", "export.block"}  # They say nothing of the release itself.


class Difference(msgspec.Struct):
    added: list[str]
    removed: list[str]


class Moved(msgspec.Struct):
    """How one word's nearest neighbours changed."""

    word: str
    lost: list[str]
    gained: list[str]


class NeighbourChanges(NamedTuple):
    share_lost: float | None  # of the watched words' nearest, those that are no longer in their lists
    moved: list[Moved]  # the most changed first


class Accuracy(msgspec.Struct):
    """The mean over the sets that both releases have. `margin` is how far chance may move the difference."""

    sets: int
    before: float
    after: float
    margin: float


class SetAccuracy(NamedTuple):
    accuracy: float
    margin: float


Accuracies = dict[frozenset[str], SetAccuracy]  # by the words of each set


class Changes(msgspec.Struct):
    old: int
    new: int
    sizes: dict[str, tuple[int, int]]
    settings: dict[str, tuple[Any, Any]]
    files: Difference
    changed_files: list[str]
    words: Difference
    synonyms: Difference
    neighbours_lost: float | None
    moved: list[Moved]
    accuracy: Accuracy | None
    tables: Difference

    @property
    def lists(self) -> dict[str, list[str]]:
        """The lists that are not empty, by names such as `words added`."""
        lists = {"files changed": self.changed_files}
        differences = {"tables": self.tables, "files": self.files, "synonyms": self.synonyms, "words": self.words}
        for name, difference in differences.items():
            lists[f"{name} added"] = difference.added
            lists[f"{name} removed"] = difference.removed
        return {name: items for name, items in lists.items() if items}


def compare(old: ReleaseTables, new: ReleaseTables) -> Changes:
    threshold = new.settings.export.threshold
    old_sizes = measure_sizes(old, threshold)
    new_sizes = measure_sizes(new, threshold)
    old_files = _read_files(old)
    new_files = _read_files(new)
    neighbours = compare_neighbours(old, new)
    return Changes(
        old=old.number,
        new=new.number,
        sizes={name: (old_sizes.get(name, 0), new_sizes.get(name, 0)) for name in old_sizes | new_sizes},
        settings=_compare_settings(old, new),
        files=_difference(list(old_files), list(new_files)),
        changed_files=[name for name, state in old_files.items() if new_files.get(name, state) != state],
        words=_difference(old.read("vocabulary", "word")["word"], new.read("vocabulary", "word")["word"]),
        synonyms=compare_synonyms(old, new),
        neighbours_lost=neighbours.share_lost,
        moved=neighbours.moved,
        accuracy=compare_accuracies(read_accuracies(old), read_accuracies(new)),
        tables=_difference(list(old.records), list(new.records)),
    )


def _difference(before: list[str] | pa.ChunkedArray, after: list[str] | pa.ChunkedArray) -> Difference:
    old = pa.array(before, pa.string())
    new = pa.array(after, pa.string())
    added = new.filter(pc.invert(pc.is_in(new, old)))
    removed = old.filter(pc.invert(pc.is_in(old, new)))
    return Difference(added.to_pylist(), removed.to_pylist())


def _compare_settings(old: ReleaseTables, new: ReleaseTables) -> dict[str, tuple[Any, Any]]:
    before = dict(flattened(msgspec.to_builtins(old.settings)))
    after = dict(flattened(msgspec.to_builtins(new.settings)))
    changed = [key for key in before if before[key] != after[key] and key not in OPERATIONAL_SETTINGS]
    return {key: (before[key], after[key]) for key in changed}


def _read_files(tables: ReleaseTables) -> dict[str, tuple[int, int]]:
    """The size and time of each corpus file that was counted."""
    rows = tables.read("inputs", "file", "read", "bytes", "modified").to_pylist()
    return {row["file"]: (row["bytes"], row["modified"]) for row in rows if row["read"]}


def measure_sizes(tables: ReleaseTables, threshold: float) -> dict[str, int]:
    """How much a release holds, of each kind that it has. Synonyms count from that probability."""
    sizes: dict[str, int] = {}
    for name in SIZED_TABLES:
        sizes |= measure_table(tables, name, threshold)
    return sizes


def measure_table(tables: ReleaseTables, name: str, threshold: float) -> dict[str, int]:
    """The sizes that one of SIZED_TABLES gives."""
    if name not in tables.records:
        return {}
    if name == "vocabulary":
        counts = tables.read("vocabulary", "count")["count"].to_numpy()
        return {"tokens": int(counts.sum()), "words": len(counts)}
    if name == "thesaurus":
        return {"words with neighbours": _count_words_with_neighbours(tables)}
    if name == "synonyms":
        return {"synonyms": len(read_synonyms(tables, threshold))}
    kind = "trained sets" if has_given_sets(tables) else "induced sets"
    return {kind: sum(tables.read("synsets", "trained")["trained"].to_pylist())}


def has_given_sets(tables: ReleaseTables) -> bool:
    """Whether the classifiers are for sets that the user gave."""
    return "synsets" in tables.records and not tables.facts(Synsets).induced


def _count_words_with_neighbours(tables: ReleaseTables) -> int:
    parts = [part for part in tables.record("thesaurus").parts if part.rows]
    if all(part.words for part in parts):
        return sum(part.words or 0 for part in parts)  # A word's list is never split between parts.
    batches = tables.batches("thesaurus", "rank")  # Version 0.1 did not record the number.
    return sum(int(np.count_nonzero(rows["rank"].to_numpy() == 1)) for rows in batches)


def read_synonyms(tables: ReleaseTables, threshold: float) -> list[JudgedPair]:
    return [pair for pair in read_judged_pairs(tables) if pair.probability >= threshold]


def compare_synonyms(old: ReleaseTables, new: ReleaseTables) -> Difference:
    """Each pair is `a, b`, or `a => b` if it is one way.

    Both are cut at the new release's threshold, so that a change of that setting alone shows no difference.
    """
    if "synonyms" not in old.records or "synonyms" not in new.records:
        return Difference([], [])
    threshold = new.settings.export.threshold
    before = [pair.as_text() for pair in read_synonyms(old, threshold)]
    after = [pair.as_text() for pair in read_synonyms(new, threshold)]
    return _difference(before, after)


def count_lost_synonyms(old: ReleaseTables, new: ReleaseTables) -> int:
    """Count the old pairs that have lost a direction, or both. One that has gained a direction is not lost."""
    if "synonyms" not in new.records:
        return 0
    threshold = new.settings.export.threshold
    kept = {direction for pair in read_synonyms(new, threshold) for direction in pair.directions}
    return sum(not kept.issuperset(pair.directions) for pair in read_synonyms(old, threshold))


def compare_neighbours(old: ReleaseTables, new: ReleaseTables) -> NeighbourChanges:
    """A neighbour is lost only if it has left the whole list, since close ranks swap all the time."""
    if "thesaurus" not in old.records or "thesaurus" not in new.records:
        return NeighbourChanges(None, [])
    watched = old.read("vocabulary", "word")["word"][:WATCHED_WORDS].to_pylist()
    before = _read_neighbours(old, watched)
    after = _read_neighbours(new, watched)
    depth = min(WATCHED_NEIGHBOURS, old.settings.similarity.neighbours, new.settings.similarity.neighbours)

    moved = []
    for word in watched:
        lost = [neighbour for neighbour in before[word][:depth] if neighbour not in after[word]]
        gained = [neighbour for neighbour in after[word][:depth] if neighbour not in before[word]]
        if before[word] and (lost or gained):
            moved.append(Moved(word, lost, gained))
    moved.sort(key=lambda move: -len(move.lost))
    listed = sum(len(neighbours[:depth]) for neighbours in before.values())
    return NeighbourChanges(sum(len(move.lost) for move in moved) / listed if listed else None, moved)


def _read_neighbours(tables: ReleaseTables, words: list[str]) -> dict[str, list[str]]:
    rows = tables.rows_of_keys(layouts.THESAURUS, words, "word", "neighbour")
    lists: dict[str, list[str]] = {word: [] for word in words}
    for word, neighbour in zip(rows["word"].to_pylist(), rows["neighbour"].to_pylist(), strict=True):
        lists[word].append(neighbour)
    return lists


def read_accuracies(tables: ReleaseTables) -> Accuracies:
    """The default method's accuracy on each set that was tested."""
    if "evaluation" not in tables.records:
        return {}
    words_of_set = tables.read("synsets", "words")["words"].to_pylist()
    rows = tables.read("evaluation", "synset_id", "method", "view", "accuracy", "low", "high").to_pylist()
    return {
        frozenset(words_of_set[row["synset_id"]]): SetAccuracy(row["accuracy"], (row["high"] - row["low"]) / 2)
        for row in rows
        if row["method"] == DEFAULT_METHOD and row["view"] == "whole"
    }


def compare_accuracies(before: Accuracies, after: Accuracies) -> Accuracy | None:
    """None if no set is in both. The sets' errors are taken as independent, so their margins add in squares."""
    shared = [words for words in before if words in after]
    if not shared:
        return None
    margins = [accuracies[words].margin for accuracies in (before, after) for words in shared]
    return Accuracy(
        sets=len(shared),
        before=float(np.mean([before[words].accuracy for words in shared])),
        after=float(np.mean([after[words].accuracy for words in shared])),
        margin=float(np.linalg.norm(margins)) / len(shared),
    )
