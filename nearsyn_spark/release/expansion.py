"""A query as weighted groups of terms: its words with their synonyms, and then the words of its topic."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice

import msgspec

from nearsyn_spark.errors import UsageError
from nearsyn_spark.forks import cached_property
from nearsyn_spark.language.stemming import split_compound
from nearsyn_spark.language.stop_words import is_stop_word
from nearsyn_spark.language.tokeniser import END
from nearsyn_spark.release.export.curated import BlockList
from nearsyn_spark.release.export.pairs import Expansions, PairSelection
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.results import Record, Results
from nearsyn_spark.stages.topics.query import Topics
from nearsyn_spark.store import curation

# This leaves half of Lucene's usual limit, 1,024 clauses, for what is added.
MOST_QUERY_TOKENS = 500
WEIGHT_DECIMALS = 4


class Group(Record, frozen=True):
    """A term whose score counts `weight` times. An alternative stands for it, at a share of that."""

    term: str
    weight: float
    alternatives: dict[str, float] = msgspec.field(default_factory=dict)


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
    def synonyms(self) -> Expansions:
        """Exactly the pairs of the search export."""
        if self._topics and "synonyms" not in self.tables.records:
            return {}
        return dict(PairSelection(self.tables, self._lists).expansions)

    @cached_property
    def _longest_phrase(self) -> int:
        return max((len(term.split(" ")) for term in self.synonyms), default=1)

    def plain(self, query: str) -> list[Group]:
        """The query's own words, as an engine would search for them."""
        return [Group(word, float(count)) for word, count in Counter(self._search_words(self._tokens(query))).items()]

    def expand(self, query: str, topical: bool = True) -> Results[Group]:
        """Unless `topical`, every word weighs 1 and only its synonyms are added, as by the search export."""
        tokens = self._tokens(query)
        words = self._search_words(tokens)
        topics = self._topics if topical else None
        weights: dict[str, float] = defaultdict(float)
        for word, weight in zip(words, topics.weigh(words) if topics else [1.0] * len(words), strict=True):
            weights[word] += weight
        added = topics.nearest(weights) if topics else {}
        groups = [self._group(word, weight + added.pop(word, 0)) for word, weight in weights.items()]
        groups += [self._group(phrase, 1.0) for phrase in dict.fromkeys(self._phrases_with_synonyms(tokens))]
        for word, weight in sorted(added.items(), key=lambda item: (-item[1], item[0])):
            if not any(self._block_list.blocks(asked, word) for asked in weights):
                groups.append(Group(word, round(weight, WEIGHT_DECIMALS)))
        return Results(Group, groups)

    def _tokens(self, query: str) -> list[str]:
        tokens = (token.word for token in self.tables.tokeniser.tokens(query) if token.word != END)
        first_tokens = list(islice(tokens, MOST_QUERY_TOKENS + 1))
        if len(first_tokens) > MOST_QUERY_TOKENS:
            raise UsageError(
                f"the query {query[:40]!r}... is too long: the limit is {MOST_QUERY_TOKENS} words and marks"
            )
        return first_tokens

    def _search_words(self, tokens: list[str]) -> list[str]:
        """The words as an engine would search for them. A query of nothing but stop words keeps them."""
        words = []
        for token in tokens:
            if any(map(str.isalnum, token)):
                words += [token] if token in self.synonyms else split_compound(token)
        return [word for word in words if not is_stop_word(word.lower(), self.tables.language)] or words

    def _phrases_with_synonyms(self, tokens: list[str]) -> Iterator[str]:
        for length in range(2, self._longest_phrase + 1):
            for start in range(len(tokens) - length + 1):
                phrase = " ".join(tokens[start : start + length])
                if phrase in self.synonyms:
                    yield phrase

    def _group(self, term: str, weight: float) -> Group:
        return Group(term, round(weight, WEIGHT_DECIMALS), dict(self.synonyms.get(term, {})))
