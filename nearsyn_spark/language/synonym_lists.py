"""Lists of synonyms, in the forms that people have them: a set a line, Solr's rules, the rows of a review file,
the JSON of Elasticsearch, OpenSearch and Solr, and WordNet's Prolog file."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import permutations, product
from typing import NamedTuple

import msgspec

from nearsyn_spark.errors import InputError
from nearsyn_spark.language.review_table import PROBABILITY, SYNONYM_COLUMN, WORD_COLUMN, ReviewTable, read_review
from nearsyn_spark.language.rows import (
    TITLE_ROWS,
    Row,
    check_no_remarks,
    check_only_titles,
    find_columns,
    hide_quoted,
    list_lines,
    split_lines,
)
from nearsyn_spark.language.spreadsheet import TEXT_MARK

MOST_TERMS = 100  # in one set; a longer line is most likely a file whose line breaks were lost

ARROW = re.compile(r"(?<![\\<])=>|(?<=\s)->(?=\s)|[→⇒]")
ESCAPE = re.compile(r"\\[,#\\]")
RULE_TERM = re.compile(r"(?:\\.|;(?=\S)|[^,;\t\\，、；،؛])+")
WEIGHT = re.compile(r"(?<=\S)\s*\|\s*\d*\.?\d+$")
# What parts the terms of a line that has no tab, comma, semicolon or bar; or that is one quoted cell.
OTHER_SEPARATOR = re.compile(r"[，、；،؛↔]|<=>|<->|\s[=/]\s|[,;]\s")

JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*["{\[\]])')
PROLOG_FACT = re.compile(r"s\((\d+),\d+,'((?:[^']|'')*)',[nvasr],[\d,]*\)\.")
OTHER_FORMATS = {"XML": re.compile(r"\s*<\?xml"), "a MyThes thesaurus": re.compile(r"[\w-]+\r?\n[^|\n]*\|\d+\r?\n.*\|")}


class Rule(NamedTuple):
    """A set of synonyms; or, if it has `targets`, terms that lead to those and not back."""

    terms: list[str]
    targets: tuple[str, ...] = ()

    @property
    def members(self) -> list[str]:
        return [*self.terms, *self.targets]

    @property
    def pairs(self) -> list[tuple[str, ...]]:
        """Each term with each synonym that it leads to."""
        return list(product(self.terms, self.targets) if self.targets else permutations(self.terms, 2))


class _NamedRule(msgspec.Struct):
    synonyms: str | list[str]


class _ManagedSynonyms(msgspec.Struct, rename="camel"):
    managed_map: dict[str, list[str]]


class _SynonymsDocument(msgspec.Struct):
    synonyms_set: list[_NamedRule] | None = None  # Elasticsearch's API
    synonyms: list[str] | None = None  # the definition of a token filter
    managed_map: dict[str, list[str]] | None = msgspec.field(default=None, name="managedMap")  # Solr's file
    mappings: _ManagedSynonyms | None = msgspec.field(default=None, name="synonymMappings")  # Solr's API


def read_rules(text: str, name: str) -> list[Rule]:
    """The rules of a list, in its order. A term alone on its line is a rule too."""
    for format, beginning in OTHER_FORMATS.items():
        if beginning.match(text):
            raise InputError(f"{name} is {format}: write a set of synonyms a line, such as `laptop, notebook`")
    if JSON_START.match(text):
        return _json_rules(text, name)
    if review := read_review(text, name):
        return _review_rules(review, name)
    lines = list_lines(text, name)
    if any(PROLOG_FACT.match(line) for _, line in lines[:TITLE_ROWS]):
        return _prolog_rules(lines, name)
    return _typed_rules(lines, name)


def _json_rules(text: str, name: str) -> list[Rule]:
    unknown = f"{name} is JSON, but not a list of synonyms as Elasticsearch, OpenSearch or Solr keep them"
    try:
        document = msgspec.json.decode(text, type=_SynonymsDocument | list[str | list[str] | _NamedRule])
    except msgspec.DecodeError as error:
        raise InputError(f"{unknown}: {error}") from None

    items: Sequence[str | list[str] | _NamedRule] | None
    if isinstance(document, _SynonymsDocument):
        managed = document.mappings.managed_map if document.mappings else document.managed_map
        if managed is not None:
            return [Rule([term], tuple(targets)) for term, targets in managed.items() if targets]
        items = document.synonyms if document.synonyms_set is None else document.synonyms_set
    else:
        items = document
    if items is None:
        raise InputError(unknown)

    rules = []
    for number, item in enumerate(items, 1):
        synonyms = item.synonyms if isinstance(item, _NamedRule) else item
        place = f"{name}, rule {number}"
        rules.append(_limited(_solr_rule(synonyms, place) if isinstance(synonyms, str) else Rule(synonyms), place))
    return [rule for rule in rules if rule.terms]


def _prolog_rules(lines: list[tuple[int, str]], name: str) -> list[Rule]:
    """A fact is `s(SET,NUMBER,'WORD',PART,SENSE,COUNT).`"""
    sets = defaultdict(list)
    for number, line in lines:
        if fact := PROLOG_FACT.match(line):
            sets[fact[1]].append(fact[2].replace("''", "'"))
        elif not line.startswith("%"):
            raise InputError(f"{name}, row {number}: this is not a fact of WordNet's wn_s.pl, as other rows are")
    return [Rule(words) for words in sets.values() if len(words) > 1]


def _review_rules(review: ReviewTable, name: str) -> list[Rule]:
    """The pairs that are marked `yes`; or, if no row is marked, all that were left in the file."""

    def rule(word: str, synonym: str, one_way: bool) -> Rule:
        return Rule([word], (synonym,)) if one_way else Rule([word, synonym])

    if review.answers is not None:
        return [rule(answer.word, answer.synonym, answer.one_way) for answer in review.answers if answer.is_yes]
    kept = [rule(pair.word, pair.synonym, pair.one_way) for pair in review.pairs]
    return kept + _typed_rules(review.typed_lines, name)


def _typed_rules(lines: list[tuple[int, str]], name: str) -> list[Rule]:
    rules = {number: _solr_rule(line, f"{name}, row {number}") for number, line in lines if _is_solr(line)}
    rows = split_lines([(number, line) for number, line in lines if number not in rules], name)
    rules.update(_row_rules(rows, name))
    return [_limited(rules[number], f"{name}, row {number}") for number in sorted(rules) if rules[number].terms]


def _is_solr(line: str) -> bool:
    """In a spreadsheet's cells, arrows and backslashes are just part of a word."""
    cells = hide_quoted(line).strip().split("\t")
    if len(cells) > 1:
        return any(ARROW.fullmatch(cell.strip()) for cell in cells)
    return bool(ARROW.search(cells[0]) or ESCAPE.search(cells[0]))


