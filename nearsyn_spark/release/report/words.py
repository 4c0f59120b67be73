"""What a report holds for each word, as columns of whole numbers. A word is named by its place among those shown."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.language.stop_words import count_function_words
from nearsyn_spark.numeric.arrays import Array, columns, place_in_run, positions_in, strongest, whole_runs
from nearsyn_spark.release.release import Release
from nearsyn_spark.release.report.reasons import find_reasons
from nearsyn_spark.stages.association.measures import llr
from nearsyn_spark.stages.association.tables import Contexts
from nearsyn_spark.stages.clustering.tables import Clusters
from nearsyn_spark.stages.query import ReleaseTables

NEIGHBOURS = 12
# A frequent word has more contexts worth showing. These keep the page of 50,000 words small enough to mail.
MOST_CONTEXTS = 200
LEAST_CONTEXTS = 25
HALVED_AT_RANK = 4500
LEAST_CONTEXT_COUNT = 2
WORDS_WITH_SENSES = 20_000
WORDS_A_SENSE = 8

# Some rows of the words' lists. `word` and `other` are places among the shown words, or -1 for a word that is not
# shown. Each word's rows are in the order to show them in.
Columns = dict[str, Array]


def word_columns(release: Release, is_shown: Array) -> Columns:
    """Columns with a value for each shown word, and for each kind of list, `KIND.lengths` and the lists end to end."""
    tables = release.tables
    records = tables.records
    shown_words = pa.array([tables.words[id] for id in np.flatnonzero(is_shown)], pa.string())
    result = {"counts": tables.word_counts[is_shown]}
    if "thesaurus" in records:
        result |= _join_lists("neighbours", _neighbours(tables, shown_words), len(shown_words))
    if "contexts" in records and tables.facts(Contexts).context != "document":
        result |= _join_lists("contexts", _contexts(release, is_shown), len(shown_words))
    if "neighbours.other" in result and "contexts.other" in result:
        result |= find_reasons(release, is_shown, result, count_function_words(len(tables.words)))
    if "senses" in records:
        result |= _join_lists("senses", _senses(tables, shown_words), len(shown_words))
    if "clusters" in records and tables.facts(Clusters).items == "words":
        result["cluster"] = _likeliest_clusters(tables)[is_shown]
    return result


def _join_lists(kind: str, batches: Iterable[Columns], shown_count: int) -> Columns:
    kept = []
    for batch in batches:
        are_both_shown = (batch["word"] >= 0) & (batch["other"] >= 0)
        kept.append({name: values[are_both_shown] for name, values in batch.items()})
    if not kept:
        return {}
    rows = {name: np.concatenate([batch[name] for batch in kept]) for name in kept[0]}
    words = rows.pop("word")
    by_word = np.argsort(words, kind="stable")
    lists = {f"{kind}.{name}": values[by_word] for name, values in rows.items()}
    return lists | {f"{kind}.lengths": np.bincount(words, minlength=shown_count)}


def _neighbours(tables: ReleaseTables, shown_words: pa.Array) -> Iterator[Columns]:
    for batch in tables.batches("thesaurus"):
        rows = batch.filter(pc.less_equal(batch["rank"], NEIGHBOURS))
        yield {
            "word": positions_in(rows["word"], shown_words),
            "other": positions_in(rows["neighbour"], shown_words),
            "score": np.rint(100 * rows["similarity"].to_numpy().clip(0)),  # in hundredths
            "antonym": rows["antonym"].fill_null(False).to_numpy(),
        }


def _senses(tables: ReleaseTables, shown_words: pa.Array) -> Iterator[Columns]:
    """A row for each of the first words of each sense, for the frequent words that have several senses."""
    rows = tables.read("senses")
    word = positions_in(rows["word"], shown_words[:WORDS_WITH_SENSES])
    is_kept = np.isin(word, word[rows["sense"].to_numpy() > 1]) & (word >= 0)
    rows = rows.filter(is_kept)
    members = pc.list_slice(rows["words"].combine_chunks(), 0, WORDS_A_SENSE)
    of_member = pc.list_parent_indices(members).to_numpy()
    yield {
        "word": word[is_kept][of_member],
        "other": positions_in(members.flatten(), shown_words),
        "sense": rows["sense"].to_numpy()[of_member],
        "share": np.rint(100 * rows["share"].to_numpy())[of_member],  # in hundredths
    }


def _contexts(release: Release, is_shown: Array) -> Iterator[Columns]:
    """Each word's strongest contexts by log-likelihood."""
    marginals = release.collocations.marginals
    place_of_id = np.where(is_shown, np.cumsum(is_shown) - 1, -1)
    last_shown_id = np.flatnonzero(is_shown).max(initial=-1)
    for batch in whole_runs(release.tables.batches("contexts"), "word_id"):
        if batch["word_id"][0].as_py() > last_shown_id:
            return
        rows, cells = marginals.cells(batch, LEAST_CONTEXT_COUNT)
        word_ids, context_ids, counts = columns(rows, "word_id", "context_id", "count")
        scores = llr(cells)
        kept = np.flatnonzero((scores > 0) & is_shown[context_ids])
        kept = kept[strongest(word_ids[kept], scores[kept], MOST_CONTEXTS)]
        kept = kept[np.lexsort((-scores[kept], word_ids[kept]))]
        kept = kept[place_in_run(word_ids[kept]) < _contexts_allowed(word_ids[kept])]
        yield {
            "word": place_of_id[word_ids[kept]],
            "other": place_of_id[context_ids[kept]],
            "relation": positions_in(rows["relation"].take(kept), marginals.relations),
            "count": counts[kept],
        }


def _contexts_allowed(ranks: Array) -> Array:
    """MOST_CONTEXTS / √(1 + 3·rank / HALVED_AT_RANK), but at least LEAST_CONTEXTS."""
    return (MOST_CONTEXTS / np.sqrt(1 + 3 * ranks / HALVED_AT_RANK)).clip(LEAST_CONTEXTS)


def _likeliest_clusters(tables: ReleaseTables) -> Array:
    """For each word, its likeliest cluster's number plus 1, or 0 if it is in none."""
    rows = tables.read("clusters", "id", "cluster", "probability").sort_by("probability")
    ids, clusters = columns(rows, "id", "cluster")
    likeliest = np.zeros(len(tables.words), np.int64)
    likeliest[ids] = clusters + 1  # Of a word's rows, the last one counts.
    return likeliest
