"""What the curators' lists and answers say about a pair of a release's terms, in any of their forms."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from nearsyn_spark.release.export.analyser import without_hyphens
from nearsyn_spark.release.export.inflections import Inflections
from nearsyn_spark.release.export.judged import JudgedPair
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store.curation import Curation, Entries

BLOCK_LIST = "block list"
ALLOW_LIST = "allow list"
ANSWER = "answer"


class Ruling(NamedTuple):
    origin: str  # BLOCK_LIST, ALLOW_LIST or ANSWER
    entry: Sequence[str]  # the term or the pair, as the curator typed it
    allows: bool
    is_exact: bool = True  # Otherwise the entry names another form, or a part of a term.
    is_wrong_way: bool = False  # The curator wanted the pair only the other way.


def spell_as_typed(tables: ReleaseTables, term: str) -> str:
    """Change only the letter case and the spaces, since the search engine has its own tokeniser."""
    if tables.tokeniser.lowercase:
        term = term.replace("İ", "i")  # As Lucene does. Python would keep the dot as a separate mark.
    return tables.tokeniser.spell(" ".join(term.split()))


def _spellings(tables: ReleaseTables, term: str) -> set[str]:
    return {spell_as_typed(tables, term), tables.spell(term)}


class _RulingIndex:
    """Rulings on single terms, or on one term leading to another."""

    def __init__(self, inflections: Inflections) -> None:
        self._inflections = inflections
        self._exact: dict[tuple[str, ...], Ruling] = {}
        self._by_lemmas: dict[tuple[str, ...], Ruling] = {}

    def add(self, typed: Sequence[str], ruling: Ruling) -> None:
        for terms in product(*(_spellings(self._inflections.tables, term) for term in typed)):
            self._exact[tuple(map(without_hyphens, terms))] = ruling
            for lemmas in product(*map(self._inflections.lemmas, terms)):
                self._by_lemmas[lemmas] = ruling._replace(is_exact=False)

    def find(self, *terms: str) -> Ruling | None:
        if not self._exact:
            return None
        if ruling := self._exact.get(tuple(map(without_hyphens, terms))):
            return ruling
        keys = [key for key in product(*map(self._inflections.lemmas, terms)) if key in self._by_lemmas]
        return self._by_lemmas[min(keys)] if keys else None


class BlockList:
    """An entry blocks its terms in all their forms. A single word also blocks every term that holds it."""

    def __init__(self, tables: ReleaseTables, entries: Entries, inflections: Inflections | None = None) -> None:
        inflections = inflections or Inflections(tables, (term for entry in entries for term in entry))
        self._terms = _RulingIndex(inflections)
        self._pairs = _RulingIndex(inflections)
        self._lengths: set[int] = set()  # of the blocked terms, in words
        self._term_rulings: dict[str, Ruling | None] = {}
        for entry in entries:
            ruling = Ruling(BLOCK_LIST, entry, allows=False)
            if len(entry) == 1:
                self._terms.add(entry, ruling)
                self._lengths.update(len(without_hyphens(term).split(" ")) for term in _spellings(tables, entry[0]))
            else:
                self._pairs.add(entry, ruling)
                self._pairs.add(entry[::-1], ruling)

    def __contains__(self, term: object) -> bool:
        """Whether the term is blocked whatever it is paired with."""
        return self._find_term(str(term)) is not None

    def blocks(self, word: str, other: str) -> bool:
        return any(self.find(word, other))

    def find(self, word: str, other: str) -> list[Ruling | None]:
        return [self._find_term(word), self._find_term(other), self._pairs.find(word, other)]

    def _find_term(self, term: str) -> Ruling | None:
        if not self._lengths:
            return None
        if term not in self._term_rulings:
            self._term_rulings[term] = self._terms.find(term) or next(self._find_parts(term), None)
        return self._term_rulings[term]

    def _find_parts(self, term: str) -> Iterator[Ruling]:
        words = without_hyphens(term).split(" ")
        for length in sorted(self._lengths):
            for start in range(len(words) - length + 1):
                if ruling := self._terms.find(" ".join(words[start : start + length])):
                    yield ruling._replace(is_exact=False)


class Rulings:
    """The lists and the answers together. `wanted` holds each allowed term with a synonym, in all their forms."""

    def __init__(self, tables: ReleaseTables, lists: Curation, judged: Iterable[JudgedPair]) -> None:
        self._tables = tables
        answered = [[answer.word, answer.synonym] for answer in lists.answers]
        terms = (term for entry in [*lists.allow, *lists.block, *answered] for term in entry)
        self._inflections = Inflections(tables, terms, judged)
        self.block_list = BlockList(tables, lists.block, self._inflections)
        self._allowed = _RulingIndex(self._inflections)
        self._refused = _RulingIndex(self._inflections)
        self.wanted: set[tuple[str, str]] = set()

        for answer, pair in zip(lists.answers, answered, strict=True):
            ruling = Ruling(ANSWER, pair, answer.is_yes)
            self._add(pair, ruling)
            if answer.is_yes and answer.one_way:
                ruling = ruling._replace(allows=False, is_wrong_way=True)
            self._add(pair[::-1], ruling)
        for entry in lists.allow:
            if len(entry) == 2:
                self._add(entry, Ruling(ALLOW_LIST, entry, allows=True))

    def _add(self, pair: Sequence[str], ruling: Ruling) -> None:
        if not ruling.allows:
            self._refused.add(pair, ruling)
            return
        word, other = (spell_as_typed(self._tables, term) for term in pair)
        self._allowed.add(pair, ruling)
        if word != other:
            forms = [(word, other), *self._inflections.pair_forms(word, other)]
            self.wanted.update((source, target) for source, target in forms if source != target)

    def find(self, word: str, other: str) -> Ruling | None:
        """Give the ruling on `word` leading to `other`. One on these very forms wins, and next a refusal."""
        rulings = [*self.block_list.find(word, other), self._refused.find(word, other), self._allowed.find(word, other)]
        return min(filter(None, rulings), key=lambda ruling: (not ruling.is_exact, ruling.allows), default=None)
