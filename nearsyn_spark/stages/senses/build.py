"""The `senses` stage. Every worker gets the top of each word's list, and clusters the whole lists of some words."""

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import Array, columns, offsets_of, place_in_run, ranges, whole_runs
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.stages.counts.tables import Vocabulary
from nearsyn_spark.stages.nodes import setting, table, value
from nearsyn_spark.stages.senses import MOST_WORDS
from nearsyn_spark.stages.senses.induction import LINKS_A_WORD, NO_WORD, Senses, induce_senses
from nearsyn_spark.stages.similarity.lexicon import Lexicon
from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store import layouts

# A rare word's further neighbours are accidents, so it has as many clustered as it has occurrences, within bounds.
FEWEST_CLUSTERED = 50
MOST_CLUSTERED = 200
# In a small vocabulary, a list runs on into words that have next to nothing in common with its word. A neighbour
# must have this fraction of the nearest one's similarity, as nearly all do in a large vocabulary.
LEAST_RELATIVE_SIMILARITY = 1 / 8
SHARE_DECIMALS = 4


@value
def has_all_lists(queries: str = setting("similarity.queries")) -> bool:
    """Senses need the neighbours' own lists too."""
    return not queries


@table(layouts.SENSES, when=has_all_lists)
def senses(
    candidates: BuiltTable, vocabulary: Vocabulary, lexicon: Lexicon, words_kept: int = setting("senses.words")
) -> Flow[pa.Table]:
    lists = candidates.scan(keep_order=True).pipe(lambda batches: whole_runs(batches, "word_id"))
    words = min(vocabulary.rows, MOST_WORDS)
    nearest = _collect_nearest(lists, words)
    depths = vocabulary.counts[:words].clip(FEWEST_CLUSTERED, MOST_CLUSTERED)
    shared = lists.cluster.broadcast((nearest, depths, vocabulary.words[:words], lexicon.is_word, lexicon.base))

    def cluster_lists(rows: pa.Table) -> pa.Table:
        nearest, depths, spellings, is_word, base = shared.value
        word, neighbour, rank = _near_enough(rows, words, MOST_CLUSTERED)
        is_kept = (rank <= depths[word]) & is_word[word] & is_word[neighbour]
        # A word's other forms have all of its senses, and would tie them together.
        is_kept &= base[word] != base[neighbour]
        return _to_rows(induce_senses(word[is_kept], neighbour[is_kept], nearest), spellings, words_kept)

    return lists.map(cluster_lists)


def _near_enough(lists: pa.Table, words: int, depth: int) -> tuple[Array, Array, Array]:
    """Return the word, the neighbour and the rank of the useful rows of whole lists, among the first `words` words."""
    word, neighbour, rank, similarity = columns(lists, "word_id", "neighbour_id", "rank", "similarity")
    greatest = similarity[np.arange(len(rank)) - (rank - 1)]
    is_near = (rank <= depth) & (similarity > 0) & (similarity >= LEAST_RELATIVE_SIMILARITY * greatest)
    kept = np.flatnonzero(is_near & (word < words) & (neighbour < words))
    return word[kept], neighbour[kept], rank[kept]


def _collect_nearest(lists: Flow[pa.Table], words: int) -> Array:
    """Return a row of each word's nearest, padded with NO_WORD."""

    def as_matrix(rows: pa.Table) -> tuple[Array, Array]:
        word, neighbour, rank = _near_enough(rows, words, LINKS_A_WORD)
        ids, row = np.unique(word, return_inverse=True)
        matrix = np.full((len(ids), LINKS_A_WORD), NO_WORD, np.int32)
        matrix[row, rank - 1] = neighbour
        return ids, matrix

    nearest = np.full((words, LINKS_A_WORD), NO_WORD, np.int32)
    for ids, matrix in lists.map(as_matrix).collect():
        nearest[ids] = matrix
    return nearest


def _to_rows(induced: Senses, spellings: pa.Array, words_kept: int) -> pa.Table:
    lengths = np.minimum(induced.sizes, words_kept)
    members = induced.members[ranges(offsets_of(induced.sizes)[:-1], lengths)]
    return pa.table(
        {
            "word": spellings.take(induced.words),
            "sense": place_in_run(induced.words) + 1,
            "share": induced.shares.round(SHARE_DECIMALS),
            "words": pa.ListArray.from_arrays(offsets_of(lengths).astype(np.int32), spellings.take(members)),
        }
    )
