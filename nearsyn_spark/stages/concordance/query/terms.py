"""Finding many terms at once in a passage. A term is a sequence of words, and each word has a number: its symbol."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from nearsyn_spark.numeric.arrays import Array, ranges
from nearsyn_spark.stages.concordance.query.text import Passage

Term = tuple[str, ...]
NO_SYMBOL = -1
NO_TERM = -1
ROOT = 0


class Occurrences(NamedTuple):
    """Each has its term's number, its first token, and the token after its last."""

    terms: Array
    starts: Array
    ends: Array

    def take(self, places: Array) -> "Occurrences":
        return Occurrences(self.terms[places], self.starts[places], self.ends[places])


def match_keys(keys: Array, others: Array) -> tuple[Array, Array]:
    """Return the places in `keys` and in `others` of every two that are equal."""
    order = np.argsort(others, kind="stable")
    firsts = others.searchsorted(keys, "left", order)
    counts = others.searchsorted(keys, "right", order) - firsts
    return np.repeat(np.arange(len(keys)), counts), order[ranges(firsts, counts)]


class TermFinder:
    """A trie, whose edges are the numbers  node × symbols + symbol."""

    def __init__(self, terms: Iterable[Term], symbols: Mapping[str, int]) -> None:
        self.numbers = {term: number for number, term in enumerate(dict.fromkeys(terms))}
        self._symbols = len(symbols)
        children: dict[int, int] = {}
        term_at = [NO_TERM]
        for term, number in self.numbers.items():
            node = ROOT
            for word in term:
                node = children.setdefault(node * self._symbols + symbols[word], len(term_at))
                if node == len(term_at):
                    term_at.append(NO_TERM)
            term_at[node] = number
        edges = sorted(children)
        # The last edge matches nothing, and keeps every search within bounds.
        self._edges = np.array([*edges, np.iinfo(np.int64).max])
        self._children = np.array([children[edge] for edge in edges], np.int64)
        self._term_at = np.array(term_at)
        self._begins_term = np.zeros(self._symbols, bool)
        self._begins_term[[symbols[term[0]] for term in self.numbers]] = True

    def find(self, passage: Passage, symbol_of_form: Array) -> Occurrences:
        """Return every occurrence, overlapping ones too, the shorter first."""
        symbols = symbol_of_form.take(passage.forms)
        starts = np.flatnonzero(symbols != NO_SYMBOL)
        starts = starts[self._begins_term[symbols[starts]]]
        nodes = np.full(len(starts), ROOT)
        by_length = [Occurrences(starts[:0], starts[:0], starts[:0])]
        while len(starts):
            length = len(by_length)
            next_symbols = symbols[starts + length - 1]
            edges = nodes * self._symbols + next_symbols
            places = self._edges.searchsorted(edges)
            goes_on = (self._edges[places] == edges) & (next_symbols != NO_SYMBOL)
            starts = starts[goes_on]
            nodes = self._children[places[goes_on]]
            terms = self._term_at[nodes]
            by_length.append(Occurrences(terms, starts, starts + length).take(terms != NO_TERM))
            has_next = starts + length < len(symbols)
            starts = starts[has_next]
            nodes = nodes[has_next]
        occurrences = Occurrences(*map(np.concatenate, zip(*by_length, strict=True)))
        return occurrences.take(passage.find_rows(occurrences.starts) == passage.find_rows(occurrences.ends - 1))
