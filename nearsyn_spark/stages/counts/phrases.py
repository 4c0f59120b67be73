"""Phrases as single words: finding them in a segment, and finding them by association."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus.segment import Segment, move_arcs
from nearsyn_spark.numeric.arrays import Array, columns, offsets_of, positions_in, ranges
from nearsyn_spark.numeric.jit import in_place, inline, kernel
from nearsyn_spark.settings.sections import PhraseSettings
from nearsyn_spark.stages.association.measures import Cells, npmi

# An associated pair neither begins nor ends with a word that makes up more of the corpus than this.
FUNCTION_WORD_FRACTION = 1 / 500
# In a small corpus every word makes up a large part, so a function word must also occur this many times `min_count`.
FUNCTION_WORD_FLOOR = 50
NO_NODE = -1
NO_PHRASE = -1
FIRST_ROOM = 1 << 20  # Tokens that hold more matches than this are searched twice.


class Trie(NamedTuple):
    """A node stands for the first words of a phrase. The node of one word has that word's number."""

    first_edge: Array  # of each node, and then the number of edges
    edge_words: Array  # in order within a node
    children: Array
    phrase_at: Array  # the phrase that ends at each node


@inline
def _child(trie: Trie, node: int, word: int) -> int:
    low = trie.first_edge[node]
    high = trie.first_edge[node + 1]
    while low < high:
        middle = (low + high) // 2
        if trie.edge_words[middle] == word:
            return trie.children[middle]
        if trie.edge_words[middle] < word:
            low = middle + 1
        else:
            high = middle
    return NO_NODE


def _find_matches(words: Array, offsets: Array, trie: Trie) -> Array:
    """Return a row of (start, length, phrase) for every occurrence, ordered by start and then by length.

    `words` numbers the tokens as the trie does, or is -1.
    """
    matches = np.empty((min(len(words), FIRST_ROOM), 3), np.int64)
    count = _write_matches(words, offsets, trie, matches)
    if count > len(matches):
        matches = np.empty((count, 3), np.int64)
        _write_matches(words, offsets, trie, matches)
    return matches[:count]


@in_place
def _write_matches(words: Array, offsets: Array, trie: Trie, matches: Array) -> int:
    """Write as many matches as there is room for, and return how many there are in all."""
    count = 0
    for row in range(len(offsets) - 1):
        for start in range(offsets[row], offsets[row + 1]):
            node = words[start]
            end = start + 1
            while node != NO_NODE:
                if trie.phrase_at[node] != NO_PHRASE:
                    if count < len(matches):
                        matches[count, 0] = start
                        matches[count, 1] = end - start
                        matches[count, 2] = trie.phrase_at[node]
                    count += 1
                node = _child(trie, node, words[end]) if end < offsets[row + 1] else NO_NODE
                end += 1
    return count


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


def _build_trie(words: Array, offsets: Array, distinct_words: int) -> Trie:
    """Add the nodes of all phrases a word at a time. Parents are numbered first, so the edges come in order."""
    lengths = np.diff(offsets)
    nodes = words[offsets[:-1]].astype(np.int64)  # how far each phrase has come
    node_count = distinct_words
    edges = [np.zeros(0, np.int64)]
    for depth in range(1, lengths.max(initial=0)):
        longer = np.flatnonzero(lengths > depth)
        steps = nodes[longer] * distinct_words + words[offsets[longer] + depth]
        new_edges, edge_of_step = np.unique(steps, return_inverse=True)
        nodes[longer] = node_count + edge_of_step
        node_count += len(new_edges)
        edges.append(new_edges)
    parents, edge_words = np.divmod(np.concatenate(edges), max(distinct_words, 1))
    phrase_at = np.full(node_count, NO_PHRASE)
    phrase_at[nodes] = np.arange(len(nodes))
    first_edge = np.searchsorted(parents, np.arange(node_count + 1))
    return Trie(first_edge, edge_words, np.arange(distinct_words, node_count), phrase_at)


class Phrases:
    """A trie of phrases, each given as words joined by spaces."""

    def __init__(self, phrases: Sequence[str] | pa.Array) -> None:
        self.phrases = phrases if isinstance(phrases, pa.Array) else pa.array(phrases, pa.string())
        words = pc.split_pattern(self.phrases, " ")
        numbered = words.flatten().dictionary_encode()
        self._words = numbered.dictionary
        self._trie = _build_trie(numbered.indices.to_numpy(), words.offsets.to_numpy(), len(self._words))

    def find(self, segment: Segment) -> Array:
        """Return a row of (start, length, phrase) for every occurrence, overlapping ones included."""
        if not len(self.phrases):
            return np.zeros((0, 3), np.int64)
        words = segment.ids_in(self._words)[segment.tokens]
        return _find_matches(words, segment.offsets, self._trie)

    def find_in_slices(self, segment: Segment, tokens: int) -> Iterator[tuple[Segment, Array]]:
        """Yield the segment's slices of about so many tokens, each with what `find` gives for it."""
        numbers = segment.ids_in(self._words)
        for rows in segment.slices(tokens):
            yield rows, _find_matches(numbers.take(rows.tokens), rows.offsets, self._trie)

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
