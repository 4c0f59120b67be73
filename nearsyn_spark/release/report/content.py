"""What a report shows of a release."""

import posixpath
from collections import Counter, defaultdict
from typing import Any

import numpy as np
from msgspec.structs import replace

from nearsyn_spark.language.sensitive import count_reasons, why_sensitive
from nearsyn_spark.language.stop_words import count_function_words
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.release import changes
from nearsyn_spark.release.evaluation import choice
from nearsyn_spark.release.release import Release
from nearsyn_spark.release.report.words import word_columns
from nearsyn_spark.settings.methods import DEFAULT_METHOD
from nearsyn_spark.stages.choice import features
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store.releases import Manifest, Releases
from nearsyn_spark.store.tables import RECORD, Table, read_json

MOST_SETS, FEATURES, LISTED_CHANGES, MOVED_WORDS = 300, 8, 200, 30


class Content:
    """`columns` hold whole numbers, and `facts` whatever JSON can."""

    def __init__(self, releases: Releases, manifest: Manifest, most_words: int, keep_sensitive: bool) -> None:
        self.tables = tables = ReleaseTables.of(releases.files, releases.store, manifest)
        self.release, self.keep_sensitive, self.hidden = Release(tables), keep_sensitive, dict[str, str]()
        shown, before = np.zeros(len(tables.words), bool), releases.before(manifest)
        shown[:most_words] = list(map(self._may_show, tables.words[:most_words]))
        self.columns = word_columns(self.release, shown)
        self.facts: dict[str, Any] = {
            "title": f"{posixpath.basename(tables.store)}, release {manifest.number}",
            "created": manifest.created,
            "refusals": manifest.refusals,
            "versions": manifest.versions,
            "sizes": changes.measure_sizes(tables, tables.settings.export.threshold),
            "words": [word for word, own in zip(tables.words, shown, strict=True) if own],
            "functionWords": count_function_words(len(tables.words)),
            "tokeniser": tables.tokeniser,
            "relations": tables.records["contexts"].facts["relations"] if "contexts" in tables.records else [],
            "timings": self._timings(manifest),
            "choice": self._sets() if "evaluation" in tables.records else None,
            "changes": self._changes(ReleaseTables.of(releases.files, releases.store, before)) if before else None,
        }
        self.facts["leftOut"] = count_reasons(self.hidden.values())

    def _may_show(self, text: str) -> bool:
        reasons = {} if self.keep_sensitive else {word: why_sensitive(word) for word in text.split()}
        self.hidden |= {word: reason for word, reason in reasons.items() if reason}
        return not any(reasons.values())

    def _strongest(self, keys: Array, weights: Array, sign: int) -> list[tuple[str, float]]:
        order = np.argsort(-sign * weights, kind="stable")[: 2 * FEATURES]
        named = [(features.describe(int(keys[at]), self.tables.words), float(weights[at])) for at in order]
        fit = (own for own in named if own[1] * sign > 0 and self._may_show(own[0].replace("[", "").replace("]", "")))
        return [(name, round(weight, 2)) for name, weight in fit][:FEATURES]

    def _features(self, id: int) -> list[dict[str, list[tuple[str, float]]]]:
        """For each member, the features that most raise and most lower it against the mean of the others."""
        model = self.release.chooser.model(id, DEFAULT_METHOD)
        members = model.weights.shape[1]
        margins = (model.weights * members - model.weights.sum(axis=1, keepdims=True)) / (members - 1)
        return [
            {side: self._strongest(model.features, own, sign) for side, sign in (("for", 1), ("against", -1))}
            for own in margins.T
        ]

    def _sets(self) -> dict[str, Any]:
        report, by_set = choice.from_training(self.release), defaultdict(list)
        for row in report.sets:
            if row["view"] == "whole" and self._may_show(" ".join(row["words"])):
                by_set[row["synset_id"]].append(row)
        largest = sorted(by_set.items(), key=lambda item: -item[1][0]["examples"])[:MOST_SETS]
        sets = [{"words": rows[0]["words"], "methods": rows, "features": self._features(id)} for id, rows in largest]
        return {"methods": [own for own in report.methods if own.view == "whole"], "sets": sets, "total": len(by_set)}

    def _changes(self, before: ReleaseTables) -> dict[str, Any]:
        found = changes.compare(before, self.tables)

        def listed(items: list[str]) -> list[str]:
            return [own for own in items[:LISTED_CHANGES] if self._may_show(own.replace(", ", " "))]

        moved = (own for own in found.moved[:MOVED_WORDS] if self._may_show(own.word))
        return {
            **{name: getattr(found, name) for name in ("old", "sizes", "settings", "neighbours_lost", "accuracy")},
            "lists": [(name, len(own), listed(own)) for name, own in found.lists.items()],
            "moved": [replace(own, lost=listed(own.lost), gained=listed(own.gained)) for own in moved],
        }

    def _timings(self, manifest: Manifest) -> list[tuple[str, float, int]]:
        """A copy made by `pull` lacks the working tables."""
        paths = (f"{self.tables.store}/tables/{own}/{RECORD}" for own in manifest.working)
        working = filter(None, (read_json(self.tables.files, path, Table) for path in paths))
        seconds, rows = defaultdict[str, float](float), Counter[str]()
        for table in [*working, *manifest.tables.values()]:
            seconds[table.name] += table.seconds
            rows[table.name] += table.rows
        return sorted(
            ((name, own, rows[name]) for name, own in seconds.items() if own >= 0.05), key=lambda row: -row[1]
        )
