"""Synonyms for Solr, Elasticsearch and OpenSearch."""

import hashlib
import re

import msgspec

from nearsyn_spark.errors import UsageError
from nearsyn_spark.release.export.job import Export
from nearsyn_spark.release.export.pairs import Expansions, select_pairs

SOLR_SYNTAX = re.compile(r"\\|,|=>|^#")
RULE_ID_DIGITS = 16


def write_synonym_file(job: Export) -> str:
    expansions = select_pairs(job)
    rules = _format_rules(expansions, job.settings.weights)
    job.entries = len(rules)
    with job.output() as stream:
        stream.write("".join(f"{rule}\n" for rule in rules.values()).encode())
    return _summarise(expansions)


def write_synonyms_set(job: Export) -> str:
    """Write the body of Elasticsearch's `PUT _synonyms/NAME`. A word's rule has the same id in every release."""
    expansions = select_pairs(job)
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


def _format_rules(expansions: Expansions, with_weights: bool) -> dict[str, str]:
    """Each word's rule, `a => a, b`. A word must be listed with its synonyms, or they would replace it."""
    rules = {}
    for word, synonyms in sorted(expansions.items()):
        terms = [_escape(word)]
        for synonym, probability in sorted(synonyms.items(), key=lambda item: (-item[1], item[0])):
            weight = f"|{probability:.2f}" if with_weights else ""
            terms.append(_escape(synonym) + weight)
        rules[word] = f"{_escape(word)} => {', '.join(terms)}"
    return rules


def _escape(term: str) -> str:
    return SOLR_SYNTAX.sub(r"\\\g<0>", term)


def _summarise(expansions: Expansions) -> str:
    pairs = {frozenset((word, synonym)) for word, synonyms in expansions.items() for synonym in synonyms}
    return f"pairs: {len(pairs):,}"
