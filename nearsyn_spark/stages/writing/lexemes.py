"""Sparse matrices with a row and a column for each lexeme, made from tables about pairs of words."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from nearsyn_spark.language.grammar import Part
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.writing.dictionary import Dictionary
from nearsyn_spark.stages.writing.forms import PART_OF_TAG, WordForms, number_lexemes

LEAST_SHARE = 0.05  # A word that has a tag more rarely than this owes its pairs to its other tags.


class Sources(NamedTuple):
    """All that substitutes are found from."""

    forms: WordForms
    neighbours: pa.Table  # `word_id`, `neighbour_id` and `rank`
    contrasts: pa.Table  # the rows of `patterns` that set one word against another
    collocations: pa.Table
    dictionary: Dictionary
    language: str


class Matches(NamedTuple):
    """A row for each pair of words and each tag that both often have."""

    pairs: Array  # the pair's place among those that were given
    tags: Array
    lexemes: Array
    other_lexemes: Array


def make_matrix(forms: WordForms, lexemes: Array, others: Array, values: Array) -> sparse.csr_array:
    size = forms.size * len(Part)
    return sparse.csr_array((values.astype(np.float32), (lexemes, others)), (size, size))


def read_cells(matrix: sparse.csr_array, rows: Array, columns: Array) -> Array:
    if not len(rows):
        return np.zeros(0)
    matrix.sum_duplicates()  # SciPy searches a row by halves only if it is sorted.
    return matrix[rows, columns]


def match_tags(forms: WordForms, words: Array, others: Array) -> Matches:
    has_tag = forms.shares >= LEAST_SHARE
    pairs, tags = np.nonzero(has_tag[words] & has_tag[others])
    lexemes = number_lexemes(forms.lemmas[words[pairs], tags], PART_OF_TAG[tags])
    other_lexemes = number_lexemes(forms.lemmas[others[pairs], tags], PART_OF_TAG[tags])
    return Matches(pairs, tags, lexemes, other_lexemes)


def pool_pairs(forms: WordForms, words: Array, others: Array, values: Array) -> sparse.csr_array:
    """Add up the values of pairs of words by their lexemes, in either order."""
    matches = match_tags(forms, words, others)
    matrix = make_matrix(forms, matches.lexemes, matches.other_lexemes, values[matches.pairs])
    return matrix + matrix.T
