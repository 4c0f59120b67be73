"""Which pairs a search export holds, and which it leaves for a curator to review."""

from collections import defaultdict

from nearsyn_spark.errors import UsageError
from nearsyn_spark.language.sensitive import why_sensitive
from nearsyn_spark.release.export.analyser import why_unusable
from nearsyn_spark.release.export.curated import BlockList, spell_as_typed
from nearsyn_spark.release.export.job import Export

Expansions = dict[str, dict[str, float]]  # each word's synonyms, with their probabilities


def select_pairs(job: Export) -> Expansions:
    """The pairs that reach the threshold or are allowed, and are not blocked. The others go to `job.doubtful`."""
    tables = job.tables
    if "synonyms" not in tables.records:
        raise UsageError(
            "this release has no synonyms: they need the stage `similar`, and contexts other than documents"
        )
    block_list = BlockList(tables, job.lists.block)
    allowed = _allowed_pairs(job)
    _warn_of_idle_blocks(job, allowed)

    expansions: Expansions = defaultdict(dict)
    for row in tables.read("synonyms").to_pylist():
        word, other = row["word"], row["synonym"]
        passes = row["probability"] >= job.settings.threshold
        is_allowed = (word, other) in allowed or (other, word) in allowed
        if block_list.blocks(word, other):
            job.may_be_empty |= passes  # If nothing is left, a curator chose that.
        elif passes and _can_export(job, word, other, is_allowed):
            expansions[word][other] = row["probability"]
            expansions[other][word] = row["probability"]
        elif not passes and not is_allowed and _can_export(job, word, other, is_curated=False):
            job.doubtful.append(row)
    for word, other in allowed:
        if block_list.blocks(word, other):
            job.may_be_empty = True
        elif _can_export(job, word, other, is_curated=True):
            expansions[word][other] = 1.0
    return expansions


def _allowed_pairs(job: Export) -> set[tuple[str, ...]]:
    entries = (tuple(spell_as_typed(job.tables, term) for term in entry) for entry in job.lists.allow)
    return {entry for entry in entries if len(set(entry)) == 2}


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


def _can_export(job: Export, word: str, other: str, is_curated: bool) -> bool:
    """Whether both terms are fit for the file. Any that is not is recorded, with the reason."""
    reasons = {term: reason for term in (word, other) if (reason := _why_left_out(job, term, is_curated))}
    job.left_out.update(reasons)
    return not reasons


def _why_left_out(job: Export, term: str, is_curated: bool) -> str | None:
    if reason := why_unusable(term, job.tables.language, is_curated):
        return reason
    if job.settings.weights and "|" in term:
        return "words with |, which marks a weight"
    return None if is_curated or job.settings.sensitive else why_sensitive(term)
