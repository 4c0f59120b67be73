"""The ids and names of a corpus's documents: `FILE`, or `FILE#3` for the third of several in it."""

import posixpath
import re

import numpy as np
import pyarrow as pa

from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.numeric.arrays import Array

NUMBERED_NAME = re.compile(r"(.*)#([0-9]+)", re.DOTALL)


class Documents:
    def __init__(self, rows: pa.Table) -> None:
        """Take the rows of the `documents` table, which has one for each file."""
        self._files = rows["file"].to_pylist()
        self._first_ids = rows["first_id"].to_numpy()
        self._sizes = rows["documents"].to_pylist()

    def names(self, ids: Array) -> list[str]:
        places = np.searchsorted(self._first_ids, ids, "right") - 1
        numbers = ids - self._first_ids[places] + 1
        return [
            self._files[place] if self._sizes[place] == 1 else f"{self._files[place]}#{number}"
            for place, number in zip(places.tolist(), numbers.tolist(), strict=True)
        ]

    def id_of(self, name: str) -> int:
        """Return a document's id. The end of a file's path is enough, if only one ends so."""
        numbered = NUMBERED_NAME.fullmatch(name)
        file = numbered[1] if numbered else name
        number = int(numbered[2]) if numbered else 1
        place = self._find_file(file)
        size = self._sizes[place]
        if not 1 <= number <= size or (size > 1 and not numbered):
            raise UsageError(f"{file} holds {size:,} documents: write {file}#1 for the first, or see corpus.document")
        return int(self._first_ids[place]) + number - 1

    def _find_file(self, ending: str) -> int:
        places = [place for place, file in enumerate(self._files) if f"/{file}".endswith(f"/{ending}")]
        if len(places) != 1:
            hint = "" if places else nearest_hint(ending, map(posixpath.basename, self._files), or_all=False)
            raise UsageError(f"{len(places)} files of the corpus are named {ending!r}{hint}")
        return places[0]
