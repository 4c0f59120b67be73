"""A scan of a little made-up text, which compiles the kernels of the real one before the workers need them."""

import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from nearsyn_spark.corpus.discover import discover
from nearsyn_spark.corpus.formats import READERS
from nearsyn_spark.corpus.reading import Piece
from nearsyn_spark.corpus.shards import write_shard
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.store.files import LocalFiles

SAMPLE = 'Dr. Lee said: "It rained, didn\'t it?" Nobody in the café (or the street) knew.\n\n'
NEW_WORDS = 40_000  # So many make the table of distinct tokens grow.


def rehearse_scan(pieces: Iterable[Piece]) -> None:
    """If any of these pieces is running text, read a little other text into a shard that is thrown away."""
    if all(READERS[piece.reader].content != "text" for piece in pieces):
        return
    files = LocalFiles()
    settings = CorpusSettings(format="text")
    with suppress(OSError), tempfile.TemporaryDirectory() as folder:  # A full disk is for the real scan to report.
        path = Path(folder, "sample.txt")
        path.write_text(SAMPLE + "".join(f"w{number}\n" for number in range(NEW_WORDS)), "utf-8")
        inputs = discover([str(path)], lambda _: files, settings)
        samples = [Piece(item.source, item.verdict.reader, item.verdict.layout) for item in inputs if item.verdict]
        write_shard([(sample, files) for sample in samples], settings, files, folder)
