"""The rehearsal compiles what a scan of ordinary text needs."""

import subprocess
import sys

import pytest
from corpora import as_text, english, save

# A kernel stays loaded in its process, so this needs a new one.
REHEARSE_AND_SCAN = """
import sys
from nearsyn_spark.corpus.build.rehearsal import rehearse_scan
from nearsyn_spark.corpus.discover import discover
from nearsyn_spark.corpus.reading import Piece
from nearsyn_spark.corpus.shards import write_shard
from nearsyn_spark.numeric import jit
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.store.files import LocalFiles

files = LocalFiles()
[item] = discover([sys.argv[1]], lambda _: files, CorpusSettings())
piece = Piece(item.source, item.verdict.reader, item.verdict.layout)
rehearse_scan([piece])
jit._KernelCache.load_overload = lambda cache, *_: sys.exit(f"{cache._function.__name__} was not rehearsed")
assert write_shard([(piece, files)], CorpusSettings(), files, sys.argv[2]).segments
"""


@pytest.mark.slow
def test_a_scan_of_text_needs_no_kernel_that_was_not_rehearsed(tmp_path):
    text = save(tmp_path / "a.txt.gz", as_text(english(0)) + "\n".join(f"Word{n}, and more." for n in range(50_000)))
    subprocess.run([sys.executable, "-c", REHEARSE_AND_SCAN, text, tmp_path], check=True)
