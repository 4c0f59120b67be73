"""What differs between two releases, and whether the quality gate lets the second follow the first."""

from collections import defaultdict
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import positions_in
from nearsyn_spark.settings import flattened
from nearsyn_spark.settings.methods import DEFAULT_METHOD
from nearsyn_spark.settings.sections import GateSettings
from nearsyn_spark.stages.query import ReleaseTables

WATCHED_WORDS, NEAREST = 1000, 10
OPERATIONAL = {"export.files", "export.allow", "export.block"}  # They say nothing of the release itself.
FEW_SYNONYMS = 20  # Fewer come and go by chance.


class Difference(msgspec.Struct):
    added: list[str]
    removed: list[str]


class Moved(msgspec.Struct):
    word: str
    lost: list[str]
    gained: list[str]


class Accuracy(msgspec.Struct):
    """Over the sets that both releases have. `margin` is how far chance may move the difference."""

    sets: int
    before: float
    after: float
    margin: float


class Changes(msgspec.Struct):
    old: int
    new: int
    sizes: dict[str, tuple[int, int]]
    settings: dict[str, tuple[Any, Any]]
    files: Difference
    changed_files: list[str]
    words: Difference
    synonyms: Difference
    neighbours_lost: float | None  # of the frequent words' nearest, the share that are no longer in their lists
    moved: list[Moved]  # the most changed first
    accuracy: Accuracy | None

    @property
    def lists(self) -> dict[str, list[str]]:
        """Those that are not empty, by names such as `words added`."""
        found = {"files changed": self.changed_files}
        for name, own in {"files": self.files, "synonyms": self.synonyms, "words": self.words}.items():
            found |= {f"{name} added": own.added, f"{name} removed": own.removed}
        return {name: own for name, own in found.items() if own}


def _synonyms(tables: ReleaseTables, threshold: float) -> list[str]:
    rows = tables.read("synonyms").to_pylist()
    return [", ".join(sorted([row["word"], row["synonym"]])) for row in rows if row["probability"] >= threshold]


def sizes(tables: ReleaseTables, threshold: float) -> dict[str, int]:
    counts = tables.read("vocabulary", "count")["count"].to_numpy()
    found = {"tokens": int(counts.sum()), "words": len(counts)}
    if "thesaurus" in tables.records:
        ranks = (rows["rank"].to_numpy() for rows in tables.batches("thesaurus", "rank"))
        found["words with neighbours"] = sum(int(np.count_nonzero(own == 1)) for own in ranks)
    if "synonyms" in tables.records:
        found["synonyms"] = len(_synonyms(tables, threshold))
    if "synsets" in tables.records and not tables.record("synsets").facts["induced"]:
        found["trained sets"] = sum(tables.read("synsets", "trained")["trained"].to_pylist())
    return found


def _lists(tables: ReleaseTables, words: pa.Array) -> dict[str, list[str]]:
    lists = defaultdict(list)
    for rows in tables.batches("thesaurus", "word", "neighbour"):
        wanted = rows.filter(positions_in(rows["word"], words) >= 0).to_pydict()
        for word, neighbour in zip(*wanted.values(), strict=True):
            lists[word].append(neighbour)
    return lists


def _moves(old: ReleaseTables, new: ReleaseTables) -> tuple[float | None, list[Moved]]:
    """A neighbour is lost only if it has left the whole list, since close ranks swap all the time."""
    watched = pa.array(old.words[:WATCHED_WORDS], pa.string())
    before, after = _lists(old, watched), _lists(new, watched)
    depth = min(NEAREST, old.settings.similarity.neighbours, new.settings.similarity.neighbours)
    moves = [
        Moved(
            word,
            [other for other in before[word][:depth] if other not in after[word]],
            [other for other in after[word][:depth] if other not in before[word]],
        )
        for word in watched.to_pylist()
        if word in before
    ]
    listed = sum(len(own[:depth]) for own in before.values())
    moves = sorted((move for move in moves if move.lost or move.gained), key=lambda move: -len(move.lost))
    return sum(len(move.lost) for move in moves) / listed if listed else None, moves


