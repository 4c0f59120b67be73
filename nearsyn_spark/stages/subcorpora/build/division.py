"""Which subcorpus each row of a corpus belongs to."""

import logging
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.segment import Segment
from nearsyn_spark.errors import UsageError
from nearsyn_spark.stages.counts.build.groups import categories_of_records, paths_of_pieces
from nearsyn_spark.stages.counts.build.supply import StoredSupply
from nearsyn_spark.stages.subcorpora.periods import find_period, name_period

log = logging.getLogger("nearsyn")
MOST_SUBCORPORA = 1000  # Each is a task, and a pass over every segment that holds some of it.
NO_CATEGORY = "(none)"
UNDATED = "(undated)"


@dataclass(frozen=True)
class Division:
    """A row belongs where its own category does, or else where its piece of a file does."""

    names: list[str]
    years: list[int | None]  # the first of each period
    of_category: dict[str, int]
    of_piece: dict[int, int]

    def split(self, segment: Segment) -> Iterator[tuple[int, Segment]]:
        """Yield each subcorpus that has rows in a segment, with those rows."""
        if len(segment.categories):
            used, places = np.unique(segment.categories, return_inverse=True)
            of_rows = np.array([self.of_category[name] for name in segment.words.take(used).to_pylist()])[places]
        else:
            uncategorised = self.of_category.get("", 0)
            of_pieces = [self.of_piece.get(piece, uncategorised) for piece in segment.pieces.tolist()]
            of_rows = np.repeat(of_pieces, segment.piece_rows)
        for subcorpus in np.unique(of_rows).tolist():
            yield subcorpus, segment.select(of_rows == subcorpus)

    def to_rows(self) -> pa.Table:
        return pa.table({"id": range(len(self.names)), "name": self.names, "year": pa.array(self.years, pa.int32())})


def divide_corpus(supply: StoredSupply, category: str, period: int) -> Division:
    """Divide a corpus by its categories or, with a length of period, by the years in them."""
    if not supply.has_documents and not period:
        raise UsageError("n-grams have no categories: for the subcorpora of Google Books, set corpus.period=10")
    categories = categories_of_records(supply) if category != "folder" or not supply.has_documents else []
    if category == "folder":  # Text beside Google Books goes by its files.
        categories = [name for name in categories if name]
    labels_of_pieces = _label_pieces(supply, period) if category == "folder" else {}
    labels = {*categories, *labels_of_pieces.values()}
    if period:
        year_of = {label: find_period(label, period) for label in labels}
        _check_dates(year_of)
        name_of = {label: UNDATED if year is None else name_period(year, period) for label, year in year_of.items()}
    else:
        year_of = dict.fromkeys(labels)
        name_of = {label: label or NO_CATEGORY for label in labels}
    years = {name_of[label]: year_of[label] for label in labels}
    if len(years) > MOST_SUBCORPORA:
        raise UsageError(
            f"the corpus has {len(years):,} categories or periods, and the limit is {MOST_SUBCORPORA:,}: choose "
            "another corpus.category; or, if they are dates, set corpus.period"
        )
    ids = {name: id for id, name in enumerate(sorted(years))}
    return Division(
        names=list(ids),
        years=[years[name] for name in ids],
        of_category={label: ids[name_of[label]] for label in categories},
        of_piece={piece: ids[name_of[label]] for piece, label in labels_of_pieces.items()},
    )


def _label_pieces(supply: StoredSupply, period: int) -> dict[int, str]:
    """Return the folder of each piece of text; or for periods its path, since the year may be in the file's name."""
    labels = {}
    for piece, path in paths_of_pieces(supply).items():
        if supply.corpus.pieces[piece].content != "ngrams":
            labels[piece] = path if period else posixpath.dirname(path) or "."
    return labels


def _check_dates(year_of: dict[str, int | None]) -> None:
    undated = sorted(label for label, year in year_of.items() if year is None)
    if undated and len(undated) == len(year_of):
        raise UsageError(
            f"corpus.period is set, but no category has a year ({undated[-1][:80]!r} is one): put the years in the "
            "names of folders or files, or name a field of dates in corpus.category"
        )
    if undated:
        log.warning("%d files or categories have no year, and make the subcorpus %s", len(undated), UNDATED)
