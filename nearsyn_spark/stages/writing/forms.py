"""The `word_forms` table in memory: each word's lemmas and tags, each lemma's forms, and the tagger."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.forks import cached_property
from nearsyn_spark.language import grammar
from nearsyn_spark.language.grammar import Part, Tag
from nearsyn_spark.numeric.arrays import Array

# Every array by word ends with a row for each of these.
BREAK = -2  # the edge of a sentence
NO_WORD = -1  # a word that the table lacks, or a lemma or form that does not exist
MARKERS = 2

PART_OF_TAG = np.array(grammar.PART_OF_TAG, np.int8)
BASE_TAGS = [tags[0] for tags in grammar.TAGS_OF_PART.values()]
_TAG_IS_OF_PART = (np.arange(len(Part)) == PART_OF_TAG[:, None]).astype(np.float32)


def number_lexemes(lemmas: Array, parts: Array | int) -> Array:
    """A lexeme is a lemma with its part of speech."""
    return lemmas.astype(np.int64) * len(Part) + parts


class WordForms:
    def __init__(self, rows: pa.Table) -> None:
        self._rows = rows
        self.size = len(rows)
        self.counts = np.append(rows["count"].to_numpy(), np.zeros(MARKERS))
        # A reading is one tag that a word may have.
        self.reading_words = pc.list_parent_indices(rows["tags"].combine_chunks()).to_numpy()
        self.reading_tags = _flatten(rows["tags"])
        readings = self.reading_words, self.reading_tags

        self.lemmas = np.full((self.size + MARKERS, len(Tag)), NO_WORD, np.int32)
        self.lemmas[readings] = _flatten(rows["lemmas"])
        self.shares = np.zeros(self.lemmas.shape, np.float32)
        self.shares[readings] = _flatten(rows["shares"])
        self.shares[BREAK, Tag.FUNCTION] = 1
        self.shares[NO_WORD, Tag.UNKNOWN] = 1
        self._usual_tags = self.shares.argmax(axis=1).astype(np.int8)
        self._is_ambiguous = self.shares.max(axis=1) < 1
        self._lift_after = _read_lifts(rows["lift_after"])
        self._lift_before = _read_lifts(rows["lift_before"])

    @cached_property
    def words(self) -> list[str]:
        return self._rows["word"].to_pylist()

    @cached_property
    def ids(self) -> dict[str, int]:
        return dict(zip(self.words, range(self.size), strict=True))

    @cached_property
    def is_unknown(self) -> Array:
        """For each word, whether the lexicon lacks it."""
        return self._usual_tags == Tag.UNKNOWN

    @cached_property
    def spellings(self) -> Array:
        """For each lemma and tag, the commonest word that spells that form, or NO_WORD.

        A word that the lexicon lacks can stand for any base form, and any word can stand for such a word.
        """
        spellings = np.full(self.lemmas.shape, self.size, np.int32)
        lemmas = self.lemmas[self.reading_words, self.reading_tags]
        np.minimum.at(spellings, (lemmas, self.reading_tags), self.reading_words.astype(np.int32))
        spellings[spellings == self.size] = NO_WORD
        # The lexicon grades more adjectives than writers do: `huger`.
        graded = spellings[:, Tag.JJR : Tag.JJS + 1]
        graded[self.counts[graded] == 0] = NO_WORD
        unknown = np.flatnonzero(self.is_unknown[: self.size])[:, None]
        spellings[unknown, BASE_TAGS] = unknown
        spellings[: self.size, Tag.UNKNOWN] = np.arange(self.size)
        return spellings

    @cached_property
    def lemma_counts(self) -> Array:
        """For each lemma and part of speech, how often its forms occur."""
        return self.sum_by_lexeme(self.counts).reshape(-1, len(Part))

    def sum_by_lexeme(self, word_weights: Array) -> Array:
        """Add up the weights of each lexeme's forms. A word's weight is divided among its tags."""
        readings = self.reading_words, self.reading_tags
        lexemes = number_lexemes(self.lemmas[readings], PART_OF_TAG[self.reading_tags])
        return np.bincount(lexemes, word_weights[self.reading_words] * self.shares[readings], self.size * len(Part))

    def mark(self, words: frozenset[str]) -> Array:
        """For each word, tell whether it is one of these."""
        is_listed = np.zeros(self.size + MARKERS, bool)
        is_listed[[self.ids[word] for word in words if word in self.ids]] = True
        return is_listed

    def tag(self, ids: Array) -> Array:
        """Give each token its likeliest part of speech, in its likeliest form. The ids begin and end with BREAK."""
        tags = self._usual_tags.take(ids)
        places = np.flatnonzero(self._is_ambiguous.take(ids))
        cues = ids.clip(NO_WORD, len(self._lift_after) - 1)  # Both ends of this range index the last row.
        odds = self.shares.take(ids[places], axis=0)
        odds *= self._lift_after.take(cues[places - 1], axis=0)
        odds *= self._lift_before.take(cues[places + 1], axis=0)
        parts = (odds @ _TAG_IS_OF_PART).argmax(axis=1)
        odds *= _TAG_IS_OF_PART.T.take(parts, axis=0)
        tags[places] = odds.argmax(axis=1)
        return tags


def _flatten(lists: pa.ChunkedArray) -> Array:
    return lists.combine_chunks().flatten().to_numpy()


def _read_lifts(lists: pa.ChunkedArray) -> Array:
    """Only the first words have lifts. The last row, for all others, says nothing."""
    return np.vstack([_flatten(lists).reshape(-1, len(Tag)), np.ones(len(Tag), np.float32)])
