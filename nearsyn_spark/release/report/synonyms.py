"""The report's synonyms: what the search export ships, what just misses, and what a rule holds back."""

from collections.abc import Iterator
from typing import Any

from nearsyn_spark.release.export.examples import find_examples
from nearsyn_spark.release.export.judged import JudgedPair
from nearsyn_spark.release.export.pairs import Decision, PairSelection, group_forms
from nearsyn_spark.release.export.questions import Question, describe_evidence, make_questions
from nearsyn_spark.release.export.rulings import ALLOW_LIST, ANSWER, BLOCK_LIST
from nearsyn_spark.release.report.screen import Screen

PAIRS_WITH_EXAMPLES = 1000  # of each list. Their sentences add about 120 kB to the page.


def describe_synonyms(selection: PairSelection, screen: Screen) -> dict[str, Any]:
    """Every pair that ships is listed, unless the screen hides one of its terms."""
    pairs = [*selection.judged, *_curated_pairs(selection)]
    shipped = []
    near_misses = []
    held_back = []
    for pair in pairs:
        if _shipped_rules(selection, pair):
            shipped.append(pair)
        elif selection.is_open(pair):
            near_misses.append(pair)
        elif pair.probability >= selection.settings.threshold or _decide(selection, pair).rule == ANSWER:
            held_back.append(pair)

    def rank(listed: list[JudgedPair]) -> list[Question]:
        shown = [pair for pair in listed if screen.may_show(pair.word) and screen.may_show(pair.synonym)]
        return make_questions(selection.tables, group_forms(shown))

    lists = {
        "ships": rank(shipped),
        "near": rank(near_misses)[: selection.settings.review_rows],
        "held": rank(held_back),
    }
    illustrated = [question.pair for questions in lists.values() for question in questions[:PAIRS_WITH_EXAMPLES]]
    terms = [term for pair in illustrated for term in (pair.word, pair.synonym)]
    return {
        "lists": {name: [_describe(selection, question, screen) for question in lists[name]] for name in lists},
        "examples": list(find_examples(selection.tables, terms, selection.rulings.block_list).items()),
    }


def _curated_pairs(selection: PairSelection) -> Iterator[JudgedPair]:
    """Yield the pairs that only a curator has named. The forms of one entry have its terms as their lemmas."""
    wanted = selection.rulings.wanted
    for word, other in sorted(wanted):
        is_mutual = (other, word) in wanted
        ruling = selection.rulings.find(word, other)
        if selection.judged_pair(word, other) or (is_mutual and other < word):
            continue
        lemmas = ruling.entry if ruling and ruling.allows else (word, other)
        yield JudgedPair(
            word, other, 1.0, kind="", one_way=not is_mutual, word_lemma=lemmas[0], synonym_lemma=lemmas[1]
        )


def _shipped_rules(selection: PairSelection, pair: JudgedPair) -> list[tuple[str, str]]:
    directions = [(pair.word, pair.synonym), (pair.synonym, pair.word)]
    return [(word, other) for word, other in directions if other in selection.expansions.get(word, ())]


def _decide(selection: PairSelection, pair: JudgedPair) -> Decision:
    """Give the decision on the first direction that ships, or else on the pair as the judge has it."""
    word, other = next(iter(_shipped_rules(selection, pair)), (pair.word, pair.synonym))
    return selection.decide(word, other)


def _describe(selection: PairSelection, question: Question, screen: Screen) -> dict[str, Any]:
    pair = question.pair
    decision = _decide(selection, pair)
    own_rules = _shipped_rules(selection, pair)
    terms = (pair.word, pair.synonym)
    counts = (question.word_count, question.synonym_count)
    if own_rules and own_rules[0] != terms:  # A curator has turned the pair round.
        terms = terms[::-1]
        counts = counts[::-1]
    return {
        "terms": terms,
        "counts": counts,
        "oneWay": len(own_rules) == 1 if own_rules else pair.one_way,
        "probability": pair.probability if pair.kind else None,
        "kind": pair.kind,
        "evidence": screen.redact(describe_evidence(selection, pair)),
        "reason": screen.redact(decision.reason),
        "isListed": decision.rule in (ALLOW_LIST, BLOCK_LIST),
        "forms": [(form.word, form.synonym) for form in question.other_forms],
        "rules": [rule for form in (pair, *question.other_forms) for rule in _shipped_rules(selection, form)],
    }
