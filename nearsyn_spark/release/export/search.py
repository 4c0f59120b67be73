"""Synonyms for Solr, Elasticsearch and OpenSearch."""

import hashlib
import re

import msgspec

from nearsyn_spark.errors import UsageError
from nearsyn_spark.release.export import analyser
from nearsyn_spark.release.export.job import Export
from nearsyn_spark.release.export.pairs import INNER_STOP_WORDS, Expansions, PairSelection, count_pairs
from nearsyn_spark.release.export.rulings import ANSWER, BLOCK_LIST

SOLR_SYNTAX = re.compile(r"\\|,|=>|^#")
RULE_ID_DIGITS = 16


def write_synonym_file(job: Export) -> str:
    expansions = _select_pairs(job)
    rules = _format_rules(expansions, job.settings.weights)
    job.entries = len(rules)
    with job.output() as stream:
        stream.write("".join(f"{rule}\n" for rule in rules.values()).encode())
    return _summarise(expansions)


def write_synonyms_set(job: Export) -> str:
    """Write the body of Elasticsearch's `PUT _synonyms/NAME`. A word's rule has the same id in every release."""
    expansions = _select_pairs(job)
    rules = _format_rules(expansions, job.settings.weights)
    job.entries = len(rules)
    if len(rules) > job.settings.max_rules:
        raise UsageError(
            f"there are {len(rules):,} rules, and export.max_rules is {job.settings.max_rules:,}: raise it if your "
            "Elasticsearch takes more (see its synonyms.max_synonym_rules), raise export.threshold, or export a file"
        )
    body = [
        {"id": hashlib.sha256(word.encode()).hexdigest()[:RULE_ID_DIGITS], "synonyms": rule}
        for word, rule in rules.items()
    ]
    with job.output() as stream:
        stream.write(msgspec.json.format(msgspec.json.encode({"synonyms_set": body}), indent=1) + b"\n")
    return _summarise(expansions)


def _select_pairs(job: Export) -> Expansions:
    """Select the pairs for one export, and record on it what was left out and what may go wrong."""
    selection = PairSelection(job.tables, job.lists)
    job.selection = selection
    for word, other, decision in selection.decide_all():
        job.left_out.update((unfit.term, unfit.kind) for unfit in decision.unfit)
        if not decision.ships and decision.rule in (BLOCK_LIST, ANSWER):
            pair = selection.judged_pair(word, other)
            would_ship = pair is None or pair.probability >= job.settings.threshold
            job.may_be_empty |= would_ship  # If no pair remains, a curator chose that.
    _warn_of_inner_stop_words(job)
    _warn_of_lost_signs(job, selection)
    _warn_of_idle_blocks(job, selection)
    return selection.expansions


def _warn_of_inner_stop_words(job: Export) -> None:
    if terms := [term for term, kind in job.left_out.items() if kind == INNER_STOP_WORDS]:
        job.warnings.append(
            f"terms such as {terms[0]!r} were left out, since a stop filter before the synonym filter would reject "
            "the file: if yours comes after it, or you have none, set export.inner_stop_words=true"
        )


def _warn_of_lost_signs(job: Export, selection: PairSelection) -> None:
    terms = {term for word, synonyms in selection.expansions.items() for term in (word, *synonyms)}
    losses = sorted({loss for term in terms for loss in analyser.lost_signs(term).items()})
    if losses:
        signed, bare = min(losses, key=lambda loss: len(loss[1]))  # The shortest word is the likeliest to do harm.
        job.warnings.append(
            f"words that lose their signs to the standard tokeniser: {len(losses):,}. The rule for {signed!r} would "
            f"fire on {bare!r}: use a tokeniser that keeps signs, such as `whitespace`, or block those words"
        )


def _warn_of_idle_blocks(job: Export, selection: PairSelection) -> None:
    """A blocked phrase that is nowhere to be found is most likely two words, parted by a mark that we do not know."""
    phrases = dict.fromkeys(term for entry in job.lists.block for term in entry if " " in term)
    if not phrases:
        return
    rulings = (
        ruling
        for word, others in selection.candidates.items()
        for other in others
        for ruling in selection.rulings.block_list.find(word, other)
    )
    at_work = {term for ruling in rulings if ruling for term in ruling.entry}
    idle = [phrase for phrase in phrases if phrase not in at_work and job.tables.spell(phrase) not in job.tables.ids]
    if idle:
        job.warnings.append(
            f"phrases of the block list that match nothing: {len(idle):,}, such as {idle[0]!r}; "
            "a pair needs a comma between its words"
        )


def _format_rules(expansions: Expansions, with_weights: bool) -> dict[str, str]:
    """Each word's rule, `a => a, b`. A word must be listed with its synonyms, or they would replace it."""
    rules = {}
    for word, synonyms in expansions.items():
        terms = [_escape(word)]
        for synonym, probability in synonyms.items():
            weight = f"|{probability:.2f}" if with_weights else ""
            terms.append(_escape(synonym) + weight)
        rules[word] = f"{_escape(word)} => {', '.join(terms)}"
    return rules


def _escape(term: str) -> str:
    return SOLR_SYNTAX.sub(r"\\\g<0>", term)


def _summarise(expansions: Expansions) -> str:
    one_way = sum(word not in expansions.get(other, ()) for word in expansions for other in expansions[word])
    return f"pairs: {count_pairs(expansions):,}" + (f", of which {one_way:,} are one way" if one_way else "")