def _accuracies(tables: ReleaseTables) -> dict[frozenset[str], tuple[float, float]]:
    words = tables.read("synsets", "words")["words"].to_pylist()
    rows = tables.read("evaluation", "synset_id", "method", "view", "accuracy", "low", "high").to_pylist()
    return {
        frozenset(words[row["synset_id"]]): (row["accuracy"], (row["high"] - row["low"]) / 2)
        for row in rows
        if (row["method"], row["view"]) == (DEFAULT_METHOD, "whole")
    }


def _accuracy(old: ReleaseTables, new: ReleaseTables) -> Accuracy | None:
    before, after = _accuracies(old), _accuracies(new)
    if not (rows := [(*own, *after[words]) for words, own in before.items() if words in after]):
        return None
    table = np.array(rows)
    margin = np.linalg.norm(table[:, 1::2]) / len(rows)
    return Accuracy(len(rows), float(table[:, 0].mean()), float(table[:, 2].mean()), float(margin))


def _difference(before: list[str], after: list[str]) -> Difference:
    old, new = set(before), set(after)
    return Difference([own for own in after if own not in old], [own for own in before if own not in new])


def _files(tables: ReleaseTables) -> dict[str, tuple[int, int]]:
    rows = tables.read("inputs", "file", "read", "bytes", "modified").to_pylist()
    return {row["file"]: (row["bytes"], row["modified"]) for row in rows if row["read"]}


def compare(old: ReleaseTables, new: ReleaseTables) -> Changes:
    both, threshold = old.records.keys() & new.records.keys(), new.settings.export.threshold
    before, after = sizes(old, threshold), sizes(new, threshold)
    old_settings, new_settings = (dict(flattened(msgspec.to_builtins(own.settings))) for own in (old, new))
    old_files, new_files = _files(old), _files(new)
    lost, moved = _moves(old, new) if "thesaurus" in both else (None, [])
    return Changes(
        old=old.number,
        new=new.number,
        sizes={name: (size, after[name]) for name, size in before.items() if name in after},
        settings={
            key: (own, new_settings[key])
            for key, own in old_settings.items()
            if key not in OPERATIONAL and own != new_settings[key]
        },
        files=_difference(list(old_files), list(new_files)),
        changed_files=[name for name, own in old_files.items() if new_files.get(name, own) != own],
        words=_difference(old.words, new.words),
        synonyms=_difference(*(_synonyms(own, threshold) if "synonyms" in both else [] for own in (old, new))),
        neighbours_lost=lost,
        moved=moved,
        accuracy=_accuracy(old, new) if "evaluation" in both else None,
    )


def refusals(current: ReleaseTables | None, new: ReleaseTables, gate: GateSettings) -> list[str]:
    """Each reason not to publish `new`, with its figures."""
    if empty := [name for name in ("vocabulary", "thesaurus") if name in new.records and not new.record(name).rows]:
        return [f"its {empty[0]} is empty"]
    if current is None:
        return []
    changes = compare(current, new)
    reasons = [
        f"{name} fell from {before:,} to {after:,}, by more than gate.max_shrink={gate.max_shrink}"
        for name, (before, after) in changes.sizes.items()
        if after < before * (1 - gate.max_shrink) and (name != "synonyms" or before >= FEW_SYNONYMS)
    ]
    if (lost := changes.neighbours_lost or 0) > gate.max_change:
        reasons.append(
            f"frequent words lost {lost:.0%} of their neighbours, more than gate.max_change={gate.max_change}"
        )
    if (own := changes.accuracy) and own.before - own.after > gate.max_accuracy_loss + own.margin:
        reasons.append(
            f"accuracy on {own.sets} sets fell from {own.before:.1%} to {own.after:.1%}, by more than "
            f"gate.max_accuracy_loss={gate.max_accuracy_loss}"
        )
    return reasons
