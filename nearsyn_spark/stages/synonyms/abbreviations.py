"""From single definitions to each short form's long forms, and how much of its use each accounts for."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import fuzz, process

from nearsyn_spark.numeric.arrays import columns, place_in_run, ranges, run_starts
from nearsyn_spark.store import layouts

SUMS = pa.schema({"short": pa.string(), "long": pa.string(), "count": pa.int64(), "cost": pa.float64()})
MOST_LONG_FORMS = 12  # of one short form
# Long forms that have this percentage of their letters in common are wordings of one meaning.
SAME_MEANING = 75


def sum_definitions(tables: Iterable[pa.Table]) -> pa.Table:
    """Add up rows of SUMS."""
    rows = pa.concat_tables([SUMS.empty_table(), *tables])
    sums = rows.group_by(["short", "long"], use_threads=False).aggregate([("count", "sum"), ("cost", "min")])
    return pa.table([sums["short"], sums["long"], sums["count_sum"], sums["cost_min"]], SUMS)


def share_out(sums: pa.Table) -> pa.Table:
    """Give rows of `abbreviations`, from all the definitions of some short forms."""
    if not len(sums):
        return layouts.ABBREVIATIONS.schema.empty_table()
    rows = sums.sort_by([("short", "ascending"), ("count", "descending"), ("long", "ascending")])
    short = rows["short"].combine_chunks().dictionary_encode().indices.to_numpy()
    totals = np.bincount(short, rows["count"].to_numpy())
    is_kept = place_in_run(short) < MOST_LONG_FORMS
    rows = rows.filter(is_kept)
    short = short[is_kept]

    [counts] = columns(rows, "count")
    sizes = np.bincount(short)[short]
    one = np.repeat(np.arange(len(rows)), sizes)
    other = ranges(run_starts(short)[short], sizes)
    long = np.array(pc.replace_substring(rows["long"], "-", " ").to_pylist(), object)
    agree = process.cpdist(long[one], long[other], scorer=fuzz.ratio) >= SAME_MEANING
    return rows.append_column("share", pa.array(np.bincount(one, counts[other] * agree) / totals[short]))
