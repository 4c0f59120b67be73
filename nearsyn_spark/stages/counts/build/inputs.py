"""The rows of the `inputs` table: how each file that was found was read, or why it was not."""

import logging
from collections import Counter, defaultdict
from typing import Any

from nearsyn_spark.stages.counts.build.supply import StoredSupply

log = logging.getLogger("nearsyn")


def describe_files(supply: StoredSupply) -> list[dict[str, Any]]:
    corpus = supply.corpus
    rows: Counter[str] = Counter()
    bad_rows: Counter[str] = Counter()
    for key, report in corpus.reports.items():
        name = corpus.pieces[key].source.name
        rows[name] += report.rows
        bad_rows[name] += sum(report.rejected.values())

    orders: dict[str, list[int]] = defaultdict(list)
    homes: dict[str, str] = {}
    notes: dict[str, str] = {}
    for ngrams in supply.ngram_corpora:
        note = "; ".join(ngrams.notes())
        if note:
            log.warning("%s: %s", ngrams.name, note)
        for length, order in ngrams.orders.items():
            for name in order.files:
                orders[name].append(length)
                homes[name] = ngrams.name
                notes[name] = note

    return [
        {
            "file": item.source.name,
            "bytes": item.source.size,
            "modified": item.source.modified,
            "read": not item.reason,
            "format": item.verdict.reader if item.verdict else "",
            "corpus": homes.get(item.source.name, item.home),
            "orders": orders[item.source.name],
            "rows": rows[item.source.name],
            "bad_rows": bad_rows[item.source.name],
            "note": item.reason or notes.get(item.source.name, ""),
        }
        for item in corpus.inputs
    ]
