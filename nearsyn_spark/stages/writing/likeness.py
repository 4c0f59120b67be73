"""How alike in meaning a lexeme and each of its possible substitutes are, whatever their sentence.

The candidates are its neighbours in the thesaurus, in any form and in either direction, and the words that a
dictionary puts in or near its senses. Likeness is a weighted sum of the measures in `Evidence`.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from nearsyn_spark.language.grammar import COUNTERPARTS, Part, Tag
from nearsyn_spark.language.sensitive import why_sensitive
from nearsyn_spark.numeric.arrays import Array, columns, place_in_run
from nearsyn_spark.numeric.jit import kernel
from nearsyn_spark.stages.writing.forms import NO_WORD, PART_OF_TAG, WordForms, number_lexemes
from nearsyn_spark.stages.writing.lexemes import Sources, make_matrix, match_tags, pool_pairs, read_cells
from nearsyn_spark.stages.writing.links import Relation
from nearsyn_spark.stages.writing.opposites import find_opposites

RANK_DAMPING = 5  # A neighbour's closeness is (RANK_DAMPING + 1) / (RANK_DAMPING + its rank).
CONTEXT_SMOOTHING = 0.75  # of PPMI, as in association.smoothing
# A lexeme keeps as many substitutes as twice the square root of its count, within these limits.
FEWEST_KEPT = 12
MOST_KEPT = 160
DECIMALS = 2

PARTS_OF_RELATION = {
    Relation.ADJECTIVE_NOUN: (Part.ADJ, Part.NOUN),
    Relation.VERB_NOUN: (Part.VERB, Part.NOUN),
    Relation.ADVERB_ADJECTIVE: (Part.ADV, Part.ADJ),
    Relation.ADVERB_VERB: (Part.ADV, Part.VERB),
    Relation.VERB_ADVERB: (Part.VERB, Part.ADV),
    Relation.NOUN_NOUN: (Part.NOUN, Part.NOUN),
}


class Evidence(NamedTuple):
    """Each measure has a value for each pair of a lexeme and a candidate."""

    closeness: Array  # √ of the candidate's closeness among the lexeme's neighbours
    closeness_back: Array  # √ of the lexeme's among the candidate's
    shared_collocates: Array  # √ of the cosine between their collocates
    contrast: Array  # ln(1 + their count in patterns such as `either X or Y`)
    frequency: Array  # ln of how much more frequent the candidate is
    listed: Array  # whether a dictionary has them in one set, or in near ones
    same_sense: Array  # √ of the probability that the lexeme is meant in a sense that the candidate has
    same_sense_both: Array  # √ of the probability that both are meant in one sense
    near_sense: Array  # the same two, for senses that are near each other
    near_sense_both: Array


# These were fitted by softmax regression to the judgments of the development half of Swords (Lee et al. 2021).
WEIGHTS = 1.4, 0.85, 5.8, -1.0, -0.07, 1.2, 0.9, 0.6, 0.6, 1.8


def list_substitutes(sources: Sources) -> pa.Table:
    """Make the `substitutes` table."""
    lexemes, candidates, evidence = gather_evidence(sources)
    likeness = sum(weight * values for weight, values in zip(WEIGHTS, evidence, strict=True))
    return _keep_likest(sources.forms, lexemes, candidates, np.round(likeness, DECIMALS))


def _keep_likest(forms: WordForms, lexemes: Array, candidates: Array, likeness: Array) -> pa.Table:
    order = np.lexsort([-likeness, lexemes])
    # A word that the lexicon lacks may have one lemma as a candidate in several parts of speech.
    pairs = lexemes.astype(np.int64) * forms.size + candidates // len(Part)
    _, first_places = np.unique(pairs[order], return_index=True)
    order = order[np.sort(first_places)]
    limits = (2 * np.sqrt(forms.lemma_counts.ravel())).clip(FEWEST_KEPT, MOST_KEPT)
    kept = order[place_in_run(lexemes[order]) < limits[lexemes[order]]]
    lemmas, parts = np.divmod(lexemes[kept], len(Part))
    substitutes = candidates[kept] // len(Part)
    return pa.table({"word_id": lemmas, "part": parts, "substitute_id": substitutes, "likeness": likeness[kept]})


def gather_evidence(sources: Sources) -> tuple[Array, Array, Evidence]:
    """Return each lexeme with each candidate that may be offered for it, and their measures."""
    forms = sources.forms
    senses, near_sets, _ = sources.dictionary
    members = senses.sign()
    closeness = _pool_neighbours(forms, sources.neighbours).maximum(_find_counterparts(forms))
    same_sense = senses @ members.T
    near_sense = senses @ near_sets @ members.T
    lexemes, candidates = (closeness + closeness.T + same_sense + near_sense).nonzero()

    counts = forms.lemma_counts.ravel()
    contrast_counts = pool_pairs(forms, *columns(sources.contrasts, "first_id", "second_id", "count"))
    contrasts = read_cells(contrast_counts, lexemes, candidates)
    is_listed = read_cells(same_sense + near_sense, lexemes, candidates) > 0
    is_opposed = find_opposites(sources, lexemes, candidates, contrasts, is_listed)
    is_sensitive = np.array([why_sensitive(word) is not None for word in forms.words], bool)
    is_offered = (lexemes != candidates) & ~is_opposed & ~is_sensitive[candidates // len(Part)]
    lexemes = lexemes[is_offered]
    candidates = candidates[is_offered]

    def read(matrix: sparse.csr_array) -> Array:
        return read_cells(matrix, lexemes, candidates)

    # A link between two sets says less the more links each of them has.
    damping = sparse.diags_array(np.maximum(near_sets.sum(axis=1), 1) ** -0.25)
    evidence = Evidence(
        closeness=np.sqrt(read(closeness)),
        closeness_back=np.sqrt(read(closeness.T.tocsr())),
        shared_collocates=np.sqrt(
            _measure_cosines(_weigh_collocates(forms, sources.collocations), lexemes, candidates)
        ),
        contrast=np.log1p(contrasts[is_offered]),
        frequency=np.log1p(counts[candidates]) - np.log1p(counts[lexemes]),
        listed=is_listed[is_offered],
        same_sense=np.sqrt(read(same_sense)),
        same_sense_both=np.sqrt(read(senses @ senses.T)),
        near_sense=np.sqrt(read(near_sense)),
        near_sense_both=np.sqrt(read(senses @ damping @ near_sets @ damping @ senses.T)),
    )
    return lexemes, candidates, evidence


def _pool_neighbours(forms: WordForms, neighbours: pa.Table) -> sparse.csr_array:
    """A lexeme's closeness to another is the mean over its forms, each weighed by the square root of its count."""
    words, others, ranks = columns(neighbours, "word_id", "neighbour_id", "rank")
    closeness = (RANK_DAMPING + 1) / (RANK_DAMPING + ranks)
    places, tags, lexemes, other_lexemes = match_tags(forms, words, others)
    word_weights = np.sqrt(forms.counts)
    weights = word_weights[words[places]] * forms.shares[words[places], tags]
    weights /= forms.sum_by_lexeme(word_weights)[lexemes]
    pooled = make_matrix(forms, lexemes, other_lexemes, weights * closeness[places])

    # A word that the lexicon lacks has no part of speech to go by, so it takes its other neighbours as they are.
    is_mixed = forms.is_unknown[words] & ~forms.is_unknown[others] & (forms.lemmas[others, Tag.FUNCTION] == NO_WORD)
    mixed = number_lexemes(words[is_mixed], Part.UNKNOWN), number_lexemes(others[is_mixed], Part.UNKNOWN)
    return pooled + make_matrix(forms, *mixed, closeness[is_mixed])


