"""Finding words in a text where a near-synonym fits significantly better."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import regex

from nearsyn_spark.errors import UsageError
from nearsyn_spark.language.english import takes_an
from nearsyn_spark.language.languages import choose_patterns, negated_roots
from nearsyn_spark.language.slurs import is_slur
from nearsyn_spark.language.tokeniser import END
from nearsyn_spark.stages.choice.query.chooser import BATCH, Chooser, Reason, find_reasons
from nearsyn_spark.stages.choice.query.text import MemberIndex, Occurrences, Text
from nearsyn_spark.stages.choice.scoring import odds_against
from nearsyn_spark.stages.choice.tables import Synsets
from nearsyn_spark.stages.results import Record, Results
from nearsyn_spark.stages.similarity.pair_counts import are_opposed, count_in_either_order
from nearsyn_spark.store import layouts

# After one of these, perhaps with an adverb between, a past form is the participle.
AUXILIARIES = {"has", "have", "had", "having", "is", "are", "was", "were", "be", "been", "being", "am", "get", "got"}
AUXILIARY_REACH = 2
OPENING_PUNCTUATION = 3  # At most this many marks, such as quotes and brackets, come before a sentence's first word.
PAIRS_REMEMBERED = 1 << 16
FIRST_LETTER = regex.compile(r"^\p{Ll}")
FIRST_LETTER_OF_EACH_WORD = regex.compile(r"(?<![^ ])\p{Ll}")


class Finding(Record, frozen=True):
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


class Alarm(NamedTuple):
    """A run of tokens where another member of a set passes its threshold. Alarms sort by their odds."""

    log_odds: float
    synset_id: int
    start: int
    end: int
    written_member: int
    better_member: int
    form: int


def in_case_of(written: str, word: str, opens_sentence: bool = True) -> str:
    """Give a word the letter case of the written one.

    A capital that the sentence's start does not explain marks a name, each word of which takes one.
    """
    if written.isupper() and len(written) > 1:
        return word.upper()
    if not written[:1].isupper():
        return word
    is_name = not opens_sentence or (" " in written and written.istitle())
    letters = FIRST_LETTER_OF_EACH_WORD if is_name else FIRST_LETTER
    return letters.sub(lambda letter: letter[0].upper(), word)


def _opens_sentence(text: Text, token: int) -> bool:
    for word in reversed(text.words[max(token - OPENING_PUNCTUATION, 0) : token]):
        if word == END:
            return True
        if word.isalnum():
            return False
    return True


class Checker:
    def __init__(self, chooser: Chooser, index: MemberIndex) -> None:
        self.chooser = chooser
        self.tables = chooser.tables
        self.index = index
        self._may_suggest = lru_cache(PAIRS_REMEMBERED)(self._is_safe)

    def check(self, content: str, induced: bool) -> Results[Finding]:
        """Return the findings in the order of the text. Of alarms that overlap, the surest is kept."""
        self._require_sets(induced)
        text = Text(self.chooser, content)
        alarms: list[Alarm] = []
        for synset_id, occurrences in self.index.by_set(text).items():
            alarms += self._find_alarms(text, synset_id, occurrences)
        is_taken = text.find_code()
        findings = []
        for alarm in sorted(alarms, reverse=True):
            if is_taken[alarm.start : alarm.end].any():
                continue
            suggestion = self._suggest(text, alarm)
            if suggestion:
                is_taken[alarm.start : alarm.end] = True
                findings.append(self._write_finding(text, alarm, suggestion))
        return Results(Finding, sorted(findings, key=lambda finding: finding.start))

    def _require_sets(self, allow_induced: bool) -> None:
        if self.tables.facts(Synsets).induced and not allow_induced:
            raise UsageError(
                "this release's sets were induced from its thesaurus, so their words need not mean the same: "
                "refresh it with --synsets, or ask for them with --induced"
            )
        if not self.tables.record("classifiers").rows:
            raise UsageError("this release has no trained set: its table `synsets` says why")

    def _find_alarms(self, text: Text, synset_id: int, occurrences: Occurrences) -> Iterator[Alarm]:
        model = self.chooser.default_model(synset_id)
        if model.threshold is None or not np.isfinite(model.threshold):
            return
        for first in range(0, len(occurrences.starts), BATCH):
            starts, ends, members, forms = (column[first : first + BATCH] for column in occurrences)
            scores = model.scores(text.contexts(starts, ends), self.chooser.space, forms)
            log_odds = odds_against(scores, model.prior[forms])[np.arange(len(starts)), members]
            for row, better in zip(*np.nonzero(log_odds >= model.threshold), strict=True):
                span = int(starts[row]), int(ends[row])
                yield Alarm(float(log_odds[row, better]), synset_id, *span, members[row], better, forms[row])

    def _suggest(self, text: Text, alarm: Alarm) -> str | None:
        """Return the better member in the written word's form, if it may be suggested.

        Where a member has two spellings of one form, they are its past tense and its participle.
        """
        synset = self.chooser.synset(alarm.synset_id)
        in_form = [spelling for spelling in synset["spellings"] if spelling["form"] == alarm.form]
        written_spellings = [spelling for spelling in in_form if spelling["member"] == alarm.written_member]
        better_spellings = [spelling for spelling in in_form if spelling["member"] == alarm.better_member]
        written = " ".join(text.words[alarm.start : alarm.end])
        if len(written_spellings) > 1:
            is_participle = written == written_spellings[-1]["word"]
        else:
            words_before = text.words[max(alarm.start - AUXILIARY_REACH, 0) : alarm.start]
            is_participle = not AUXILIARIES.isdisjoint(words_before)
        better = better_spellings[-1] if is_participle else better_spellings[0]
        base_forms = synset["words"][alarm.written_member], synset["words"][alarm.better_member]
        if better["count"] and self._may_suggest(*base_forms) and self._may_suggest(written, better["word"]):
            return better["word"]
        return None

    def _is_safe(self, word: str, suggestion: str) -> bool:
        """A suggestion is no slur and no opposite, and does not just shorten or lengthen, as `Gore` for `Al Gore`."""
        if f" {word} " in f" {suggestion} " or f" {suggestion} " in f" {word} ":
            return False
        language = self.tables.language
        is_negation = word in negated_roots(suggestion, language) or suggestion in negated_roots(word, language)
        if is_negation or is_slur(suggestion):
            return False
        return not self._are_opposed_by_patterns(word, suggestion)

    def _are_opposed_by_patterns(self, word: str, other: str) -> bool:
        ids = self.tables.ids
        if "patterns" not in self.tables.records or word not in ids or other not in ids:
            return False
        pair = np.array([ids[word]]), np.array([ids[other]])
        rows = [self.tables.rows(layouts.PATTERNS, ids[word]), self.tables.rows(layouts.PATTERNS, ids[other])]
        patterns = choose_patterns(self.tables.language, self.tables.settings.patterns)
        [opposite_counts] = count_in_either_order(rows, *pair, [patterns.opposite])
        word_counts = self.tables.word_counts
        return bool(are_opposed(opposite_counts, word_counts[pair[0]], word_counts[pair[1]])[0])

    def _write_finding(self, text: Text, alarm: Alarm, suggestion: str) -> Finding:
        start = text.tokens[alarm.start].start
        end = text.tokens[alarm.end - 1].end
        word = text.content[start:end]
        if text.has_curly_apostrophes:
            suggestion = suggestion.replace("'", "’")
        suggestion = in_case_of(word, suggestion, _opens_sentence(text, alarm.start))
        replacement = suggestion
        article = self._mend_article(text, alarm.start, word, suggestion)
        if article:
            written_article = text.tokens[alarm.start - 1]
            replacement = article + text.content[written_article.end : start] + suggestion
            start = written_article.start
        line = bisect_right(text.line_starts, start)
        return Finding(
            start=start,
            end=end,
            line=line,
            column=start - text.line_starts[line - 1] + 1,
            original=text.content[start:end],
            replacement=replacement,
            word=word,
            suggestion=suggestion,
            odds=float(np.exp(alarm.log_odds)),
            reasons=self._explain(text, alarm),
        )

    def _mend_article(self, text: Text, token: int, word: str, suggestion: str) -> str | None:
        """Return the article that the suggestion takes, if the other one stands before that token."""
        if not self.chooser.space.articles or token == 0:
            return None
        right, wrong = ("an", "a") if takes_an(suggestion) else ("a", "an")
        before = text.tokens[token - 1]
        if before.word.lower() != wrong:
            return None
        written = text.content[before.start : before.end]
        if written.isupper() and word.isupper():
            return right.upper()
        return in_case_of(written[0], right)

    def _explain(self, text: Text, alarm: Alarm) -> list[Reason]:
        [context] = text.contexts(np.array([alarm.start]), np.array([alarm.end]))
        terms = self.chooser.default_model(alarm.synset_id).explain(context, self.chooser.space, self.tables.words)
        return find_reasons(terms, alarm.better_member, alarm.written_member)
