"""The bundle that `pull --writing` makes: the tables that `choose`, `suggest` and `check` read, in little space.

Counts stay exact. Vectors and weights are rounded, and large classifiers lose their weakest features.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.errors import UsageError
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.settings.methods import DEFAULT_METHOD
from nearsyn_spark.stages.choice.model import CombinedModel, read_model
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store import layouts
from nearsyn_spark.store.mirror import Selection
from nearsyn_spark.store.repacking import BYTE_BY_BYTE, DIFFERENCES, Repacking
from nearsyn_spark.store.tables import code_version

# Numbers are rounded to multiples of these, so that a column has few distinct values.
VECTOR_STEP = 2**-8
SIMILARITY_STEP = 2**-10
WEIGHT_STEP = 2**-5

# A larger table of classifiers keeps this much of its features. With all of WordNet, the bundle is then under 300 MB.
MOST_UNPRUNED_BYTES = 700_000_000
MODELS_A_ROW_GROUP = 8  # With one each, parquet's footers would be eight times as long.


def select_tables(tables: ReleaseTables) -> Selection:
    """Say how to write each table of the bundle that the release has."""
    if not {"classifiers", "substitutes"} & tables.records.keys():
        raise UsageError("this release has nothing for writing tools: add `writing` or `train` to refresh.stages")
    version = code_version(__name__)
    repackings = [
        Repacking(layouts.VOCABULARY, version, encodings={"id": DIFFERENCES}),
        Repacking(layouts.COOCCURRENCE, version, encodings={"second_id": DIFFERENCES}),
        Repacking(layouts.CONTEXTS, version, encodings={"context_id": DIFFERENCES}),
        Repacking(layouts.PATTERNS, version, encodings={"second_id": DIFFERENCES}),
        Repacking(layouts.THESAURUS, version, _round_similarities),
        Repacking(layouts.VECTORS, version, _round_vectors, encodings={"id": DIFFERENCES}),
        Repacking(layouts.SYNSETS, version, encodings={"id": DIFFERENCES}),
        Repacking(layouts.MEMBERS, version),
        Repacking(layouts.FORMS, version),
        Repacking(layouts.WORD_FORMS, version, encodings={"id": DIFFERENCES}),
        Repacking(layouts.FREQUENT_BIGRAMS, version, encodings={"second_id": DIFFERENCES}),
        Repacking(layouts.COLLOCATIONS, version, encodings={"second_id": DIFFERENCES}),
        Repacking(layouts.SUBSTITUTES, version, encodings={"likeness": BYTE_BY_BYTE}),
    ]
    if "classifiers" in tables.records:
        repackings.append(_repack_classifiers(tables, version))
    return {repacking.layout.name: repacking for repacking in repackings if repacking.layout.name in tables.records}


def _round(values: Array, step: float) -> Array:
    return np.rint(values / step) * step + 0.0  # Adding zero turns −0 into 0.


def _round_similarities(rows: pa.Table) -> pa.Table:
    rounded = _round(rows["similarity"].to_numpy(), SIMILARITY_STEP)
    return rows.drop_columns("similarity").append_column("similarity", pa.array(rounded))


def _round_vectors(rows: pa.Table) -> pa.Table:
    vectors = rows["vector"].combine_chunks()
    rounded = pa.ListArray.from_arrays(vectors.offsets, _round(vectors.values.to_numpy(), VECTOR_STEP))
    return rows.drop_columns("vector").append_column("vector", rounded)


def _repack_classifiers(tables: ReleaseTables, version: str) -> Repacking:
    set_sizes = pc.list_value_length(tables.read("synsets", "words")["words"]).to_numpy()
    stored_bytes = sum(entry.size for entry in tables.files.list(tables.record("classifiers").folder(tables.store)))
    kept_fraction = min(1, MOST_UNPRUNED_BYTES / max(stored_bytes, 1))
    return Repacking(
        replace(layouts.CLASSIFIERS, row_group=MODELS_A_ROW_GROUP),
        version,
        partial(_shrink_classifiers, set_sizes, kept_fraction),
        encodings={"features.list.element": BYTE_BY_BYTE},
        facts={"methods": [DEFAULT_METHOD]},
    )


def _shrink_classifiers(set_sizes: Array, kept_fraction: float, rows: pa.Table) -> pa.Table:
    """Keep only the default method's rows, without their evaluation."""
    rows = rows.filter(pc.field("method") == DEFAULT_METHOD)
    shrunk: list[dict[str, Any]] = []
    for place, synset_id in enumerate(rows["synset_id"].to_pylist()):
        model = read_model(rows.slice(place, 1), set_sizes[synset_id])
        assert isinstance(model, CombinedModel)
        shrunk.append(shrink_model(model, kept_fraction).to_row(synset_id) | {"evaluation": []})
    return pa.Table.from_pylist(shrunk, layouts.CLASSIFIERS.schema)


def shrink_model(model: CombinedModel, kept_fraction: float) -> CombinedModel:
    """Keep that fraction of the features, those whose weights differ most among the members, and round all weights."""
    strongest_first = np.argsort(-np.ptp(model.weights, axis=1), kind="stable")
    kept = np.sort(strongest_first[: round(kept_fraction * len(model.features))])
    weights = _round(model.weights[kept], WEIGHT_STEP)
    return replace(model, features=model.features[kept], weights=weights, dense=_round(model.dense, WEIGHT_STEP))