def _find_counterparts(forms: WordForms) -> sparse.csr_array:
    """`many` and `much` share no nouns, so no thesaurus finds how close they are."""
    pairs = [(forms.ids[a], forms.ids[b]) for a, b in COUNTERPARTS.items() if a in forms.ids and b in forms.ids]
    lexemes = number_lexemes(np.array(pairs, int).reshape(-1, 2), Part.ADJ)
    return make_matrix(forms, lexemes[:, 0], lexemes[:, 1], np.ones(len(pairs)))


def _weigh_collocates(forms: WordForms, collocations: pa.Table) -> sparse.csr_array:
    """Return a row for each lexeme, of its PPMI with the lemmas on the other side of each relation."""
    firsts, seconds, relations, counts = columns(collocations, "first_id", "second_id", "relation", "count")
    relations = np.where(relations == Relation.VERB_DETERMINER_NOUN, Relation.VERB_NOUN, relations)
    blocks = []
    for relation, (first_part, second_part) in PARTS_OF_RELATION.items():
        rows = relations == relation
        first_lexemes = _find_lexemes(forms, first_part)[firsts[rows]]
        second_lexemes = _find_lexemes(forms, second_part)[seconds[rows]]
        matrix = make_matrix(forms, first_lexemes, second_lexemes, counts[rows])
        blocks += [_weigh_by_ppmi(matrix), _weigh_by_ppmi(matrix.T.tocsr())]
    return sparse.hstack(blocks, format="csr")


