"""Synonyms for Solr, Elasticsearch and OpenSearch: the pairs that pass, with the doubtful ones set aside."""

import hashlib
import posixpath
from collections import defaultdict
from itertools import permutations

import msgspec
import pyarrow as pa
import regex

from nearsyn_spark.errors import UsageError
from nearsyn_spark.language.sensitive import why_sensitive
from nearsyn_spark.language.stop_words import is_stop_word
from nearsyn_spark.release.export.job import Export, write_csv
from nearsyn_spark.store import layouts

MOST_API_RULES = 10_000


def _unusable(word: str, weights: bool, is_curated: bool) -> str | None:
    """A term that the analyser deletes, or leaves a hole in, would fail the whole file. Curators know their own
    analyser, so their phrases may hold stop words."""
    deleted = [is_stop_word(part, "en") for part in regex.findall(r"[\p{L}\p{N}]+", word.lower())]
    if all(deleted) or (any(deleted) and not is_curated):
        return "stop words and punctuation"
    return "words with |, which marks a weight" if weights and "|" in word else None


def _curated(job: Export, rows: list[list[str]]) -> list[list[str]]:
    """As typed but for letter case, since the search engine has its own tokeniser."""
    return [[job.tables.tokeniser.spell(" ".join(word.split())) for word in row] for row in rows]


def _expansions(job: Export) -> dict[str, dict[str, float]]:
    """Each word's synonyms, with their probabilities. Blocking wins over allowing. Writes the review file."""
    tables, settings = job.tables, job.settings
    if "synonyms" not in tables.records:
        raise UsageError(
            "this release has no synonyms: they need the stage `similar`, and contexts other than documents"
        )
    blocks = _curated(job, job.lists.block) + [list(map(tables.spell, row)) for row in job.lists.block]
    blocked_words = {row[0] for row in blocks if len(row) == 1}
    blocked = {pair for row in blocks for pair in permutations(row, 2)}
    allowed = {tuple(row) for row in _curated(job, job.lists.allow) if len(set(row)) == 2}

    def may_leave(*pair: str) -> bool:
        if pair in blocked or blocked_words.intersection(pair):
            return False
        screened = not settings.sensitive and pair not in allowed
        reasons = [
            _unusable(word, settings.weights, pair in allowed) or (why_sensitive(word) if screened else None)
            for word in pair
        ]
        return all(list(map(job.keeps, pair, reasons)))

    found: dict[str, dict[str, float]] = defaultdict(dict)
    doubtful, schema = [], layouts.SYNONYMS.schema
    for row in tables.read("synonyms").to_pylist():
        word, other, probability, _ = row.values()
        if probability >= settings.threshold and may_leave(word, other):
            found[word][other] = found[other][word] = probability
        elif not allowed & {(word, other), (other, word)} and may_leave(word, other):
            doubtful.append(row)
    for word, other in allowed:
        if may_leave(word, other):
            found[word][other] = 1.0
    with job.output(f"{posixpath.splitext(job.path)[0]}.review.csv") as stream:
        write_csv(stream, schema, [pa.Table.from_pylist(doubtful, schema)], ["word", "synonym"])
    return found


def _escaped(word: str) -> str:
    return regex.sub(r"\\|,|=>|^#", r"\\\g<0>", word)


def _rules(job: Export) -> tuple[dict[str, str], str]:
    """`a => a, b`: a word must be listed with its synonyms, or they would replace it."""
    rules, found = {}, _expansions(job)
    for word, own in sorted(found.items()):
        ranked = sorted(own, key=lambda other: (-own[other], other))
        terms = [_escaped(other) + (f"|{own[other]:.2f}" if job.settings.weights else "") for other in ranked]
        rules[word] = f"{_escaped(word)} => {', '.join([_escaped(word), *terms])}"
    return rules, f"pairs: {len({frozenset((word, other)) for word in found for other in found[word]}):,}"


def synonym_file(job: Export) -> str:
    rules, summary = _rules(job)
    with job.output() as stream:
        stream.write("".join(f"{rule}\n" for rule in rules.values()).encode())
    return summary


def synonyms_set(job: Export) -> str:
    """The body of Elasticsearch's `PUT _synonyms/NAME`."""
    rules, summary = _rules(job)
    if len(rules) > MOST_API_RULES:
        raise UsageError(
            f"there are {len(rules):,} rules, and a synonyms set holds {MOST_API_RULES:,}: raise export.threshold, "
            "or export a file"
        )
    body = [{"id": hashlib.sha256(word.encode()).hexdigest()[:16], "synonyms": rule} for word, rule in rules.items()]
    with job.output() as stream:
        stream.write(msgspec.json.format(msgspec.json.encode({"synonyms_set": body}), indent=1) + b"\n")
    return summary
