"""The list of terms, with what their words say of them."""

from collections.abc import Callable
from functools import cached_property
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from nearsyn_spark.language.morphology import untagged
from nearsyn_spark.numeric.arrays import Array, positions_in
from nearsyn_spark.stages.synonyms.words import UNKNOWN, Words

MOST_LONG_FORMS = 40_000
# Nobody would type a long form that holds a lone mark, as `heart , lung and blood` has, or is a possessive.
POSSESSIVE = "'s"
WORDS_ONLY = r"^[^ ]*[\pL\pN][^ ]*( [^ ]*[\pL\pN][^ ]*)*$"


def list_terms(found: pa.Table, abbreviations: pa.Table, words: Words) -> pa.Table:
    """Give rows of `search_terms`: the terms that were found, and the long forms of those that are abbreviations."""
    is_usable = positions_in(abbreviations["short"], found["term"].combine_chunks()) >= 0
    is_usable &= ~pc.ends_with(abbreviations["long"], POSSESSIVE).to_numpy()
    defined = abbreviations.filter(is_usable & pc.match_substring_regex(abbreviations["long"], WORDS_ONLY).to_numpy())
    defined = defined.filter(positions_in(defined["long"], found["term"].combine_chunks()) < 0)
    sums = defined.group_by("long", use_threads=False).aggregate([("count", "sum")])
    long_forms = pa.table([sums["long"], sums["count_sum"], np.zeros(len(sums))], found.schema)
    by_count = [("count", "descending"), ("term", "ascending")]
    rows = pa.concat_tables([found, long_forms.sort_by(by_count)[:MOST_LONG_FORMS]]).sort_by(by_count)
    rows = rows.append_column("lemma", _lemmatise(rows["term"].combine_chunks(), words))
    return rows.append_column("id", pa.array(np.arange(len(rows), dtype=np.int32)))


def _as_indexed(word: str) -> str:
    """A search engine cuts a word at hyphens, and drops a full stop at either end."""
    return untagged(word).replace("-", " ").strip(".")


def _lemmatise(terms: pa.Array, words: Words) -> pa.Array:
    """Put each word in its base form, as a search engine would index it."""
    split = pc.split_pattern(terms, " ")
    tokens = split.flatten()
    lemma_ids = words.lemmas[positions_in(tokens, words.spellings)]
    lemmas = pc.coalesce(words.spellings.take(pa.array(lemma_ids, mask=lemma_ids == UNKNOWN)), tokens)
    return _change_words(pc.binary_join(pa.ListArray.from_arrays(split.offsets, lemmas), " "), _as_indexed)


def _change_words(terms: pa.Array, change: Callable[[str], str]) -> pa.Array:
    split = pc.split_pattern(terms, " ")
    distinct = split.flatten().dictionary_encode()
    changed = pa.array(map(change, distinct.dictionary.to_pylist()), pa.string())
    return pc.binary_join(pa.ListArray.from_arrays(split.offsets, changed.take(distinct.indices)), " ")


class TermList:
    """The rows of `search_terms`. A term's id is its place, and the most frequent comes first."""

    def __init__(self, rows: pa.Table) -> None:
        self.terms = rows["term"].combine_chunks()
        self.counts = rows["count"].to_numpy()
        self.cohesion = rows["cohesion"].to_numpy()
        self.lemmas = rows["lemma"].combine_chunks()

    def __len__(self) -> int:
        return len(self.terms)

    @cached_property
    def lemma_ids(self) -> Array:
        """The id of the most frequent term with each term's lemma."""
        return positions_in(self.lemmas, self.lemmas)

    @cached_property
    def lemma_strings(self) -> Array:
        return self.lemmas.to_numpy(zero_copy_only=False)

    @cached_property
    def lengths(self) -> Array:
        """In words."""
        return pc.count_substring(self.lemmas, " ").to_numpy() + 1

    @cached_property
    def plain(self) -> pa.Array:
        """The terms in lower case, and without the tags of a tagged corpus."""
        return _change_words(self.terms, untagged)

    @property
    def is_inflected(self) -> Array:
        return pc.not_equal(pc.replace_substring(self.plain, "-", " "), self.lemmas).to_numpy(False)

    @cached_property
    def letters(self) -> Array:
        """Each term without its spaces and marks, but for the signs of `c++` and `c#`."""
        return pc.replace_substring_regex(self.plain, r"[^\pL\pM\pN+#]", "").to_numpy(zero_copy_only=False)

    @property
    def has_marks(self) -> Array:
        """Names in programs have them, as `os.path` and `max_size` do."""
        return pc.match_substring_regex(self.plain, r"[^\pL\pM\pN '-]").to_numpy(zero_copy_only=False)

    @cached_property
    def initials(self) -> Array:
        return pc.replace_substring_regex(self.lemmas, r"([^ ])[^ ]* ?", r"\1").to_numpy(zero_copy_only=False)

    @property
    def has_digits(self) -> Array:
        return pc.match_substring_regex(self.lemmas, r"\pN").to_numpy(zero_copy_only=False)

    @cached_property
    def sizes(self) -> Array:
        """In letters."""
        return np.array([len(letters) for letters in self.letters], np.int32)

    @cached_property
    def _nestings(self) -> sparse.csr_array:
        """Marks the pairs of lemmas of which one is a run of the other's words."""
        ids, runs = [], []
        for id in np.unique(self.lemma_ids).tolist():
            words = self.lemma_strings[id].split(" ")
            for start, end in combinations(range(len(words) + 1), 2):
                ids.append(id)
                runs.append(" ".join(words[start:end]))
        parts = positions_in(pa.array(runs, pa.string()), self.lemmas)
        is_term = parts >= 0
        cells = np.array(ids, int)[is_term], parts[is_term]
        has_part = sparse.csr_array((is_term[is_term], cells), (len(self), len(self)))
        return has_part + has_part.T

    def are_nested(self, terms: Array, others: Array) -> Array:
        """Tell in which pairs one is a form of the other, or of a part of it."""
        if not len(terms):
            return np.zeros(0, bool)
        return self._nestings[self.lemma_ids[terms], self.lemma_ids[others]]

    @cached_property
    def base_forms(self) -> Array:
        """The id of the term that is spelled as each one's lemma, or else of its commonest form."""
        ids = positions_in(self.lemmas, self.terms)
        return np.where(ids >= 0, ids, self.lemma_ids)

    def end_words(self, last: bool) -> Array:
        """The id of each term's first or last word as a term, or else that of the whole term."""
        words = pc.replace_substring_regex(self.lemmas, r"^.* " if last else r" .*$", "")
        ids = positions_in(words, self.lemmas)
        return np.where(ids >= 0, ids, np.arange(len(self)))
