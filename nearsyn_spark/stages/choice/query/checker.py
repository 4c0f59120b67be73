"""Finding words in a text where a near-synonym fits significantly better."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile

import msgspec
import numpy as np
import regex

from nearsyn_spark.errors import UsageError
from nearsyn_spark.language.english import negated_roots, takes_an
from nearsyn_spark.language.slurs import is_slur
from nearsyn_spark.language.tokeniser import END
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.choice.model import DEFAULT_METHOD
from nearsyn_spark.stages.choice.query.chooser import BATCH, Chooser, Reason, reasons
from nearsyn_spark.stages.choice.query.text import Found, MemberIndex, Text
from nearsyn_spark.stages.choice.scoring import objections
from nearsyn_spark.stages.similarity.pair_counts import ANTONYM_RATE
from nearsyn_spark.store import layouts

# After one of these, perhaps with an adverb between, a past form is the participle.
AUXILIARIES = {"has", "have", "had", "having", "is", "are", "was", "were", "be", "been", "being", "am", "get", "got"}


class Finding(msgspec.Struct, frozen=True):
    """Replace `text[start:end]`, which is `original`, with `replacement`. Both hold the article if it changes."""

    start: int
    end: int
    line: int
    column: int
    original: str
    replacement: str
    word: str
    suggestion: str
    odds: float
    reasons: list[Reason]


def in_case_of(model: str, word: str, opens_sentence: bool = True) -> str:
    """A capital that the sentence's start does not explain marks a name, each word of which takes one."""
    if model.isupper() and len(model) > 1:
        return word.upper()
    if not model[:1].isupper():
        return word
    is_name = not opens_sentence or (" " in model and model.istitle())
    return regex.sub(r"(?<![^ ])\p{Ll}" if is_name else r"^\p{Ll}", lambda letter: letter[0].upper(), word)


class Checker:
    def __init__(self, chooser: Chooser, index: MemberIndex) -> None:
        self.chooser, self.tables, self.index = chooser, chooser.tables, index
        self._may_suggest = lru_cache(1 << 16)(self._is_safe)

    def _is_safe(self, word: str, other: str) -> bool:
        """Not a slur; not the opposite, by its prefix or the corpus's patterns; and not `Gore` for `Al Gore`."""
        if f" {word} " in f" {other} " or f" {other} " in f" {word} ":
            return False
        if is_slur(other) or word in negated_roots(other) or other in negated_roots(word):
            return False
        ids = [self.tables.ids.get(own, -1) for own in (word, other)]
        if "patterns" not in self.tables.records or min(ids) < 0:
            return True
        opposed = sum(
            row["count"]
            for first, second in (ids, ids[::-1])
            for rows in [self.tables.rows(layouts.PATTERNS, first)]
            for row in rows.filter(rows["second_id"].to_numpy() == second).to_pylist()
            if row["relation"] in self.tables.settings.patterns.opposite
        )
        return opposed < ANTONYM_RATE * np.sqrt(self.tables.word_counts[ids].prod())

    def check(self, content: str, induced: bool) -> list[Finding]:
        if self.tables.record("synsets").facts["induced"] and not induced:
            raise UsageError(
                "this release's sets were induced from its thesaurus, so their words need not mean the same: "
                "refresh it with --synsets, or ask for them with --induced"
            )
        if not self.tables.record("classifiers").rows:
            raise UsageError("this release has no trained set: its table `synsets` says why")
        text = Text(self.chooser, content)
        alarms = [alarm for id, found in self.index.by_set(text).items() for alarm in self._alarms(text, id, found)]
        line_starts = [0, *(match.end() for match in regex.finditer(r"\r\n?|\n", content))]
        findings, taken = [], text.in_code()
        for odds, id, start, end, member, other, form in sorted(alarms, reverse=True):
            if not taken[start:end].any() and (suggestion := self._spelling(text, id, start, end, member, other, form)):
                taken[start:end] = True
                context = text.contexts(np.array([start]), np.array([end]))[0]
                terms = self.chooser.model(id, DEFAULT_METHOD).terms(context, self.chooser.space, self.tables.words)
                findings.append(
                    self._finding(
                        content, line_starts, text, start, end, suggestion, odds, reasons(terms, other, member)
                    )
                )
        return sorted(findings, key=lambda finding: finding.start)

    def _alarms(self, text: Text, id: int, found: Found) -> Iterator[tuple[float, int, int, int, int, int, int]]:
        model = self.chooser.model(id, DEFAULT_METHOD)
        if model.threshold is None or not np.isfinite(model.threshold):
            return
        for at in range(0, len(found.starts), BATCH):
            starts, ends, members, forms = (own[at : at + BATCH] for own in found)
            scores = model.scores(text.contexts(starts, ends), self.chooser.space, forms)
            odds: Array = objections(scores, model.prior[forms])[np.arange(len(starts)), members]
            for row, other in zip(*np.nonzero(odds >= model.threshold), strict=True):
                yield float(odds[row, other]), id, int(starts[row]), int(ends[row]), members[row], other, forms[row]

    def _spelling(self, text: Text, id: int, start: int, end: int, member: int, other: int, form: int) -> str | None:
        """The other member in the written word's form, if it may be suggested."""
        synset = self.chooser.synset(id)
        own, theirs = (
            [s for s in synset["spellings"] if (s["member"], s["form"]) == (m, form)] for m in (member, other)
        )
        written = " ".join(text.words[start:end])
        follows_auxiliary = bool(AUXILIARIES.intersection(text.words[max(start - 2, 0) : start]))
        participle = written == own[-1]["word"] if len(own) > 1 else follows_auxiliary
        chosen = theirs[-1 if participle else 0]
        pairs = (synset["words"][member], synset["words"][other]), (written, chosen["word"])
        return chosen["word"] if chosen["count"] and all(self._may_suggest(*pair) for pair in pairs) else None

    def _finding(
        self,
        content: str,
        line_starts: list[int],
        text: Text,
        first: int,
        last: int,
        suggestion: str,
        odds: float,
        why: list[Reason],
    ) -> Finding:
        start, end = text.tokens[first].start, text.tokens[last - 1].end
        word = content[start:end]
        opens_sentence = not any(map(str.isalnum, takewhile(END.__ne__, text.words[max(first - 3, 0) : first][::-1])))
        suggestion = suggestion.replace("'", "’") if text.has_curly_apostrophes else suggestion
        replacement = suggestion = in_case_of(word, suggestion, opens_sentence)
        before, article = text.tokens[max(first - 1, 0)], "an" if takes_an(suggestion) else "a"
        if self.chooser.space.articles and first and before.word.lower() in {"a", "an"} - {article}:
            written = content[before.start : before.end]
            article = article.upper() if written.isupper() and word.isupper() else in_case_of(written[0], article)
            replacement, start = article + content[before.end : start] + suggestion, before.start
        line = bisect_right(line_starts, start)
        place = start, end, line, start - line_starts[line - 1] + 1
        return Finding(*place, content[start:end], replacement, word, suggestion, float(np.exp(odds)), why)
