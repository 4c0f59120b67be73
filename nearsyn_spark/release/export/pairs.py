"""Which pairs a search export holds, and which it leaves for a curator to review."""

from collections import defaultdict
from typing import Any

from nearsyn_spark.errors import UsageError
from nearsyn_spark.language.sensitive import why_sensitive
from nearsyn_spark.release.export.analyser import why_unusable
from nearsyn_spark.release.export.curated import BlockList, spell_as_typed
from nearsyn_spark.release.export.job import Export
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store.curation import Curation

Expansions = dict[str, dict[str, float]]  # each word's synonyms, with their probabilities


class PairSelection:
    """The pairs that reach the threshold or are allowed, and are not blocked; and what became of the others."""

    def __init__(self, tables: ReleaseTables, lists: Curation) -> None:
        if "synonyms" not in tables.records:
            raise UsageError(
                "this release has no synonyms: they need the stage `similar`, and contexts other than documents"
            )
        self.tables = tables
        self.settings = tables.settings.export
        self.expansions: Expansions = defaultdict(dict)
        self.doubtful: list[dict[str, Any]] = []  # rows of `synonyms`
        self.left_out: dict[str, str] = {}  # each word that is unfit for a file, and why
        self.has_blocked = False  # whether the block list stopped a pair that would have passed

        typed = (tuple(spell_as_typed(tables, term) for term in entry) for entry in lists.allow)
        self.allowed = {entry for entry in typed if len(set(entry)) == 2}
        block_list = BlockList(tables, lists.block)
        self._select_found(block_list)
        self._select_allowed(block_list)

    def _select_found(self, block_list: BlockList) -> None:
        for row in self.tables.read("synonyms").to_pylist():
            word, other = row["word"], row["synonym"]
            passes = row["probability"] >= self.settings.threshold
            is_allowed = (word, other) in self.allowed or (other, word) in self.allowed
            if block_list.blocks(word, other):
                self.has_blocked |= passes
            elif passes and self._can_export(word, other, is_allowed):
                self.expansions[word][other] = row["probability"]
                self.expansions[other][word] = row["probability"]
            elif not passes and not is_allowed and self._can_export(word, other, is_curated=False):
                self.doubtful.append(row)

    def _select_allowed(self, block_list: BlockList) -> None:
        for word, other in sorted(self.allowed):
            if block_list.blocks(word, other):
                self.has_blocked = True
            elif self._can_export(word, other, is_curated=True):
                self.expansions[word][other] = 1.0

    def _can_export(self, word: str, other: str, is_curated: bool) -> bool:
        """Whether both terms are fit for the file. Any that is not is recorded, with the reason."""
        reasons = {term: reason for term in (word, other) if (reason := self._why_left_out(term, is_curated))}
        self.left_out.update(reasons)
        return not reasons

    def _why_left_out(self, term: str, is_curated: bool) -> str | None:
        if reason := why_unusable(term, self.tables.language, is_curated):
            return reason
        if self.settings.weights and "|" in term:
            return "words with |, which marks a weight"
        return None if is_curated or self.settings.sensitive else why_sensitive(term)


def select_pairs(job: Export) -> Expansions:
    """Select the pairs for one export, and record on it the doubtful pairs and the words that were left out."""
    selection = PairSelection(job.tables, job.lists)
    job.doubtful += selection.doubtful
    job.left_out |= selection.left_out
    job.may_be_empty |= selection.has_blocked  # If no pair remains, a curator chose that.
    _warn_of_idle_blocks(job, selection.allowed)
    return selection.expansions


def _warn_of_idle_blocks(job: Export, allowed: set[tuple[str, ...]]) -> None:
    """A blocked phrase that is nowhere to be found is most likely two words, parted by a mark that we do not know."""
    allowed_terms = {term for pair in allowed for term in pair}
    phrases = dict.fromkeys(term for entry in job.lists.block for term in entry if " " in term)
    idle = [
        phrase
        for phrase in phrases
        if job.tables.spell(phrase) not in job.tables.ids and spell_as_typed(job.tables, phrase) not in allowed_terms
    ]
    if idle:
        job.warnings.append(
            f"phrases of the block list that match nothing: {len(idle):,}, such as {idle[0]!r}; "
            "a pair needs a comma between its words"
        )
