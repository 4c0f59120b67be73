"""What the corpus's text shows of many terms at once: a sentence for each, or which of them are frequent."""

import logging
from collections.abc import Collection, Container

from nearsyn_spark.errors import Damaged
from nearsyn_spark.language.sensitive import HIDDEN
from nearsyn_spark.language.tokeniser import END, Tokeniser
from nearsyn_spark.release.export.analyser import without_hyphens
from nearsyn_spark.stages.concordance.query.concordance import Concordance, Line
from nearsyn_spark.stages.query import ReleaseTables

log = logging.getLogger("nearsyn")
CONTEXT_CHARACTERS = 100  # on each side of the term, which about fills a spreadsheet's row
CANDIDATE_SENTENCES = 10  # A curator needs the term's sense, and not the best sentence of the corpus.


def find_examples(tables: ReleaseTables, terms: Collection[str], blocked: Container[str]) -> dict[str, str]:
    """Give a sentence for each term that has one, with `…` for sensitive tokens and blocked words."""
    wanted = [term for term in dict.fromkeys(terms) if tables.spell(term)]
    if not wanted or not tables.has_text:
        return {}
    try:
        lines = Concordance(tables).find_examples(wanted, CANDIDATE_SENTENCES)
    except Damaged as damage:  # The rules do not depend on the text, so they are still written.
        log.warning("there are no example sentences: %s", damage)
        return {}
    sentences = {term: _shorten(line) for term, line in zip(wanted, lines, strict=True) if line}
    return {term: _mask_blocked(sentence, tables.tokeniser, blocked) for term, sentence in sentences.items()}


def _shorten(line: Line) -> str:
    left = line.left
    if len(left) > CONTEXT_CHARACTERS:
        left = f"{HIDDEN} {left[-CONTEXT_CHARACTERS:].partition(' ')[2]}"
    right = line.right
    if len(right) > CONTEXT_CHARACTERS:
        right = f"{right[:CONTEXT_CHARACTERS].rpartition(' ')[0]} {HIDDEN}"
    return left + line.match + right


def _mask_blocked(sentence: str, tokeniser: Tokeniser, blocked: Container[str]) -> str:
    """A sentence that holds a blocked phrase is hidden whole."""
    tokens = [token for token in tokeniser.tokens(sentence) if token.word != END]
    if " ".join(HIDDEN if token.word in blocked else token.word for token in tokens) in blocked:
        return HIDDEN
    for token in reversed(tokens):
        if token.word in blocked:
            sentence = sentence[: token.start] + HIDDEN + sentence[token.end :]
    return sentence


def find_frequent(tables: ReleaseTables, terms: Collection[str], least_count: int) -> set[str]:
    """Find the terms that occur so often, with their hyphens or with spaces.

    Where the release has no text, a phrase is taken to be as frequent as its rarest word.
    """
    spellings = {term: {term, without_hyphens(term), without_hyphens(term).replace(" ", "-")} for term in terms}
    frequent = {
        spelling
        for variants in spellings.values()
        for spelling in variants
        if all(tables.count_of(word) >= least_count for word in spelling.split(" "))
    }
    phrases = sorted(spelling for spelling in frequent if " " in spelling)
    if phrases and tables.has_text:
        counts = Concordance(tables).count_many(phrases)
        frequent -= {phrase for phrase, count in zip(phrases, counts, strict=True) if count < least_count}
    return {term for term, variants in spellings.items() if not frequent.isdisjoint(variants)}
