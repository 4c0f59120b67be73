"""A query as weighted groups of terms: its words and phrases with their synonyms, and then the words of its topic."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

import msgspec

from nearsyn_spark.forks import cached_property
from nearsyn_spark.language.stop_words import is_stop_word
from nearsyn_spark.release.export.analyser import without_hyphens
from nearsyn_spark.release.export.pairs import PairSelection
from nearsyn_spark.release.export.rulings import BlockList
from nearsyn_spark.release.matching import Match, TermMatcher, split_query
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.results import Record, Results
from nearsyn_spark.stages.topics.query import Topics
from nearsyn_spark.store import curation

WEIGHT_DECIMALS = 4
# An engine scores a phrase about as it does all its words together. So a phrase that has synonyms takes this share of
# its words' weight, and a document that holds the phrase scores as it would have without them.
PHRASE_SHARE = 0.5


class Group(Record, frozen=True):
    """A term whose score counts `weight` times. An alternative stands for it, at a share of that."""

    term: str
    weight: float
    alternatives: dict[str, float] = msgspec.field(default_factory=dict)

    @property
    def boosts(self) -> dict[str, float]:
        """The alternatives' weights for an engine that adds up a phrase's words, so that a long form cannot outscore
        the abbreviation that was asked for."""
        length = _count_words(self.term)
        return {
            term: round(weight * min(1, length / _count_words(term)), WEIGHT_DECIMALS)
            for term, weight in self.alternatives.items()
        }


def _count_words(term: str) -> int:
    return without_hyphens(term).count(" ") + 1


class Expander:
    def __init__(self, tables: ReleaseTables) -> None:
        self.tables = tables
        self._topics = Topics(tables) if "topics" in tables.records else None

    @cached_property
    def _lists(self) -> curation.Curation:
        return curation.saved(self.tables.files, self.tables.store)

    @cached_property
    def _block_list(self) -> BlockList:
        return BlockList(self.tables, self._lists.block)

    @cached_property
    def _query_terms(self) -> TermMatcher | None:
        return self._make_matcher(for_queries=True)

    @cached_property
    def _exported_terms(self) -> TermMatcher | None:
        return self._make_matcher(for_queries=False)

    def _make_matcher(self, for_queries: bool) -> TermMatcher | None:
        if self._topics and "synonyms" not in self.tables.records:
            return None
        return TermMatcher(PairSelection(self.tables, self._lists, for_queries))

    def plain(self, query: str) -> list[Group]:
        """The query's own words, as an engine would search for them."""
        words = split_query(query, self.tables.tokeniser)
        counts = Counter(words[place] for place in self._searched_places(words))
        return [Group(word, float(count)) for word, count in counts.items()]

    def filtered(self, query: str) -> list[Group]:
        """What a synonym filter with the search export makes of the query. A term that it matches is one clause."""
        words = split_query(query, self.tables.tokeniser)
        matches = _find_matches(self._exported_terms, words, query)
        matched = {place for match in matches for place in range(match.start, match.end)}
        groups = [Group(words[place], 1.0) for place in self._searched_places(words) if place not in matched]
        return groups + [Group(match.term, 1.0, match.synonyms) for match in matches]

    def expand(self, query: str) -> Results[Group]:
        words = split_query(query, self.tables.tokeniser)
        places = self._searched_places(words)
        searched = [words[place] for place in places]
        topicalities = self._topics.weigh(searched) if self._topics else [1.0] * len(places)
        weight_at = dict(zip(places, topicalities, strict=True))
        word_weights = _sum_by_word(words, weight_at)
        added = self._topics.nearest(word_weights) if self._topics else {}

        phrase_weights: dict[str, float] = defaultdict(float)
        synonyms: dict[str, dict[str, float]] = {}
        for match in _find_matches(self._query_terms, words, query):
            if match.end - match.start == 1:
                synonyms[words[match.start]] = match.synonyms
            else:
                synonyms[match.term] = match.synonyms
                phrase_weights[match.term] += _take_phrase_share(weight_at, match)

        weights = {word: weight + added.pop(word, 0) for word, weight in _sum_by_word(words, weight_at).items()}
        weights |= phrase_weights
        for word, weight in sorted(added.items(), key=lambda item: (-item[1], item[0])):
            if not (self._lists.block and any(self._block_list.blocks(asked, word) for asked in word_weights)):
                weights[word] = weight
        groups = (Group(term, round(weights[term], WEIGHT_DECIMALS), synonyms.get(term, {})) for term in weights)
        return Results(Group, groups)

    def _searched_places(self, words: Sequence[str]) -> list[int]:
        """Find the words that are no stop words. A query of nothing but stop words keeps them."""
        places = [place for place, word in enumerate(words) if not is_stop_word(word.lower(), self.tables.language)]
        return places or list(range(len(words)))


def _find_matches(matcher: TermMatcher | None, words: Sequence[str], query: str) -> list[Match]:
    return list(matcher.find(words, query)) if matcher else []


def _sum_by_word(words: Sequence[str], weight_at: dict[int, float]) -> dict[str, float]:
    weights: dict[str, float] = defaultdict(float)
    for place, weight in weight_at.items():
        weights[words[place]] += weight
    return weights


def _take_phrase_share(weight_at: dict[int, float], phrase: Match) -> float:
    """Lower the weights of a phrase's words, and return the weight that the phrase gets for it."""
    places = [place for place in range(phrase.start, phrase.end) if place in weight_at]
    mean_weight = fmean(weight_at[place] for place in places) if places else 1.0
    for place in places:
        weight_at[place] *= 1 - PHRASE_SHARE
    return PHRASE_SHARE * mean_weight
