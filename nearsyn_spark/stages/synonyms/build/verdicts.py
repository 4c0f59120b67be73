"""The judged pairs, and those of them that may be synonyms. The driver judges, since their number is bounded."""

import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.stages.counts.build.supply import StoredSupply
from nearsyn_spark.stages.nodes import table
from nearsyn_spark.stages.synonyms.build.terms import has_substitutes
from nearsyn_spark.stages.synonyms.classifier import load_forest
from nearsyn_spark.stages.synonyms.evidence import Evidence
from nearsyn_spark.stages.synonyms.judge import judge_pairs
from nearsyn_spark.stages.synonyms.notes import LEAST_PROBABILITY, describe_evidence
from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store import layouts

LISTING_DISTANCE = 2  # Terms that are listed together have a comma or a conjunction between them.


@table(layouts.TERM_PAIRS, when=has_substitutes)
def term_pairs(pair_evidence: Evidence, supply: StoredSupply) -> pa.Table:
    shows_lists = supply.reach >= LISTING_DISTANCE and supply.longest_rows().rows > 0
    rows = judge_pairs(pair_evidence, load_forest(), shows_lists)
    return rows.sort_by([("word", "ascending"), ("synonym", "ascending")])


@table(layouts.SYNONYMS, when=has_substitutes)
def synonyms(term_pairs: BuiltTable) -> pa.Table:
    """The likeliest pair comes first, and of one pair's forms the commonest."""
    rows = term_pairs.read().filter((pc.field("probability") >= LEAST_PROBABILITY) & (pc.field("veto") == ""))
    evidence = ["; ".join(describe_evidence(pair)) for pair in rows.to_pylist()]
    rows = rows.append_column("evidence", pa.array(evidence, pa.string()))
    return rows.sort_by([("probability", "descending"), ("word_count", "descending")])
