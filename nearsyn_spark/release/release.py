"""A release, as Python programs use it.

A stage's code is imported when it is first asked a question, so that a look-up from the shell starts quickly.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from nearsyn_spark.forks import cached_property, delays_forks, methods_delay_forks
from nearsyn_spark.release.neighbours import Neighbour, find_neighbours
from nearsyn_spark.settings.methods import DEFAULT_METHOD, DEFAULT_MODEL, DEFAULT_SENSITIVITY
from nearsyn_spark.stages.association.query import Collocate, Collocations
from nearsyn_spark.stages.association.relations import Pair, Span, pair_up
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.results import Results, ResultsByKey
from nearsyn_spark.stages.similarity.query import Comparison, Evidence
from nearsyn_spark.stages.subcorpora.query.view import SubcorpusTables

if TYPE_CHECKING:
    from nearsyn_spark.release.expansion import Expander, Group
    from nearsyn_spark.release.second_opinion import ModelName
    from nearsyn_spark.release.second_opinion.choices import AdvisedChooser
    from nearsyn_spark.release.why import Explainer, Verdict
    from nearsyn_spark.stages.choice.query.chooser import Candidate, Chooser
    from nearsyn_spark.stages.choice.query.text import MemberIndex
    from nearsyn_spark.stages.clustering.query import Cluster, Clustering
    from nearsyn_spark.stages.concordance.query.concordance import Concordance, Line, Order
    from nearsyn_spark.stages.concordance.query.sketch import Sketch
    from nearsyn_spark.stages.estimation.query.disambiguator import Decision, Disambiguator
    from nearsyn_spark.stages.estimation.query.estimator import Estimator
    from nearsyn_spark.stages.senses.query import Sense
    from nearsyn_spark.stages.subcorpora.query.history import Frequency, Usage
    from nearsyn_spark.stages.subcorpora.query.shifts import Shift
    from nearsyn_spark.stages.writing.query.checker import Checker, Finding
    from nearsyn_spark.stages.writing.query.suggester import Suggester, Suggestion


@methods_delay_forks
class Release:
    """Reads only what each question needs. Later refreshes do not change what it sees."""

    def __init__(self, tables: ReleaseTables) -> None:
        self.tables = tables
        self.number = tables.number
        self.settings = tables.settings
        self.collocations = Collocations(tables)
        self.evidence = Evidence(tables, self.collocations)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the same release, without what this one has read of it."""
        tables = self.tables
        if isinstance(tables, SubcorpusTables):
            return Release.subcorpus, (Release(tables.whole), tables.name)
        return Release, (ReleaseTables(tables.files, tables.store, tables.records, tables.settings, tables.number),)

    @property
    def language(self) -> str:
        """The ISO 639 code of the corpus's language, as it was set or detected."""
        return self.tables.language

    @property
    def folders(self) -> dict[str, str]:
        """Each table's folder, for any parquet reader."""
        return {name: table.folder(self.tables.store) for name, table in self.tables.records.items()}

    def table(self, name: str) -> pa.Table:
        """Read a whole table."""
        return self.tables.read(name)

    def neighbours(self, word: str, top: int | None = None, why: int = 0, pos: str | None = None) -> Results[Neighbour]:
        """The nearest words, each with the `why` attributes that it shares most strongly with `word`.

        A phrase that the vocabulary lacks has neighbours too, without attributes, if it was found as a search term.
        """
        return find_neighbours(self.evidence, word, top, why, pos)

    def collocates(
        self,
        word: str,
        measure: str = "llr",
        top: int = 20,
        relation: str | None = None,
        min_count: int = 1,
        span: Span | None = None,
        pos: str | None = None,
        context_pos: str | None = None,
    ) -> Results[Collocate]:
        """The contexts most strongly tied to a word by an association measure, the strongest first."""
        id = self.tables.id_of(word, pos)
        return self.collocations.collocates(id, measure, top, relation, min_count, span, context_pos)

    def sketch(
        self,
        word: str,
        top: int = 8,
        min_count: int = 2,
        span: Span | None = None,
        pos: str | None = None,
        examples: bool = True,
    ) -> Sketch:
        """A word's collocates by grammatical relation; or, with a span or without a parse, by position."""
        from nearsyn_spark.stages.concordance.query.sketch import draw_sketch

        return draw_sketch(self.collocations, self.tables.id_of(word, pos), top, min_count, span, examples)

    def concordance(
        self,
        term: str,
        top: int | None = 20,
        collocate: str | None = None,
        relation: str | None = None,
        span: Span | None = None,
        order: Order = "first",
        seed: int = 1,
        pos: str | None = None,
    ) -> Results[Line]:
        """The lines that have a word or a phrase, perhaps with a collocate: the `first`, a `sample` or the `best`.

        With `top=None` it gives all. `total` has only the lines that were read: `count` reads them all.
        """
        wanted = pair_up(self.tables.hold_to(term, pos), collocate, relation, span)
        return self.concordancer.find_lines(wanted, top, order, seed)

    def count(
        self,
        term: str,
        collocate: str | None = None,
        relation: str | None = None,
        span: Span | None = None,
        pos: str | None = None,
    ) -> int:
        """The sum of the counts of all the lines of that concordance."""
        return self.concordancer.count(pair_up(self.tables.hold_to(term, pos), collocate, relation, span))

    def examples(self, terms: Iterable[str | Sequence[str]]) -> list[Line | None]:
        """A good short sentence for each term, or each (term, collocate) or (term, collocate, relation).

        What is sensitive is masked. It is None where there is no sentence, or the release has no text.
        """
        wanted = [term if isinstance(term, str) else Pair(*term) for term in terms]
        if not self.tables.has_text:
            return [None] * len(wanted)
        return self.concordancer.find_examples(wanted)

    def compare(self, word: str, other: str, top: int = 10, min_count: int = 2, pos: str | None = None) -> Comparison:
        """The contexts that two words share, those that one of them prefers, and those that each has alone."""
        return self.evidence.compare(self.tables.id_of(word, pos), self.tables.id_of(other, pos), top, min_count)

    def similarity(self, word: str, other: str) -> float | None:
        """Any two words' similarity by the plain measure; None if that is a user's own."""
        return self.evidence.similarity(self.tables.id_of(word), self.tables.id_of(other))

    def relatedness(self, word: str, other: str) -> float | None:
        """`similarity`, raised if the two often share a passage and lowered if seldom. It needs running text."""
        return self.evidence.relatedness(self.tables.id_of(word), self.tables.id_of(other))

    def senses(self, word: str, top: int | None = None, contexts: int = 10) -> Results[Sense]:
        """A word's senses, the greatest first, each with its `top` words and so many of its telling contexts."""
        from nearsyn_spark.stages.senses.query import find_senses

        return find_senses(self.tables, self.collocations, self.tables.id_of(word), top, contexts)

    def subcorpus(self, name: str | int) -> Release:
        """One category, or the period that holds a year. It answers `collocates`, `neighbours` and `shifts`."""
        return Release(SubcorpusTables(self.tables, name))

    def frequency(self, *words: str, pos: str | None = None) -> Results[Frequency]:
        """How often each word occurs in each category or period."""
        from nearsyn_spark.stages.subcorpora.query.history import list_frequencies

        return list_frequencies(self.tables, dict.fromkeys(self.tables.id_of(word, pos) for word in words))

    def history(self, word: str, top: int | None = None, pos: str | None = None) -> Results[Usage]:
        """A word's frequency and its `top` neighbours in each period or category."""
        from nearsyn_spark.stages.subcorpora.query.history import trace_usage

        return trace_usage(self.tables, self.tables.id_of(word, pos), top)

    def shifts(self, other: Release, top: int | None = 20, min_count: int = 50) -> Results[Shift]:
        """The words whose neighbours differ most between this release or subcorpus and another."""
        from nearsyn_spark.stages.subcorpora.query.shifts import find_shifts

        return find_shifts(self.tables, other.tables, top, min_count)

    def expand(self, query: str) -> Results[Group]:
        """A search query's words, weighed and with their synonyms, and then the words of its topic."""
        return self.expander.expand(query)

    def why(self, a: str, b: str) -> Verdict:
        """Whether the search export leads from `a` to `b`, and back; the rule that decided, and the evidence."""
        return self._explainer.explain(a, b)

    def choose(
        self,
        sentence: str,
        among: Iterable[str] | str,
        method: str = DEFAULT_METHOD,
        second_opinion: ModelName | None = None,
    ) -> Results[Candidate]:
        """The candidates for the `___` in a sentence, the best first, each with the features for and against it.

        `second_opinion` names a masked language model, by its folder or its name on the hub, to ask when unsure.
        """
        return self._advised_chooser(second_opinion, method).choose(sentence, among, method)

    def choose_many(
        self,
        gaps: Iterable[tuple[str, Iterable[str] | str]],
        method: str = DEFAULT_METHOD,
        second_opinion: ModelName | None = None,
    ) -> list[str | None]:
        """The best candidate for each (sentence, candidates). Much quicker than `choose` for each.

        It is None where the sentence has not exactly one gap, or where the release knows none of the candidates.
        """
        pairs = list(gaps)
        sentences = [sentence for sentence, _ in pairs]
        chooser = self._advised_chooser(second_opinion, method)
        chosen, _ = chooser.choose_many(sentences, [among for _, among in pairs], method)
        return chosen

    def suggest(
        self, text: str, start: int, end: int, top: int = 10, second_opinion: ModelName | None = None
    ) -> Results[Suggestion]:
        """Substitutes for the word `text[start:end]`, in its form and letter case, the best first."""
        return self.advised_suggester(second_opinion).suggest([(text, start, end)], top)[0]

    def suggest_many(
        self, targets: Iterable[tuple[str, int, int]], top: int = 10, second_opinion: ModelName | None = None
    ) -> list[Results[Suggestion]]:
        """The substitutes for each (text, start, end). Quicker than `suggest` for each."""
        return self.advised_suggester(second_opinion).suggest(targets, top)

    def check(
        self,
        text: str,
        induced: bool = False,
        sensitivity: str = DEFAULT_SENSITIVITY,
        ignore: Iterable[str] | str = (),
        examples: bool = False,
        second_opinion: ModelName | None = None,
    ) -> Results[Finding]:
        """The words of a text that go badly with their neighbours, each with a near-synonym that goes well.

        `sensitivity` is "low", "normal" or "high". The words and phrases of `ignore` are left. With `examples`, the
        corpus is searched for a sentence for each finding.
        """
        from nearsyn_spark.release.second_opinion.alarms import make_reviewer

        reviewer = make_reviewer(second_opinion, self.language)
        return self._checker.check(text, induced, sensitivity, ignore, examples, reviewer)

    def clusters(self, item: str | None = None, cut: int | None = None) -> Results[Cluster]:
        """The clusters that a word or document is in, the likeliest first; or all of them. With `cut`, of a new cut
        of the tree into that many."""
        return self.clustering.clusters(item, cut)

    def terms(self, measure: str | None = None, min_count: int = 1) -> pa.Table:
        """The words that have a letter, with their measures of topicality; the likeliest terms first."""
        from nearsyn_spark.stages.terms.query import rank_terms

        return rank_terms(self.tables, measure, min_count)

    def keywords(self, category: str | None = None, document: str | None = None) -> pa.Table:
        """The words most strongly tied to a category or a document; by default, to each category."""
        from nearsyn_spark.stages.terms.query import find_keywords

        return find_keywords(self.tables, category, document)

    def estimate(self, pairs: Iterable[tuple[str, str]], model: str = DEFAULT_MODEL) -> pa.Table:
        """For each (word, context): its `count`, its `probability` given the word, and its `expected` count.
        They are null if either is not in the vocabulary."""
        listed = list(pairs)
        words = [word for word, _ in listed]
        contexts = [context for _, context in listed]
        return self.estimator.estimate(words, contexts, model)

    def disambiguate(
        self,
        alternatives: Mapping[Any, Sequence[str]],
        links: Iterable[Sequence[Any]],
        fallback: bool = True,
        inflect: bool = False,
    ) -> ResultsByKey[Decision]:
        """A decision for each place that has several alternatives. A link is (place, place) or (place, place,
        relation). A place that is not in `alternatives` is a word that stands for itself."""
        return self._disambiguator.disambiguate(alternatives, links, fallback, inflect)

    @property
    def concordancer(self) -> Concordance:
        return self.collocations.concordance

    @cached_property
    def chooser(self) -> Chooser:
        from nearsyn_spark.stages.choice.query.chooser import Chooser

        return Chooser(self.tables)

    def _advised_chooser(self, second_opinion: ModelName | None, method: str) -> Chooser | AdvisedChooser:
        from nearsyn_spark.release.second_opinion.choices import advise_chooser

        return advise_chooser(self.chooser, second_opinion, method)

    @cached_property
    def members(self) -> MemberIndex:
        from nearsyn_spark.stages.choice.query.text import MemberIndex

        return MemberIndex(self.chooser)

    @cached_property
    def _checker(self) -> Checker:
        from nearsyn_spark.stages.writing.query.checker import Checker

        return Checker(self.suggester.usage, self.chooser, self.members, lambda: self.concordancer)

    @cached_property
    def suggester(self) -> Suggester:
        from nearsyn_spark.stages.writing.query.suggester import Suggester

        return Suggester(self.tables)

    def advised_suggester(self, second_opinion: ModelName | None) -> Suggester:
        from nearsyn_spark.release.second_opinion.suggestions import advise_suggester

        return advise_suggester(self.suggester, second_opinion)

    @cached_property
    def clustering(self) -> Clustering:
        from nearsyn_spark.stages.clustering.query import Clustering

        return Clustering(self.tables)

    @cached_property
    def estimator(self) -> Estimator:
        from nearsyn_spark.stages.estimation.query.estimator import Estimator

        return Estimator(self.tables)

    @cached_property
    def _disambiguator(self) -> Disambiguator:
        from nearsyn_spark.stages.estimation.query.disambiguator import Disambiguator

        return Disambiguator(self.tables)

    @cached_property
    def expander(self) -> Expander:
        from nearsyn_spark.release.expansion import Expander

        return Expander(self.tables)

    @cached_property
    def _explainer(self) -> Explainer:
        from nearsyn_spark.release.why import Explainer

        return Explainer(self.tables)


@delays_forks
def open(store: str | PathLike[str], release: int | None = None) -> Release:
    """The current release of a store, or the kept one of that number."""
    return Release(ReleaseTables.open(store, None if release is None else int(release)))