def _solr_rule(line: str, place: str) -> Rule:
    sides = [_solr_terms(side) for side in ARROW.split(line.rstrip("; \t"))]
    if len(sides) == 1:
        return Rule(sides[0])
    if len(sides) > 2 or not all(sides):
        raise InputError(f"{place}: a rule has one `=>`, with words on both sides of it")
    return Rule(sides[0], tuple(sides[1]))


def _solr_terms(side: str) -> list[str]:
    """A backslash escapes the next character, and `|0.8` is a weight."""
    terms = (WEIGHT.sub("", term.strip()) for term in RULE_TERM.findall(side))
    return [re.sub(r"\\(.)", r"\1", term) for term in terms if term]


def _row_rules(rows: list[Row], name: str) -> Iterator[tuple[int, Rule]]:
    body = _below_header(rows, name)
    has_header = len(body) < len(rows)
    if not has_header:
        check_no_remarks([row for row in body if not any(map(PROBABILITY.fullmatch, row.filled))], name)
    for row in body:
        cells = row.filled
        place = f"{name}, row {row.number}"
        probabilities = [column for column, cell in enumerate(cells) if column >= 2 and PROBABILITY.fullmatch(cell)]
        if probabilities not in ([], [2]):
            raise InputError(f"{place}: a row of a review file must begin with its two words")
        if probabilities:
            yield row.number, Rule([cell.removeprefix(TEXT_MARK) for cell in cells[:2]])
        elif len(cells) == 1 and ARROW.search(cells[0]):
            yield row.number, _solr_rule(cells[0], place)
        elif len(cells) == 1 or has_header:
            yield row.number, _set_of([term for cell in cells for term in OTHER_SEPARATOR.split(cell)])
        else:
            yield row.number, _set_of(cells)


def _set_of(cells: list[str]) -> Rule:
    return Rule([WEIGHT.sub("", cell.strip()) for cell in cells if cell.strip()])


def _below_header(rows: list[Row], name: str) -> list[Row]:
    """The rows below a header such as `term, synonyms`, each with its term first; or all, if there is no header."""
    for position, header in enumerate(rows[:TITLE_ROWS]):
        if columns := find_columns(header.filled, WORD_COLUMN, SYNONYM_COLUMN):
            check_only_titles(rows[:position], name)
            below = [row for row in rows[position + 1 :] if row.filled != header.filled]
            is_swapped = columns[0] > columns[1]
            return [Row(row.number, row.filled[-1:] + row.filled[:-1]) for row in below] if is_swapped else below
    return rows


def _limited(rule: Rule, place: str) -> Rule:
    size = max(len(rule.terms), len(rule.targets))
    if size > MOST_TERMS:
        raise InputError(f"{place}: a set has {size} words, and the limit is {MOST_TERMS}")
    return rule
