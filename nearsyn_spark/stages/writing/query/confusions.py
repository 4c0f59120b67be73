"""Members of a trained set that stand where another member belongs.

The set's classifier must pass its threshold, and the counts must bear it out: beside some nearby content word, the
other member must be surely more frequent than the written one.
"""

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from nearsyn_spark.language.grammar import FUNCTION_WORDS, follows_auxiliary
from nearsyn_spark.language.languages import ENGLISH, choose_patterns, negated_roots
from nearsyn_spark.language.slurs import is_slur
from nearsyn_spark.language.stop_words import count_function_words
from nearsyn_spark.language.tokeniser import END
from nearsyn_spark.stages.choice.query.chooser import BATCH, Chooser, find_reasons
from nearsyn_spark.stages.choice.query.text import MemberIndex, Occurrences, Text
from nearsyn_spark.stages.choice.scoring import odds_against
from nearsyn_spark.stages.counts.tables import Cooccurrence
from nearsyn_spark.stages.estimation.query.disambiguator import EITHER_ORDER, StoredCounts
from nearsyn_spark.stages.estimation.selection import LEAST_BOUND, bound
from nearsyn_spark.stages.similarity.pair_counts import are_opposed, count_in_either_order
from nearsyn_spark.stages.writing.query.alarms import Alarm, Prose
from nearsyn_spark.stages.writing.query.usage import REPEAT_REACH
from nearsyn_spark.store import layouts

PARTNER_REACH = 2


class Doubt(NamedTuple):
    """A run of tokens where the classifier prefers another member."""

    synset_id: int
    start: int
    end: int
    written_member: int
    better_member: int
    form: int
    log_odds: float
    margin: float


class Support(NamedTuple):
    bound: float
    partner: int
    written_count: int
    suggested_count: int