def _find_lexemes(forms: WordForms, part: Part) -> Array:
    """For each word that can be of this part of speech, give its lexeme, by the first such tag that it has."""
    lemmas = forms.lemmas[:, part == PART_OF_TAG]
    first_tags = (lemmas != NO_WORD).argmax(axis=1)
    return number_lexemes(lemmas[np.arange(len(lemmas)), first_tags], part)


def _weigh_by_ppmi(counts: sparse.csr_array) -> sparse.csr_array:
    """PPMI = max(0, ln P(context | lexeme) / P(context)), where P(context) is smoothed."""
    cells = counts.tocoo()
    smoothed = counts.sum(axis=0) ** CONTEXT_SMOOTHING
    ratios = cells.data / counts.sum(axis=1)[cells.row] * smoothed.sum() / smoothed[cells.col]
    is_kept = ratios > 1
    return sparse.csr_array((np.log(ratios[is_kept]), (cells.row[is_kept], cells.col[is_kept])), counts.shape)


def _measure_cosines(vectors: sparse.csr_array, rows: Array, others: Array) -> Array:
    lengths = np.sqrt(vectors.power(2).sum(axis=1))
    used_columns, indices = np.unique(vectors.indices, return_inverse=True)
    offsets = vectors.indptr.astype(np.int64)
    values = vectors.data.astype(np.float64)
    pairs = rows.astype(np.int64), others.astype(np.int64)
    products = _multiply_rows(offsets, indices.astype(np.uint32), values, len(used_columns), *pairs)
    return products / np.maximum(lengths[rows] * lengths[others], np.finfo(np.float32).tiny)


@kernel
def _multiply_rows(offsets: Array, indices: Array, values: Array, width: int, rows: Array, others: Array) -> Array:
    """products[n] = Σ matrix[rows[n], c] · matrix[others[n], c]. A row is laid out once for each run of `rows`."""
    products = np.zeros(len(rows))
    dense = np.zeros(width)
    for pair in range(len(rows)):
        row = rows[pair]
        if pair == 0 or row != rows[pair - 1]:
            for at in range(offsets[row], offsets[row + 1]):
                dense[indices[at]] = values[at]
        total = 0.0
        for at in range(offsets[others[pair]], offsets[others[pair] + 1]):
            total += dense[indices[at]] * values[at]
        products[pair] = total
        if pair + 1 == len(rows) or row != rows[pair + 1]:
            for at in range(offsets[row], offsets[row + 1]):
                dense[indices[at]] = 0
    return products
