"""Terms and keywords, from a release."""

import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.terms.measures import DIRECTIONS
from nearsyn_spark.store import layouts


def _choose_measure(rows: pa.Table, asked: str | None) -> str:
    """Return the column that was asked for, or else the best one that the corpus could fill."""
    available = [name for name in DIRECTIONS if rows[name].null_count < len(rows) or name == "count"]
    if not asked:
        return available[0]
    measure = asked.replace("-", "_")
    if measure in available:
        return measure
    if measure not in DIRECTIONS:
        raise UsageError(f"this release has no measure {measure!r}{nearest_hint(measure, available)}")
    needs = "terms.reference" if measure in ("llr", "ratio") else "a corpus of documents"
    raise UsageError(f"this release has no measure {measure!r}: it needs {needs}")


def rank_terms(tables: ReleaseTables, measure: str | None, min_count: int) -> pa.Table:
    """Return the words that have a letter, the likeliest terms first, with that measure as the second column."""
    rows = tables.read("terms")
    measure = _choose_measure(rows, measure)
    is_frequent = pc.greater_equal(rows["count"], min_count)
    has_letter = pc.match_substring_regex(rows["word"], r"\pL")
    order = [(measure, "descending" if DIRECTIONS[measure] > 0 else "ascending"), ("count", "descending")]
    other_columns = [name for name in rows.column_names if name not in ("word", measure)]
    return rows.filter(pc.and_(is_frequent, has_letter)).sort_by(order).select(["word", measure, *other_columns])


def find_keywords(tables: ReleaseTables, category: str | None, document: str | None) -> pa.Table:
    """Return the words most strongly tied to a document, to a category, or else to each category."""
    if document is not None:
        tables.record("document_terms")  # If the stage has not run, this says so before any name is looked for.
        return tables.rows(layouts.DOCUMENT_TERMS, tables.documents.id_of(document))
    if category is None:
        return tables.read("category_terms")
    rows = tables.rows(layouts.CATEGORY_TERMS, category)
    if not len(rows):
        categories = pc.unique(tables.read("category_terms", "category")["category"]).to_pylist()
        raise UsageError(f"there is no category {category!r} with terms of its own{nearest_hint(category, categories)}")
    return rows
