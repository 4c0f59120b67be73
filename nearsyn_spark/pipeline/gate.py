"""The quality gate: the reasons not to publish the tables that a refresh has built."""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from nearsyn_spark.errors import Damaged
from nearsyn_spark.release import changes
from nearsyn_spark.release.changes import Accuracies, Accuracy
from nearsyn_spark.release.export.exports import Exports
from nearsyn_spark.settings.sections import GateSettings
from nearsyn_spark.stages import STAGES
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store.releases import Manifest, Releases

log = logging.getLogger("nearsyn")

# A stage's result is its last table, and any that is named after it. The others come and go with the settings.
RESULT_TABLES = dict.fromkeys(
    table for name, stage in STAGES.items() for table in (name, stage.tables.split()[-1], *stage.export_tables.split())
)
# A list of stages that was written to add one to the default may well leave this out, and no export rests on it.
del RESULT_TABLES["senses"]
NEVER_EMPTY = ["vocabulary", "thesaurus"]
# These are chosen from the data, and while there are fewer than this they come and go by chance.
LEAST_TO_COMPARE = {"synonyms": 20, "induced sets": 20}
ONE_SIDED_95 = 1.645  # standard deviations
STILL_ZEROS = "still zeros"  # how the note in `inputs` begins


def refusals(releases: Releases, built: Manifest, settings: GateSettings, exports: Exports) -> list[str]:
    """Each reason not to publish `built`, with its figures."""
    if not settings.enabled:
        return []
    tables = ReleaseTables.of(releases.files, releases.store, built)
    baselines = [ReleaseTables.of(releases.files, releases.store, manifest) for manifest in _baselines(releases)]
    return Gate(tables, baselines, settings).refusals() or exports.refusals(tables)


def _baselines(releases: Releases) -> Iterator[Manifest]:
    """The current release and those before it, back to the latest that the user chose by hand."""
    for manifest in releases:
        if not manifest.refusals:
            yield releases.as_stored(manifest)
            if manifest.action != "refresh":
                return


class Gate:
    """Compares new tables with the current release, which is the first of the `baselines`.

    Sizes and accuracy are compared with the older ones too, so that small losses cannot add up night after night.
    But where the current release fails against an older one, that loss was let through on purpose, and stands.
    """

    def __init__(self, built: ReleaseTables, baselines: Sequence[ReleaseTables], settings: GateSettings) -> None:
        self.built = built
        self.baselines = baselines
        self.settings = settings
        self.threshold = built.settings.export.threshold

    def refusals(self) -> list[str]:
        records = self.built.records
        if empty := [name for name in NEVER_EMPTY if name in records and not records[name].rows]:
            return [f"its {empty[0]} is empty"]
        reasons = list(self._check_unwritten_files())
        if self.baselines:
            current = self.baselines[0]
            reasons += self._check_losses(current)
            reasons += self._check_sizes()
            with self._despite_old_damage():
                reasons += self._check_neighbours(current)
            with self._despite_old_damage():
                reasons += self._check_synonyms(current)
            reasons += self._check_accuracy()
        return reasons

    @contextmanager
    def _despite_old_damage(self) -> Iterator[None]:
        """A damaged table of an earlier release must not stop the refresh that would replace it."""
        try:
            yield
        except Damaged as damage:
            if str(damage).startswith(tuple(table.folder(self.built.store) for table in self.built.records.values())):
                raise
            log.warning("the gate leaves out a comparison: %s", damage)

    def _check_unwritten_files(self) -> Iterator[str]:
        """A file of zeros is a copy that has not finished, unless the current release was accepted with it so."""
        unwritten = _unwritten_files(self.built)
        if unwritten and self.baselines:
            with self._despite_old_damage():
                unwritten -= _unwritten_files(self.baselines[0])
        if unwritten:
            yield f"corpus files are still zeros, as if not yet written: {len(unwritten):,}, such as {min(unwritten)}"

    def _check_losses(self, current: ReleaseTables) -> Iterator[str]:
        records = self.built.records
        if lost := [name for name in RESULT_TABLES if name in current.records and name not in records]:
            yield f"it lacks tables that release {current.number} has ({', '.join(lost)}): check refresh.stages"
        if changes.has_given_sets(current) and "synsets" in records and not changes.has_given_sets(self.built):
            yield f"release {current.number} was trained on your sets, and this one was not: check --synsets"

    def _check_sizes(self) -> Iterator[str]:
        for table in changes.SIZED_TABLES:
            history: dict[int, dict[str, int]] = {}
            for release in self.baselines:
                with self._despite_old_damage():
                    history[release.number] = changes.measure_table(release, table, self.threshold)
            for name, size in changes.measure_table(self.built, table, self.threshold).items():
                yield from self._check_size(name, size, history)

    def _check_size(self, name: str, size: int, history: dict[int, dict[str, int]]) -> Iterator[str]:
        latest = next(iter(history.values()), {})
        for number, sizes in history.items():
            if name not in sizes or self._has_shrunk(name, sizes[name], latest[name]):
                return
            if self._has_shrunk(name, sizes[name], size):
                yield (
                    f"{name} fell from {sizes[name]:,} to {size:,} since release {number}, "
                    f"by more than gate.max_shrink={self.settings.max_shrink}"
                )
                return

    def _has_shrunk(self, name: str, before: int, after: int) -> bool:
        return before >= LEAST_TO_COMPARE.get(name, 0) and after < before * (1 - self.settings.max_shrink)

    def _check_neighbours(self, current: ReleaseTables) -> Iterator[str]:
        most = self.settings.max_change
        lost = changes.compare_neighbours(current, self.built).share_lost
        if lost and lost > most:
            yield f"frequent words lost {lost:.0%} of their neighbours, more than gate.max_change={most}"

    def _check_synonyms(self, current: ReleaseTables) -> Iterator[str]:
        """Other synonyms may replace the present ones and leave their number as it was."""
        if "synonyms" not in current.records:
            return
        most = self.settings.max_turnover
        before = len(changes.read_synonyms(current, self.threshold))
        lost = changes.count_lost_synonyms(current, self.built)
        by_chance = ONE_SIDED_95 * math.sqrt(before * most * (1 - most))  # of a binomial count
        if lost > before * most + by_chance:
            yield f"{lost:,} of the {before:,} synonyms are gone, more than gate.max_turnover={most}"

    def _check_accuracy(self) -> Iterator[str]:
        history: dict[int, Accuracies] = {}
        for release in self.baselines:
            with self._despite_old_damage():
                history[release.number] = changes.read_accuracies(release)
        latest = next(iter(history.values()), {})
        accuracies = changes.read_accuracies(self.built)
        for number, before in history.items():
            if self._has_fallen(changes.compare_accuracies(before, latest)):
                return
            change = changes.compare_accuracies(before, accuracies)
            if change and self._has_fallen(change):
                yield (
                    f"accuracy on {change.sets} sets fell from {change.before:.1%} to {change.after:.1%} since "
                    f"release {number}, by more than gate.max_accuracy_loss={self.settings.max_accuracy_loss}"
                )
                return

    def _has_fallen(self, change: Accuracy | None) -> bool:
        return change is not None and change.before - change.after > self.settings.max_accuracy_loss + change.margin


def _unwritten_files(tables: ReleaseTables) -> set[str]:
    rows = tables.read("inputs", "file", "note").to_pylist()
    return {row["file"] for row in rows if (row["note"] or "").startswith(STILL_ZEROS)}
