"""How much of a user's list of synonyms the search export has, and how far it agrees with that list."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import msgspec

from nearsyn_spark.language.stemming import stem
from nearsyn_spark.release.export.analyser import without_hyphens
from nearsyn_spark.release.export.examples import find_frequent
from nearsyn_spark.release.export.pairs import PairSelection
from nearsyn_spark.release.export.rulings import spell_as_typed
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store import curation

LEAST_COUNT = 10  # A rarer term gives a judge too little to go on.
EXAMPLES_LISTED = 10

Stems = tuple[str, ...]  # a term as an engine indexes it


class ExportReport(msgspec.Struct):
    sets: int  # of the list, with two terms that the corpus uses and that an engine tells apart
    found: int  # of those, the sets in which a rule turns one term into another
    pairs: int  # of the export
    judged: int  # of those, the pairs whose terms are both in the list
    agreed: int  # of those, the pairs that the list has in one set
    missed: list[str]  # the first sets that were not found
    disputed: list[str]  # the first judged pairs that the list does not have


class _Scorer:
    def __init__(self, tables: ReleaseTables) -> None:
        self.tables = tables
        self._stems_of_word: dict[str, str] = {}
        self.rules: dict[Stems, set[Stems]] = defaultdict(set)
        self.pairs: dict[frozenset[Stems], str] = {}  # each with its text
        selection = PairSelection(tables, curation.saved(tables.files, tables.store))
        for word, synonyms in selection.expansions.items():
            for synonym in synonyms:
                source = self.stems(word)
                target = self.stems(synonym)
                if source != target:
                    self.rules[source].add(target)
                    self.pairs.setdefault(frozenset((source, target)), f"{word}, {synonym}")

    def stems(self, term: str) -> Stems:
        words = without_hyphens(term.lower()).split()
        for word in words:
            if word not in self._stems_of_word:
                self._stems_of_word[word] = stem(word, self.tables.language)
        return tuple(self._stems_of_word[word] for word in words)

    def rewrite(self, term: Stems) -> Iterator[Stems]:
        """Yield what one rule makes of a term or of a part of it: `renal => kidney` gives `kidney failure` too."""
        for start, end in combinations(range(len(term) + 1), 2):
            for target in self.rules.get(term[start:end], ()):
                yield term[:start] + target + term[end:]

    def is_found(self, terms: set[Stems]) -> bool:
        return any(not terms.isdisjoint(self.rewrite(term)) for term in terms)


def score_export(
    tables: ReleaseTables, typed_sets: Sequence[Sequence[str]], refused: Sequence[Sequence[str]]
) -> ExportReport:
    """Terms are compared by their stems, with hyphens as spaces. `refused` are the pairs that the user marked `no`."""
    scorer = _Scorer(tables)
    sets = [[spell_as_typed(tables, term) for term in terms] for terms in typed_sets]
    frequent = find_frequent(tables, {term for terms in sets for term in terms}, LEAST_COUNT)

    usable: dict[frozenset[Stems], str] = {}
    sets_of_term: dict[Stems, set[int]] = defaultdict(set)
    for number, terms in enumerate(sets):
        used = {scorer.stems(term): term for term in terms if term in frequent}
        if len(used) > 1:
            usable.setdefault(frozenset(used), ", ".join(used.values()))
        for term in terms:
            sets_of_term[scorer.stems(term)].add(number)
    missed = [text for terms, text in usable.items() if not scorer.is_found(set(terms))]

    wrong = {frozenset(scorer.stems(spell_as_typed(tables, term)) for term in pair) for pair in refused}
    judged = [pair for pair in scorer.pairs if pair in wrong or all(term in sets_of_term for term in pair)]
    disputed = [
        pair for pair in judged if pair in wrong or not set.intersection(*(sets_of_term[term] for term in pair))
    ]
    return ExportReport(
        sets=len(usable),
        found=len(usable) - len(missed),
        pairs=len(scorer.pairs),
        judged=len(judged),
        agreed=len(judged) - len(disputed),
        missed=missed[:EXAMPLES_LISTED],
        disputed=[scorer.pairs[pair] for pair in disputed[:EXAMPLES_LISTED]],
    )
