"""Finding and reading corpus files as a job does, but in this process and without Spark."""

import io
import tarfile
from collections import Counter
from pathlib import Path

from nearsyn_spark.corpus.discover import discover
from nearsyn_spark.corpus.reading import Piece
from nearsyn_spark.corpus.shards import read_pieces
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.store.files import LocalFiles


def find_inputs(*paths, files=None, store="", outputs=(), **settings):
    files = files or LocalFiles()
    paths = list(map(str, paths))
    outputs = list(map(str, outputs))
    return discover(paths, lambda _: files, CorpusSettings(**settings), store=str(store), outputs=outputs)


def reasons_of(folder, *paths, **settings):
    """Return why each file is left, or nothing if it is read, by its name within the folder."""
    inputs = find_inputs(*(paths or [folder]), **settings)
    return {item.source.name.removeprefix(f"{folder}/"): item.reason for item in inputs}


def names_read(folder, *paths, **settings):
    return [name for name, reason in reasons_of(folder, *paths, **settings).items() if not reason]


def read_segments(*paths, reader=None, files=None, rejects=None, **settings):
    """Return the corpus's segments. With `reader`, check that it is the one that reads them."""
    inputs = [item for item in find_inputs(*paths, files=files, **settings) if item.content]
    assert not reader or {item.verdict.reader for item in inputs} == {reader}
    inputs.sort(key=lambda item: (item.source.path, item.source.tar_offset))
    pieces = [(Piece(item.source, item.verdict.reader, item.verdict.layout), files or LocalFiles()) for item in inputs]
    rejects = [] if rejects is None else rejects
    return list(read_pieces(pieces, CorpusSettings(**settings), lambda report: None, rejects.extend))


def read_rows(*paths, **options):
    """Return each sentence or n-gram as one string, with its weight."""
    rows = []
    for segment in read_segments(*paths, **options):
        words = segment.words.take(segment.tokens).to_pylist()
        for row, weight in enumerate(segment.weights.tolist()):
            rows.append((" ".join(words[segment.offsets[row] : segment.offsets[row + 1]]), weight))
    return rows


def read_counts(*paths, **options):
    totals = Counter()
    for text, weight in read_rows(*paths, **options):
        totals[text] += weight
    return totals


def read_sentences(*paths, **options):
    return [text.removeprefix("<s> ").removesuffix(" </s>") for text, _ in read_rows(*paths, **options)]


def save_tar(path: Path, members):
    """Write a tar archive, compressed as its name says, from names and their text or bytes."""
    compression = {".gz": "gz", ".tgz": "gz", ".bz2": "bz2", ".xz": "xz"}.get(path.suffix, "")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, f"w:{compression}") as archive:
        for name, content in members.items():
            data = content.encode() if isinstance(content, str) else content
            header = tarfile.TarInfo(name)
            header.size = len(data)
            archive.addfile(header, io.BytesIO(data))
    return path


class CountingFiles(LocalFiles):
    """Counts how often files are opened, and how many bytes are read from them."""

    def __init__(self):
        self.opened = 0
        self.bytes_read = 0

    def open(self, path):
        self.opened += 1
        return _CountingStream(self, Path(path).read_bytes())


class _CountingStream(io.BytesIO):
    def __init__(self, files, data):
        super().__init__(data)
        self.files = files

    def read(self, size=-1):
        data = super().read(size)
        self.files.bytes_read += len(data)
        return data