class Confusions:
    def __init__(self, chooser: Chooser, index: MemberIndex) -> None:
        self.chooser = chooser
        self.tables = chooser.tables
        self.index = index
        self._counts_of = cache(partial(StoredCounts, self.tables))

    def find_alarms(self, prose: Prose, allowance: float) -> Iterator[Alarm]:
        """`allowance` lowers each set's threshold by so many units of log-odds."""
        text = Text(self.chooser, prose.words)
        for synset_id, occurrences in self.index.by_set(text).items():
            for doubt in self._find_doubts(text, synset_id, occurrences, allowance):
                suggestion = self._spell_better_member(prose, doubt)
                if not suggestion or not self._may_replace(prose, doubt, suggestion):
                    continue
                support = max(self._list_support(prose, doubt, suggestion), default=None)
                if support and support.bound >= LEAST_BOUND:
                    yield self._raise_alarm(text, doubt, suggestion, support)

    def _find_doubts(self, text: Text, synset_id: int, occurrences: Occurrences, allowance: float) -> Iterator[Doubt]:
        model = self.chooser.default_model(synset_id)
        if model.threshold is None or not np.isfinite(model.threshold):
            return
        for first in range(0, len(occurrences.starts), BATCH):
            starts, ends, members, forms = (column[first : first + BATCH] for column in occurrences)
            scores = model.scores(text.contexts(starts, ends), self.chooser.space, forms)
            log_odds = odds_against(scores, model.prior[forms])[np.arange(len(starts)), members]
            margins = log_odds - model.threshold + allowance
            for row, better in zip(*np.nonzero(margins >= 0), strict=True):
                span = int(starts[row]), int(ends[row])
                strength = float(log_odds[row, better]), float(margins[row, better])
                yield Doubt(synset_id, *span, members[row], better, forms[row], *strength)

    def _spell_better_member(self, prose: Prose, doubt: Doubt) -> str | None:
        """Return the better member in the written word's form, if the corpus has that.

        Where a member has two spellings of one form, they are its past tense and its participle.
        """
        synset = self.chooser.synset(doubt.synset_id)
        in_form = [spelling for spelling in synset["spellings"] if spelling["form"] == doubt.form]
        written_spellings = [spelling for spelling in in_form if spelling["member"] == doubt.written_member]
        better_spellings = [spelling for spelling in in_form if spelling["member"] == doubt.better_member]
        if len(written_spellings) > 1:
            is_participle = " ".join(prose.words[doubt.start : doubt.end]) == written_spellings[-1]["word"]
        else:
            is_participle = follows_auxiliary(prose.words, doubt.start)
        better = better_spellings[-1] if is_participle else better_spellings[0]
        return better["word"] if better["count"] else None

    def _may_replace(self, prose: Prose, doubt: Doubt, suggestion: str) -> bool:
        nearby = prose.words[max(doubt.start - REPEAT_REACH, 0) : doubt.end + REPEAT_REACH]
        if f" {suggestion} " in f" {' '.join(nearby)} " or self._is_name(prose, doubt, suggestion):
            return False
        members = self.chooser.synset(doubt.synset_id)["words"]
        written = " ".join(prose.words[doubt.start : doubt.end])
        base_forms = members[doubt.written_member], members[doubt.better_member]
        return self._is_safe(*base_forms) and self._is_safe(written, suggestion)

    def _is_name(self, prose: Prose, doubt: Doubt, suggestion: str) -> bool:
        """German has capitals on all its nouns, so a capital marks a name only beside another, or where a function
        word would take its place."""
        if not prose.quote(doubt.start, doubt.end)[0].isupper():
            return False
        if prose.is_capitalised(doubt.start - 1) or (prose.is_capitalised(doubt.end) and self._is_english):
            return True
        written = prose.words[doubt.start]
        return self._is_function_word(suggestion) and not self._is_function_word(written)

    @property
    def _is_english(self) -> bool:
        return self.tables.language == ENGLISH

    def _is_function_word(self, word: str) -> bool:
        if self._is_english:
            return word in FUNCTION_WORDS
        return self.tables.ids.get(word, np.inf) < count_function_words(len(self.tables.words))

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

    def _list_support(self, prose: Prose, doubt: Doubt, suggestion: str) -> Iterator[Support]:
        """Compare the two members' counts beside each nearby content word of the sentence."""
        written = " ".join(prose.words[doubt.start : doubt.end])
        absent_count = self.tables.facts(Cooccurrence).least_count - 1
        for edge, step in (doubt.start, -1), (doubt.end - 1, 1):
            for distance in range(step, step * (PARTNER_REACH + 1), step):
                partner = prose.words[edge + distance]
                if partner == END:
                    break
                if not partner[0].isalpha() or self._is_function_word(partner):
                    continue
                written_count = self._count_beside(written, partner, distance)
                suggested_count = self._count_beside(suggestion, partner, distance)
                if suggested_count > max(written_count, absent_count):
                    strength = bound(suggested_count, written_count or absent_count)
                    yield Support(strength, edge + distance, written_count, suggested_count)

    def _count_beside(self, member: str, partner: str, distance: int) -> int:
        """Count the partner so far after a member, or before it. A phrase is counted by its word on that side."""
        ids = self.tables.ids
        if member not in ids:
            member = member.split(" ")[-1 if distance > 0 else 0]
        pair = [member, partner] if distance > 0 else [partner, member]
        relations = self.tables.facts(Cooccurrence).relations
        relation = str(abs(distance)) if str(abs(distance)) in relations else EITHER_ORDER
        return self._counts_of(relation).count_pair(*(ids.get(word, -1) for word in pair))

    def _raise_alarm(self, text: Text, doubt: Doubt, suggestion: str, support: Support) -> Alarm:
        [context] = text.contexts(np.array([doubt.start]), np.array([doubt.end]))
        terms = self.chooser.default_model(doubt.synset_id).explain(context, self.chooser.space, self.tables.words)
        return Alarm(
            margin=doubt.margin,
            start=doubt.start,
            end=doubt.end,
            suggestion=suggestion,
            partner=support.partner,
            written_count=support.written_count,
            suggested_count=support.suggested_count,
            least_count=self.tables.facts(Cooccurrence).least_count,
            odds=float(np.exp(doubt.log_odds)),
            reasons=find_reasons(terms, doubt.better_member, doubt.written_member),
        )
