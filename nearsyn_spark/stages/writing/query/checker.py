"""Finding the words of a text that go badly with their neighbours, where a near-synonym is well attested."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import regex

from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.settings.methods import SENSITIVITIES
from nearsyn_spark.stages.association.relations import Pair
from nearsyn_spark.stages.choice.query.chooser import Chooser, Reason, list_candidates
from nearsyn_spark.stages.choice.query.text import MemberIndex
from nearsyn_spark.stages.choice.tables import Synsets
from nearsyn_spark.stages.results import Record, Results
from nearsyn_spark.stages.writing.query.alarms import Alarm, Prose, Reviewer
from nearsyn_spark.stages.writing.query.confusions import Confusions
from nearsyn_spark.stages.writing.query.miscollocations import Miscollocations
from nearsyn_spark.stages.writing.query.small_words import SmallWords
from nearsyn_spark.stages.writing.query.usage import Usage
from nearsyn_spark.stages.writing.query.wording import Slot

if TYPE_CHECKING:
    from nearsyn_spark.stages.concordance.query.concordance import Concordance

# A short list names the confusions that its author cares about. A longer one is a dictionary, whose classifiers would
# between them object to much good prose.
MOST_CONFUSION_SETS = 500
EXAMPLE_CANDIDATES = 5  # An example is the best of so many sentences.
LINE_END = regex.compile(r"\r\n?|\n")
Test = Confusions | Miscollocations | SmallWords


class Finding(Record, frozen=True):
    """Replace `text[start:end]`, which is `original`, with `replacement`. Both hold the article if it changes.

    `count` and `suggestion_count` say how often the corpus has `word` and `suggestion` with the word `partner`.
    """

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
    partner: str
    count: int
    suggestion_count: int
    explanation: str
    example: str | None


class Checker:
    def __init__(
        self, usage: Usage, chooser: Chooser, index: MemberIndex, open_concordance: Callable[[], "Concordance"]
    ) -> None:
        self._open_concordance = open_concordance
        self.usage = usage
        self.tables = usage.tables
        self._miscollocations = Miscollocations(usage)
        self._small_words = SmallWords(usage)
        self._confusions = Confusions(chooser, index)

    def check(
        self,
        content: str,
        induced: bool,
        sensitivity: str,
        ignore: Iterable[str] | str,
        examples: bool,
        reviewer: Reviewer | None = None,
    ) -> Results[Finding]:
        """Return the findings in the order of the text."""
        if sensitivity not in SENSITIVITIES:
            raise UsageError(f"the sensitivity cannot be {sensitivity!r}{nearest_hint(sensitivity, SENSITIVITIES)}")
        tests = self._choose_tests(induced)
        prose = Prose(content, self.usage)
        alarms = [alarm for test in tests for alarm in _raise_alarms(test, prose, SENSITIVITIES[sensitivity], reviewer)]
        kept = _settle_overlaps(alarms, self._mark_ignored(prose, list_candidates(ignore)))
        sentences = self._find_examples(prose, kept) if examples else [None] * len(kept)
        return Results(Finding, self._write_findings(prose, kept, sentences))

    def _choose_tests(self, allow_induced: bool) -> list[Test]:
        """Where the tests disagree, the earlier wins."""
        records = self.tables.records
        if "collocations" not in records or not records["collocations"].rows:
            self._require_sets(allow_induced)
            return [self._confusions]
        has_few_sets = "classifiers" in records and 0 < records["synsets"].rows <= MOST_CONFUSION_SETS
        if has_few_sets and (allow_induced or not self.tables.facts(Synsets).induced):
            return [self._confusions, self._miscollocations, self._small_words]
        return [self._miscollocations, self._small_words]

    def _require_sets(self, allow_induced: bool) -> None:
        if self.tables.facts(Synsets).induced and not allow_induced:
            raise UsageError(
                "this release's sets were induced from its thesaurus, so their words need not mean the same: "
                "refresh it with --synsets, or ask for them with --induced"
            )
        if not self.tables.record("classifiers").rows:
            raise UsageError("this release has no trained set: its table `synsets` says why")

    def _mark_ignored(self, prose: Prose, terms: Sequence[str]) -> Array:
        """Tell for each token whether it is part of a listed phrase, or is a listed word in any of its forms."""
        ignored = {spelling for term in terms for spelling in self._list_forms(self.tables.tokeniser.word(term))}
        is_ignored = np.zeros(len(prose.words), bool)
        for length in {term.count(" ") + 1 for term in ignored}:
            for start in range(len(prose.words)):
                if " ".join(prose.words[start : start + length]) in ignored:
                    is_ignored[start : start + length] = True
        return is_ignored

    def _list_forms(self, word: str) -> list[str]:
        if "word_forms" not in self.tables.records or word not in self.usage.forms.ids:
            return [word]
        forms = self.usage.forms
        return [word, *(forms.words[id] for id in forms.spellings[forms.ids[word]] if id >= 0)]

    def _find_examples(self, prose: Prose, alarms: Sequence[Alarm]) -> list[str | None]:
        if not alarms or not self.tables.has_text:
            return [None] * len(alarms)
        pairs = []
        for alarm in alarms:
            distance = alarm.partner - alarm.start if alarm.partner < alarm.start else alarm.partner - alarm.end + 1
            pairs.append(Pair(alarm.suggestion, prose.words[alarm.partner], span=(distance, distance)))
        return [
            line.text if line else None for line in self._open_concordance().find_examples(pairs, EXAMPLE_CANDIDATES)
        ]

    def _write_findings(
        self, prose: Prose, alarms: Sequence[Alarm], examples: Sequence[str | None]
    ) -> Iterator[Finding]:
        line_starts = [0, *(line_end.end() for line_end in LINE_END.finditer(prose.content))]
        for alarm, example in zip(alarms, examples, strict=True):
            end = prose.tokens[alarm.end - 1].end
            slot = Slot(prose.content, prose.tokens[alarm.start].start, end, self.tables.language)
            edit = slot.fill(alarm.suggestion)
            line = bisect_right(line_starts, edit.start)
            yield Finding(
                start=edit.start,
                end=end,
                line=line,
                column=edit.start - line_starts[line - 1] + 1,
                original=prose.content[edit.start : end],
                replacement=edit.replacement,
                word=prose.quote(alarm.start, alarm.end),
                suggestion=edit.word,
                odds=alarm.odds,
                reasons=alarm.reasons,
                partner=prose.quote(alarm.partner, alarm.partner + 1),
                count=alarm.written_count,
                suggestion_count=alarm.suggested_count,
                explanation=_explain(prose, alarm),
                example=example,
            )


def _raise_alarms(test: Test, prose: Prose, allowance: float, reviewer: Reviewer | None) -> list[Alarm]:
    """Return one test's alarms, the surest first."""
    if reviewer:
        return sorted(reviewer.review(prose, list(test.find_alarms(prose, allowance + reviewer.allowance))), key=_rank)
    return sorted(test.find_alarms(prose, allowance), key=_rank)


