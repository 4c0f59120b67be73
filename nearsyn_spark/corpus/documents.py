"""The ids and names of a corpus's documents: `FILE`, or `FILE#3` for the third of several in it."""

import numpy as np
import pyarrow as pa

from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.numeric.arrays import Array


class Documents:
    def __init__(self, rows: pa.Table) -> None:
        """From the `documents` table."""
        self.firsts, self.sizes = rows["first_id"].to_numpy(), rows["documents"].to_pylist()
        self.files = rows["file"].to_pylist()

    def names(self, ids: Array) -> list[str]:
        places = np.searchsorted(self.firsts, ids, "right") - 1
        return [
            self.files[at] if self.sizes[at] == 1 else f"{self.files[at]}#{number}"
            for at, number in zip(places.tolist(), (ids - self.firsts[places] + 1).tolist(), strict=True)
        ]

    def id_of(self, name: str) -> int:
        """The end of a file's path is enough, if only one ends so."""
        file, _, number = name.rpartition("#") if name.rpartition("#")[2].isdigit() and "#" in name else (name, "", "")
        found = [at for at, own in enumerate(self.files) if f"/{own}".endswith(f"/{file}")]
        if len(found) != 1:
            hint = nearest_hint(file, [own.rpartition("/")[2] for own in self.files], or_all=False)
            raise UsageError(f"{len(found)} files of the corpus are named {file!r}{'' if found else hint}")
        size = self.sizes[found[0]]
        if not 1 <= int(number or size == 1) <= size:
            raise UsageError(f"{file} holds {size:,} documents: write {file}#1 for the first, or see corpus.document")
        return int(self.firsts[found[0]]) + int(number or 1) - 1
