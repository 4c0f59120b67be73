"""Phrases as single words: finding them in a segment, and finding them by association."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus.segment import Segment
from nearsyn_spark.numeric.arrays import Array, columns, offsets_of, positions_in, ranges
from nearsyn_spark.numeric.jit import kernel
from nearsyn_spark.settings.sections import PhraseSettings
from nearsyn_spark.stages.association.measures import Cells, npmi

# A found phrase neither begins nor ends with a word that makes up more of the corpus than this.
FUNCTION_WORD_SHARE = 1 / 500


@kernel
def _matches(parts: Array, offsets: Array, edges: Array, children: Array, ending: Array) -> Array:
    """Rows of (start, length, phrase) for every occurrence, by start and then by length."""
    found = [0][:0]
    for row in range(len(offsets) - 1):
        for start in range(offsets[row], offsets[row + 1] - 1):
            node = 0
            for at in range(start, offsets[row + 1]):
                edge = node << 32 | parts[at]
                place = np.searchsorted(edges, edge) if parts[at] >= 0 else len(edges)
                if place == len(edges) or edges[place] != edge:
                    break
                node = children[place]
                if ending[node] >= 0:
                    found.extend((start, at - start + 1, ending[node]))
    return np.array(found).reshape(-1, 3)


@kernel
def _leftmost_longest(matches: Array) -> Array:
    keep, free = np.zeros(len(matches), np.bool_), 0
    for index, (start, length, _) in enumerate(matches):
        if start >= free and (index + 1 == len(matches) or matches[index + 1, 0] != start):
            keep[index], free = True, start + length
    return keep


class Phrases:
    """A trie of phrases, each given as words joined by spaces."""

    def __init__(self, phrases: Sequence[str]) -> None:
        self.phrases = pa.array(phrases, pa.string())
        parts: dict[str, int] = {}
        children: dict[int, int] = {}
        ending = [-1]
        for index, phrase in enumerate(phrases):
            node = 0
            for word in phrase.split(" "):
                node = children.setdefault(node << 32 | parts.setdefault(word, len(parts)), len(ending))
                ending += [-1] * (node == len(ending))
            ending[node] = index
        self._parts = pa.array(list(parts), pa.string())
        edges = sorted(children)
        self._trie = (np.array(edges, np.int64), np.array([children[e] for e in edges], np.int64), np.array(ending))

    def find(self, segment: Segment) -> Array:
        """Rows of (start, length, phrase), overlapping ones included."""
        if not len(self.phrases):
            return np.zeros((0, 3), np.int64)
        return _matches(segment.ids_in(self._parts)[segment.tokens], segment.offsets, *self._trie)

    def joined(self, segment: Segment) -> Segment:
        """The segment with each phrase as one token. Of overlapping phrases the first wins, then the longest."""
        if not len(matches := self.find(segment)):
            return segment
        starts, lengths, phrases = matches[_leftmost_longest(matches)].T
        words = pc.unique(pa.concat_arrays([segment.words, self.phrases]))
        tokens, keep = segment.tokens.copy(), np.ones(len(segment.tokens), bool)
        tokens[starts] = positions_in(self.phrases, words)[phrases]
        keep[ranges(starts + 1, lengths - 1)] = False
        kept_before = offsets_of(keep)
        joined = replace(
            segment, words=words, tokens=tokens[keep], lengths=np.diff(kept_before[segment.offsets]).astype(np.int32)
        )
        if not len(segment.heads):
            return joined
        # A phrase takes over the arcs that lead into it and out of it.
        place = kept_before[1:] - 1
        offset = place[np.arange(len(place)) + segment.heads] - place
        outward = np.flatnonzero(offset)
        heads, labels = np.zeros((2, len(joined.tokens)), np.int32)
        heads[place[outward]], labels[place[outward]] = offset[outward], segment.labels[outward]
        return replace(joined, heads=heads, labels=labels)


def associated_pairs(adjacent: pa.Table, vocabulary: pa.Table, settings: PhraseSettings) -> pa.Table:
    """The pairs of adjacent words that hold together well enough to be phrases."""
    first, second, count = columns(adjacent, "first_id", "second_id", "count")
    words, frequency = vocabulary["word"], vocabulary["count"].to_numpy().astype(float)
    # The floor keeps a small corpus, where every word is a large share, from having only function words.
    content = frequency <= max(FUNCTION_WORD_SHARE * frequency.sum(), 50 * settings.min_count)
    content &= pc.match_substring_regex(words, r"^\pL[\pL\pM'-]*$").to_numpy()
    keep = (count >= settings.min_count) & content[first] & content[second] & (first != second)
    first, second, count = first[keep], second[keep], count[keep]
    strength = npmi(Cells(count.astype(float), frequency[first], frequency[second], frequency.sum()))
    phrases = pc.binary_join_element_wise(words.take(first), words.take(second), " ")
    return pa.table({"phrase": phrases, "count": count, "npmi": strength}).filter(strength >= settings.min_npmi)
