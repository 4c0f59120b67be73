"""What a report holds for each word, as columns of whole numbers. A word is named by its place among those shown."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import Array, columns, place_in_run, positions_in, strongest, whole_runs
from nearsyn_spark.release.release import Release
from nearsyn_spark.stages.association.measures import llr
from nearsyn_spark.stages.query import ReleaseTables

NEIGHBOURS = 12
# A frequent word has more contexts worth showing: this many, falling with its rank.
MOST_CONTEXTS, LEAST_CONTEXTS, HALVED_BY_RANK = 200, 25, 4500
Rows = dict[str, Array]  # `word` and `other` are ids. Each word's rows are in the order to show.


def _ids(tables: ReleaseTables, rows: pa.Table, *names: str) -> Iterator[Array]:
    return (positions_in(rows[name], tables.words) for name in names)


def _neighbours(tables: ReleaseTables) -> Iterator[Rows]:
    rows = tables.nearest(NEIGHBOURS)
    word, other = _ids(tables, rows, "word", "neighbour")
    score, antonym = rows["similarity"].to_numpy().clip(0), rows["antonym"].fill_null(False).to_numpy()
    yield {"word": word, "other": other, "score": np.rint(100 * score), "antonym": antonym}


def _synonyms(tables: ReleaseTables) -> Iterator[Rows]:
    rows = tables.read("synonyms")
    passed = rows.filter(rows["probability"].to_numpy() >= tables.settings.export.threshold)
    first, second = _ids(tables, passed, "word", "synonym")
    yield {"word": np.append(first, second), "other": np.append(second, first)}


def _contexts(release: Release, shown: Array) -> Iterator[Rows]:
    marginals = release.collocations.marginals
    for batch in whole_runs(release.tables.batches("contexts"), "word_id"):
        if not shown[batch["word_id"][0].as_py() :].any():
            return
        rows, cells = marginals.cells(batch, 2)
        (word, context, count), score = columns(rows, "word_id", "context_id", "count"), llr(cells)
        keep = np.flatnonzero((score > 0) & shown[context])
        keep = keep[strongest(word[keep], score[keep], MOST_CONTEXTS)]
        keep = keep[np.lexsort((-score[keep], word[keep]))]
        allowed = (MOST_CONTEXTS / np.sqrt(1 + 3 * word[keep] / HALVED_BY_RANK)).clip(LEAST_CONTEXTS)
        keep = keep[place_in_run(word[keep]) < allowed]
        relation = positions_in(rows["relation"].take(keep), marginals.relations)
        yield {"word": word[keep], "other": context[keep], "relation": relation, "count": count[keep]}


def _lists(kind: str, batches: Iterable[Rows], shown: Array) -> dict[str, Array]:
    if not (found := list(batches)):
        return {}
    rows, place = {name: np.concatenate([own[name] for own in found]) for name in found[0]}, np.cumsum(shown) - 1
    keep = np.flatnonzero(shown[rows["word"]] & shown[rows["other"]])
    word, rows["other"] = place[rows.pop("word")[keep]], place[rows["other"]]
    lists = {f"{kind}.{name}": own[keep[np.argsort(word, kind="stable")]] for name, own in rows.items()}
    return lists | {f"{kind}.lengths": np.bincount(word, minlength=shown.sum())}


def word_columns(release: Release, shown: Array) -> dict[str, Array]:
    tables, records = release.tables, release.tables.records
    found = {"counts": tables.word_counts[shown]}
    if "thesaurus" in records:
        found |= _lists("neighbours", _neighbours(tables), shown)
    if "synonyms" in records:
        found |= _lists("synonyms", _synonyms(tables), shown)
    if "contexts" in records and records["contexts"].facts["context"] != "document":
        found |= _lists("contexts", _contexts(release, shown), shown)
    if "clusters" in records and records["clusters"].facts["items"] == "words":
        id, cluster = columns(tables.read("clusters").sort_by("probability"), "id", "cluster")
        likeliest = np.zeros(len(shown), np.int64)
        likeliest[id] = cluster + 1
        found["cluster"] = likeliest[shown]
    return found
