"""Finding terms in a query as a search engine's synonym filter does: from the left, and the longest first."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from nearsyn_spark.errors import UsageError
from nearsyn_spark.language.stemming import split_compound
from nearsyn_spark.language.tokeniser import END, Tokeniser
from nearsyn_spark.release.export.analyser import without_hyphens
from nearsyn_spark.release.export.pairs import PairSelection

# This leaves half of Lucene's usual limit, 1,024 clauses, for what is added.
MOST_QUERY_TOKENS = 500


class Match(NamedTuple):
    start: int  # among the query's words
    end: int
    term: str
    synonyms: dict[str, float]


def split_query(query: str, tokeniser: Tokeniser) -> list[str]:
    """List a query's words, with its stop words and without its punctuation. A compound gives its parts."""
    tokens = (token.word for token in tokeniser.tokens(query) if token.word != END)
    first_tokens = list(islice(tokens, MOST_QUERY_TOKENS + 1))
    if len(first_tokens) > MOST_QUERY_TOKENS:
        raise UsageError(f"the query {query[:40]!r}... is too long: the limit is {MOST_QUERY_TOKENS} words and marks")
    return [word for token in first_tokens if any(map(str.isalnum, token)) for word in split_compound(token)]


def _join(words: Iterable[str]) -> str:
    return " ".join(without_hyphens(word).removesuffix(".") for word in words)


def search_key(term: str, tokeniser: Tokeniser) -> str:
    """Give the spelling that a term shares with all that an engine takes for the same, such as `file-system`."""
    plain = without_hyphens(term)
    return plain if plain.replace(" ", "").isalnum() else _join(split_query(term, tokeniser))


class TermMatcher:
    """A term's pairs are decided when a query first holds it, so one query need not wait for the whole table."""

    def __init__(self, selection: PairSelection) -> None:
        self._selection = selection
        self._tokeniser = selection.tables.tokeniser
        self._terms_by_key: dict[str, list[str]] = defaultdict(list)
        self._most_words: dict[str, int] = defaultdict(int)  # of the terms that begin with each word
        self._synonyms_by_key: dict[str, dict[str, float]] = {}
        for term in selection.candidates:
            key = search_key(term, self._tokeniser)
            words = key.split(" ")
            self._terms_by_key[key].append(term)
            self._most_words[words[0]] = max(self._most_words[words[0]], len(words))

    def spellings(self, term: str) -> list[str]:
        """List the paired terms that an engine takes for this one."""
        return self._terms_by_key.get(search_key(term, self._tokeniser), [])

    def find(self, words: Sequence[str], query: str) -> Iterator[Match]:
        """Yield the terms that have synonyms. They never overlap, so the words of a phrase are not looked up alone."""
        start = 0
        while start < len(words):
            match = self._longest_at(words, start, query)
            if match:
                yield match
            start = match.end if match else start + 1

    def _longest_at(self, words: Sequence[str], start: int, query: str) -> Match | None:
        first_word = _join([words[start]]).partition(" ")[0]
        for end in range(min(start + self._most_words.get(first_word, 0), len(words)), start, -1):
            key = _join(words[start:end])
            if key in self._terms_by_key and (synonyms := self._synonyms(key)):
                as_typed = (term for term in self._terms_by_key[key] if term.lower() in query.lower())
                return Match(start, end, next(as_typed, " ".join(words[start:end])), dict(synonyms))
        return None

    def _synonyms(self, key: str) -> dict[str, float]:
        """Join the synonyms of a term's spellings. Each comes in one spelling, or an engine would count it twice."""
        if key not in self._synonyms_by_key:
            listed = [item for term in self._terms_by_key[key] for item in self._selection.synonyms_of(term).items()]
            likeliest: dict[str, tuple[str, float]] = {}
            for synonym, weight in sorted(listed, key=lambda item: -item[1]):
                likeliest.setdefault(search_key(synonym, self._tokeniser), (synonym, weight))
            likeliest.pop(key, None)
            self._synonyms_by_key[key] = dict(likeliest.values())
        return self._synonyms_by_key[key]