def _rank(alarm: Alarm) -> float:
    return -alarm.margin


def _settle_overlaps(alarms: Iterable[Alarm], is_ignored: Array) -> list[Alarm]:
    """Keep each alarm that changes no word that an earlier one changes or rests on, and rests on no changed word."""
    must_stay = is_ignored.copy()
    is_changed = np.zeros_like(is_ignored)
    kept = []
    for alarm in alarms:
        span = slice(alarm.start, alarm.end)
        if not (must_stay[span].any() or is_changed[span].any() or is_changed[alarm.partner]):
            is_changed[span] = True
            must_stay[alarm.partner] = True
            kept.append(alarm)
    return sorted(kept, key=lambda alarm: alarm.start)


def _explain(prose: Prose, alarm: Alarm) -> str:
    """Write a sentence such as: the corpus has "heavy rain" 91 times, and "strong rain" twice."""
    partner = prose.words[alarm.partner]
    joint = " " if alarm.partner in (alarm.start - 1, alarm.end) else " … "

    def combine(word: str) -> str:
        return joint.join([word, partner] if alarm.start < alarm.partner else [partner, word])

    written = " ".join(prose.words[alarm.start : alarm.end])
    written_times = _say_times(alarm.written_count)
    if not alarm.written_count and alarm.least_count > 1:
        written_times = f"fewer than {alarm.least_count:,} times"
    suggested_times = _say_times(alarm.suggested_count)
    return f'the corpus has "{combine(alarm.suggestion)}" {suggested_times}, and "{combine(written)}" {written_times}'


def _say_times(count: int) -> str:
    return {0: "never", 1: "once", 2: "twice"}.get(count, f"{count:,} times")
