"""Other remote stores, such as HDFS, as look-ups read them through pyarrow."""

import posixpath
from typing import BinaryIO

from pyarrow import fs

from nearsyn_spark.errors import InputError
from nearsyn_spark.store.entries import Entry


class ArrowFiles:
    def __init__(self, url: str) -> None:
        try:
            self._system, self._inner_path = fs.FileSystem.from_uri(url)
        except (OSError, ValueError) as error:
            raise InputError(
                f"{url} cannot be reached without Spark ({error}): `./submit.sh pull` copies it here"
            ) from None
        self._url = url

    def _inner(self, path: str) -> str:
        """Translate a URL to the path by which pyarrow knows the file."""
        return posixpath.normpath(posixpath.join(self._inner_path, posixpath.relpath(path, self._url)))

    def list(self, folder: str) -> list[Entry]:
        children = self._system.get_file_info(fs.FileSelector(self._inner(folder), allow_not_found=True))
        return sorted(
            Entry(f"{folder}/{child.base_name}", child.size or 0, child.mtime_ns or 0, not child.is_file)
            for child in children
        )

    def open(self, path: str) -> BinaryIO:
        return self._system.open_input_file(self._inner(path))
