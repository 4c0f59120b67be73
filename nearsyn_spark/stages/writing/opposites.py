"""Telling which of a lexeme's candidates mean its opposite. They share its contexts, so likeness cannot tell."""

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from nearsyn_spark.language.languages import negated_roots
from nearsyn_spark.numeric.arrays import Array, columns
from nearsyn_spark.stages.similarity.pair_counts import are_opposed
from nearsyn_spark.stages.writing.lexemes import Sources, pool_pairs, read_cells
from nearsyn_spark.stages.writing.links import Relation

# Two words that `and` or `or` join so often, and in this share of their occurrences, are two things: `buy and sell`.
# On Wikipedia that marks 40% of the opposites that would else come first, and 5% of the synonyms.
LEAST_COORDINATIONS = 3
COORDINATION_RATE = 1e-3


def find_opposites(sources: Sources, lexemes: Array, candidates: Array, contrasts: Array, is_listed: Array) -> Array:
    """`contrasts` counts each pair in patterns such as `either X or Y`. `is_listed` says that a dictionary has it."""
    counts = sources.forms.lemma_counts.ravel() + 1
    senses, near_sets, opposed_sets = sources.dictionary
    members = senses.sign()
    is_sure = are_opposed(contrasts, counts[lexemes], counts[candidates])
    is_sure |= read_cells(_mark_negations(sources) + members @ opposed_sets @ members.T, lexemes, candidates) > 0

    # WordNet opposes only the heads of its clusters: `big` to `small`, but not `huge` to `tiny`.
    in_cluster = members + members @ near_sets
    is_likely = read_cells(in_cluster @ opposed_sets @ in_cluster.T, lexemes, candidates) > 0
    coordinations = read_cells(_count_coordinations(sources), lexemes, candidates)
    least_coordinations = COORDINATION_RATE * np.sqrt(counts[lexemes] * counts[candidates])
    is_likely |= coordinations >= np.maximum(least_coordinations, LEAST_COORDINATIONS)
    return is_sure | (is_likely & ~is_listed)


def _mark_negations(sources: Sources) -> sparse.csr_array:
    """Mark the lexemes of which one negates the other. The thesaurus's marks would also strike out good substitutes."""
    forms = sources.forms
    negations = [
        (word_id, forms.ids[root])
        for word_id, word in enumerate(forms.words)
        for root in negated_roots(word, sources.language)
        if root in forms.ids
    ]
    words, others = np.array(negations, int).reshape(-1, 2).T
    return pool_pairs(forms, words, others, np.ones(len(words)))


def _count_coordinations(sources: Sources) -> sparse.csr_array:
    rows = sources.collocations.filter(pc.field("relation") == Relation.COORDINATION.value)
    return pool_pairs(sources.forms, *columns(rows, "first_id", "second_id", "count"))
