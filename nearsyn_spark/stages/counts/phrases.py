"""Phrases as single words: finding them in a segment, and finding them by association."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus.segment import Segment, move_arcs
from nearsyn_spark.numeric.arrays import Array, columns, offsets_of, positions_in, ranges
from nearsyn_spark.numeric.jit import kernel
from nearsyn_spark.settings.sections import PhraseSettings
from nearsyn_spark.stages.association.measures import Cells, npmi

# An associated pair neither begins nor ends with a word that makes up more of the corpus than this.
FUNCTION_WORD_FRACTION = 1 / 500
# In a small corpus every word makes up a large part, so a function word must also occur this many times `min_count`.
FUNCTION_WORD_FLOOR = 50
NODE_SHIFT = 32  # An edge of the trie is  node << NODE_SHIFT | word.
ROOT = 0
NO_PHRASE = -1


@kernel
def _find_matches(words: Array, offsets: Array, edges: Array, children: Array, phrase_at: Array) -> Array:
    """Return a row of (start, length, phrase) for every occurrence, ordered by start and then by length.

    `words` numbers the tokens as the trie does, or is -1. The sorted `edges` lead to the nodes in `children`.
    """
    matches = [0][:0]  # This tells numba that the empty list is of integers.
    for row in range(len(offsets) - 1):
        for start in range(offsets[row], offsets[row + 1] - 1):
            node = ROOT
            for at in range(start, offsets[row + 1]):
                if words[at] < 0:
                    break
                edge = (node << NODE_SHIFT) | words[at]
                place = np.searchsorted(edges, edge)
                if place == len(edges) or edges[place] != edge:
                    break
                node = children[place]
                if phrase_at[node] != NO_PHRASE:
                    matches.extend((start, at - start + 1, phrase_at[node]))
    return np.array(matches).reshape(-1, 3)


@kernel
def _leftmost_longest(matches: Array) -> Array:
    """Return a mask of matches that do not overlap: the first to start wins, and of those the longest."""
    keep = np.zeros(len(matches), np.bool_)
    first_free_token = 0
    for index, (start, length, _) in enumerate(matches):
        is_longest = index + 1 == len(matches) or matches[index + 1, 0] != start
        if start >= first_free_token and is_longest:
            keep[index] = True
            first_free_token = start + length
    return keep


class Phrases:
    """A trie of phrases, each given as words joined by spaces."""

    def __init__(self, phrases: Sequence[str]) -> None:
        self.phrases = pa.array(phrases, pa.string())
        number_of_word: dict[str, int] = {}
        child_of_edge: dict[int, int] = {}
        phrase_at = [NO_PHRASE]  # for each node, the phrase that ends there
        for index, phrase in enumerate(phrases):
            node = ROOT
            for word in phrase.split(" "):
                edge = (node << NODE_SHIFT) | number_of_word.setdefault(word, len(number_of_word))
                if edge not in child_of_edge:
                    child_of_edge[edge] = len(phrase_at)
                    phrase_at.append(NO_PHRASE)
                node = child_of_edge[edge]
            phrase_at[node] = index
        self._words = pa.array(list(number_of_word), pa.string())
        edges = sorted(child_of_edge)
        self._edges = np.array(edges, np.int64)
        self._children = np.array([child_of_edge[edge] for edge in edges], np.int64)
        self._phrase_at = np.array(phrase_at)

    def find(self, segment: Segment) -> Array:
        """Return a row of (start, length, phrase) for every occurrence, overlapping ones included."""
        if not len(self.phrases):
            return np.zeros((0, 3), np.int64)
        words = segment.ids_in(self._words)[segment.tokens]
        return _find_matches(words, segment.offsets, self._edges, self._children, self._phrase_at)

    def joined(self, segment: Segment) -> Segment:
        """Return the segment with each phrase as one token. Of overlapping phrases the first wins, then the longest."""
        matches = self.find(segment)
        if not len(matches):
            return segment
        starts, lengths, phrases = matches[_leftmost_longest(matches)].T
        words = pc.unique(pa.concat_arrays([segment.words, self.phrases]))
        tokens = segment.tokens.copy()
        tokens[starts] = positions_in(self.phrases, words)[phrases]
        keep = np.ones(len(tokens), bool)
        keep[ranges(starts + 1, lengths - 1)] = False
        kept_before = offsets_of(keep)
        row_lengths = np.diff(kept_before[segment.offsets]).astype(np.int32)
        joined = replace(segment, words=words, tokens=tokens[keep], lengths=row_lengths, forms=segment.forms[:0])
        if not len(segment.heads):
            return joined
        heads, labels = move_arcs(segment.heads, segment.labels, new_places=kept_before[1:] - 1)
        return replace(joined, heads=heads, labels=labels)


def associated_pairs(adjacent: pa.Table, vocabulary: pa.Table, settings: PhraseSettings) -> pa.Table:
    """Return the pairs of adjacent words that hold together well enough to be phrases."""
    words = vocabulary["word"]
    frequency = vocabulary["count"].to_numpy().astype(float)
    is_content = frequency <= max(FUNCTION_WORD_FRACTION * frequency.sum(), FUNCTION_WORD_FLOOR * settings.min_count)
    is_content &= pc.match_substring_regex(words, r"^\pL[\pL\pM'-]*$").to_numpy()
    first, second, count = columns(adjacent, "first_id", "second_id", "count")
    keep = (count >= settings.min_count) & is_content[first] & is_content[second] & (first != second)
    first, second, count = first[keep], second[keep], count[keep]
    strength = npmi(Cells(count.astype(float), frequency[first], frequency[second], frequency.sum()))
    phrases = pc.binary_join_element_wise(words.take(first), words.take(second), " ")
    return pa.table({"phrase": phrases, "count": count, "npmi": strength}).filter(strength >= settings.min_npmi)
