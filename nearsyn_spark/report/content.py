"""What a report shows of a release."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from nearsyn_spark.arrays import Array, columns, place_in_run, positions_in, strongest, whole_runs
from nearsyn_spark.association.measures import llr
from nearsyn_spark.choice import features
from nearsyn_spark.choice.model import DEFAULT_METHOD
from nearsyn_spark.evaluation import changes, choice
from nearsyn_spark.lookup.release import Release
from nearsyn_spark.lookup.tables import Tables
from nearsyn_spark.sensitive import left_out, why_sensitive
from nearsyn_spark.store import layouts
from nearsyn_spark.store.releases import Manifest, Releases
from nearsyn_spark.store.tables import RECORD, Table, read_json

NEIGHBOURS, MOST_SETS, FEATURES, LISTED_CHANGES = 12, 300, 8, 200
# A frequent word has more contexts worth showing: this many, falling with its rank to the least.
MOST_CONTEXTS, LEAST_CONTEXTS = 200, 25


class Content:
    """`columns` hold whole numbers, and `facts` whatever JSON can."""

    def __init__(self, releases: Releases, manifest: Manifest, most_words: int, keep_sensitive: bool) -> None:
        self.tables = tables = Tables.of(releases.files, releases.store, manifest)
        self.release, self.keep_sensitive, self.hidden = Release(tables), keep_sensitive, dict[str, str]()
        self.shown = np.zeros(len(tables.words), bool)
        self.shown[:most_words] = [self._may_show(word) for word in tables.words[:most_words]]
        self.place = np.cumsum(self.shown) - 1
        self.columns: dict[str, Array] = {"counts": tables.word_counts[self.shown]}
        self.facts: dict[str, Any] = {
            "title": f"{posixpath.basename(tables.store)}, release {manifest.number}",
            "created": manifest.created,
            "refusals": manifest.refusals,
            "versions": manifest.versions,
            "sizes": changes.sizes(tables, tables.settings.export.threshold),
            "words": [word for word, shown in zip(tables.words, self.shown, strict=True) if shown],
            "tokeniser": tables.tokeniser,
            "timings": self._timings(manifest),
        }
        parts = {"thesaurus": self._neighbours, "contexts": self._contexts, "clusters": self._clusters}
        for name, add in (parts | {"synonyms": self._synonyms, "evaluation": self._sets}).items():
            if name in tables.records:
                add()
        if before := releases.before(manifest):
            self._changes(Tables.of(releases.files, releases.store, before))
        self.facts["leftOut"] = left_out(self.hidden.values())

    def _may_show(self, text: str) -> bool:
        reasons = {} if self.keep_sensitive else {word: why_sensitive(word) for word in text.split()}
        self.hidden |= {word: reason for word, reason in reasons.items() if reason}
        return not any(reasons.values())

    def _add_lists(self, name: str, rows: Iterable[dict[str, Array]], fields: list[str]) -> None:
        """A list for each word. Within a batch, each word's rows are in the order to show."""
        batches = [dict.fromkeys(["word", *fields], np.zeros(0, np.int64)), *rows]
        words = self.place[np.concatenate([own["word"] for own in batches])]
        order = np.argsort(words, kind="stable")
        self.columns[f"{name}.lengths"] = np.bincount(words, minlength=self.shown.sum())
        self.columns |= {f"{name}.{own}": np.concatenate([batch[own] for batch in batches])[order] for own in fields}

    def _ids(self, rows: pa.Table, *names: str) -> list[Array]:
        """-1 for a word that is not shown."""
        ids = (positions_in(rows[name], self.tables.words) for name in names)
        return [np.where(self.shown[own], own, -1) for own in ids]

    def _neighbours(self) -> None:
        rows = pa.concat_tables(
            [layouts.THESAURUS.schema.empty_table()]
            + [own.filter(own["rank"].to_numpy() <= NEIGHBOURS) for own in self.tables.batches("thesaurus")]
        )
        word, other = self._ids(rows, "word", "neighbour")
        score, antonym = rows["similarity"].to_numpy().clip(0), rows["antonym"].fill_null(False).to_numpy()
        found = {"word": word, "other": self.place[other], "score": np.rint(100 * score), "antonym": antonym}
        shown = {name: own[(word | other) >= 0] for name, own in found.items()}
        self._add_lists("neighbours", [shown], ["other", "score", "antonym"])

    def _synonyms(self) -> None:
        rows = self.tables.read("synonyms")
        first, second = self._ids(
            rows.filter(rows["probability"].to_numpy() >= self.tables.settings.export.threshold), "word", "synonym"
        )
        first, second = first[(first | second) >= 0], second[(first | second) >= 0]
        self._add_lists(
            "synonyms", [{"word": np.append(first, second), "other": self.place[np.append(second, first)]}], ["other"]
        )

    def _contexts(self) -> None:
        facts, marginals = self.tables.record("contexts").facts, self.release.evidence.marginals
        if facts["context"] == "document":
            return

        def collocates(rows: pa.Table) -> dict[str, Array]:
            rows, cells = marginals.cells(rows, 2)
            (word, context, count), score = columns(rows, "word_id", "context_id", "count"), llr(cells)
            keep = np.flatnonzero((score > 0) & self.shown[word] & self.shown[context])
            keep = keep[strongest(word[keep], score[keep], MOST_CONTEXTS)]
            keep = keep[np.lexsort((-score[keep], word[keep]))]
            keep = keep[
                place_in_run(word[keep]) < (MOST_CONTEXTS * np.sqrt(1500 / (1500 + word[keep]))).clip(LEAST_CONTEXTS)
            ]
            relation = positions_in(rows["relation"].take(keep), facts["relations"])
            return {"word": word[keep], "other": self.place[context[keep]], "relation": relation, "count": count[keep]}

        batches = whole_runs(self.tables.batches("contexts"), "word_id")
        wanted = (rows for rows in batches if self.shown[rows["word_id"][0].as_py() :].any())
        self._add_lists("contexts", map(collocates, wanted), ["other", "relation", "count"])
        self.facts["relations"] = facts["relations"]

    def _clusters(self) -> None:
        if self.tables.record("clusters").facts["items"] == "words":
            id, cluster = columns(self.tables.read("clusters").sort_by("probability"), "id", "cluster")
            likeliest = np.zeros(len(self.shown), np.int64)
            likeliest[id] = cluster + 1
            self.columns["cluster"] = likeliest[self.shown]

    def _features(self, id: int) -> list[dict[str, list[tuple[str, float]]]]:
        """For each member, the features that most raise and most lower it against the mean of the others."""
        model, found = self.release.chooser.model(id, DEFAULT_METHOD), []
        members = model.weights.shape[1]
        for own in (model.weights * members - model.weights.sum(axis=1, keepdims=True)).T / (members - 1):
            order, sides = np.argsort(-own, kind="stable"), {}
            for side, sign in (("for", 1), ("against", -1)):
                named = (
                    (features.describe(int(model.features[at]), self.tables.words), float(own[at]))
                    for at in order[::sign][: 2 * FEATURES]
                )
                sides[side] = [
                    (name, round(weight, 2))
                    for name, weight in named
                    if weight * sign > 0 and self._may_show(name.replace("[", "").replace("]", ""))
                ][:FEATURES]
            found.append(sides)
        return found

    def _sets(self) -> None:
        report, by_set = choice.from_training(self.release), defaultdict(list)
        for row in report.sets:
            if row["view"] == "whole" and self._may_show(" ".join(row["words"])):
                by_set[row["synset_id"]].append(row)
        largest = sorted(by_set.items(), key=lambda item: -item[1][0]["examples"])[:MOST_SETS]
        self.facts["choice"] = {
            "methods": [own for own in report.methods if own.view == "whole"],
            "sets": [
                {"words": rows[0]["words"], "methods": rows, "features": self._features(id)} for id, rows in largest
            ],
            "total": len(by_set),
        }

    def _changes(self, before: Tables) -> None:
        found = changes.compare(before, self.tables)

        def listed(items: list[str]) -> list[str]:
            return [own for own in items[:LISTED_CHANGES] if self._may_show(own.replace(", ", " "))]

        lists = {"files changed": found.changed_files}
        for name in ("synonyms", "words", "files"):
            lists |= {f"{name} {side}": getattr(getattr(found, name), side) for side in ("added", "removed")}
        moved = (own for own in found.moved[:30] if self._may_show(own.word))
        self.facts["changes"] = {
            **{name: getattr(found, name) for name in ("old", "sizes", "settings", "neighbours_lost", "accuracy")},
            "lists": [(name, len(own), listed(own)) for name, own in lists.items() if own],
            "moved": [replace(own, lost=listed(own.lost), gained=listed(own.gained)) for own in moved],
        }

    def _timings(self, manifest: Manifest) -> list[tuple[str, float, int]]:
        """A copy made by `pull` lacks the working tables."""
        working = (
            read_json(self.tables.files, f"{self.tables.store}/tables/{own}/{RECORD}", Table)
            for own in manifest.working
        )
        seconds, rows = Counter[str](), Counter[str]()
        for table in [*filter(None, working), *manifest.tables.values()]:
            seconds.update({table.name: round(100 * table.seconds)})
            rows[table.name] += table.rows
        return [(name, own / 100, rows[name]) for name, own in seconds.most_common() if rows[name]]
