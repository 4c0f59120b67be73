"""The zip archive that holds the parts of a Word file or of a book."""

import io
import zipfile

from nearsyn_spark.corpus.extraction import BrokenDocument, NoText

# Of the parts that are read, together. Pictures are never unpacked.
MAX_UNPACKED_BYTES = 128 << 20
# Office wraps a file that has a password in its older kind of container.
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"


class Container:
    def __init__(self, content: bytes) -> None:
        if content.startswith(OLE_SIGNATURE):
            raise NoText("a document that needs a password, or is in Word's older format")
        self._archive = zipfile.ZipFile(io.BytesIO(content))
        self._unpacked_bytes = 0
        self.names = set(self._archive.namelist())

    def read(self, name: str) -> bytes:
        if name not in self.names:
            raise BrokenDocument("the document is damaged", f"its part {name} is missing")
        size = self._archive.getinfo(name).file_size
        self._unpacked_bytes += size
        if self._unpacked_bytes > MAX_UNPACKED_BYTES:
            raise BrokenDocument(f"the document unpacks to more than {MAX_UNPACKED_BYTES >> 20} MiB")
        with self._archive.open(name) as part:
            return part.read(size + 1)  # Reading to the end checks the checksum, and a false size fails that.
