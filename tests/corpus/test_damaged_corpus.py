"""Whose fault a failure is, and what its message may show."""

import errno
import gzip
import io
import json
import random
import traceback
import zipfile

import pytest
from corpora import as_text, save, sentences
from in_process import read_segments, save_tar
from test_archives import MEMBERS, parquet_of
from test_linguists_files import LEIPZIG, VERTICALS, vertical

from nearsyn_spark.corpus import interner
from nearsyn_spark.corpus.formats import counts
from nearsyn_spark.errors import InputError, NearsynError
from nearsyn_spark.store.files import LocalFiles

SECRET = "hunter2"
RECORDS = [{"id": number, "data": {"text": ["The old mill.", "A café."]}} for number in range(5)]


def zipped(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return stream.getvalue()


SOUND = {
    "a.json": json.dumps({"hits": RECORDS}, indent=1),
    "a.jsonl": "\n".join(map(json.dumps, RECORDS)),
    "a.csv": 'id,text\n1,"The old\nmill, ""restored"""\n2,A café\n' * 2,
    "a.tsv": 'word1\tword2\tfreq\nold\tmill\t1,200\n"\tred\t3\n',
    "a.parquet": parquet_of("The old mill.", "A café."),
    "a.vrt": VERTICALS["cwb.vrt"],
    "a.conllup": "# global.columns = ID FORM HEAD DEPREL\n1\told\t2\tamod\n2\tmill\t0\troot\n\n" * 2,
    "tagged.txt": vertical("{word}/{tag} ", after="\n"),
    "uniq.txt": "    700 strong tea\n    200 old mill\n     70 the river\n",
    "antconc.txt": "#Word Types: 2\n#Word Tokens: 9\n1\t7\ttea\t\n2\t2\tmill\t\n",
    "eng_news_2020_10K-words.txt": LEIPZIG["words"],
    "eng_news_2020_10K-sentences.txt": LEIPZIG["sentences"],
    "utf16.txt": "The old mill.\nA café.".encode("utf-16"),
    "a.zip": zipped(MEMBERS),
    "a.tar": None,
    "a.tar.gz": None,
}


def damage(data, chance):
    start = chance.randrange(len(data.rstrip(b"\0")))
    end = start + chance.randint(1, 30)
    return chance.choice(
        [
            data[:start],
            data[start:],
            data[:start] + data[end:],
            data[:end] + data[start:],
            data[:start] + bytes([data[start] ^ 1 << chance.randrange(8)]) + data[start + 1 :],
            data[:start] + chance.choice([b"\t", b"\n", b'"', b"\0", b"\xff", b"\xc2\xa0", b"9" * 30]) + data[start:],
        ]
    )


@pytest.mark.parametrize("name", SOUND)
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path, name):
    path = tmp_path / name
    sound = (save(tmp_path / "sound", SOUND[name]) if SOUND[name] else save_tar(path, MEMBERS)).read_bytes()
    chance = random.Random(name)
    for trial in range(40):
        path.write_bytes(damage(sound, chance))
        try:
            segments = read_segments(path, bad_rows=trial % 2)
        except InputError as error:
            assert name in str(error)
        else:
            for segment in segments:
                segment.words.validate(full=True)
                assert len(segment.tokens) == segment.lengths.sum() and segment.weights.min() > 0


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a", f"a b\t1\nc d\t2\npassword {SECRET}\n"),
        ("a.txt", f"fine\n{SECRET} ".encode() + b"\xff\n"),
        ("a.jsonl", f'{{"text": "a b"}}\n{{"text": "{SECRET}\n'),
        ("a.jsonl", f'{{"text": "a b"}}\n{{"text": {{"key": "{SECRET}"}}}}\n'),
        ("a.json", f'[{{"text": "a b"}},\n{{"text": {SECRET}}}]'),
        ("a.csv", f"id,text\n1,a b\n2,{SECRET},more\n"),
        ("a.csv", f'id,text\n1,a b\n2,"{SECRET}\n'),
    ],
)
def test_a_bad_row_is_named_and_never_shown(tmp_path, name, content):
    with pytest.raises(InputError, match=r"row [23]: ") as raised:
        read_segments(save(tmp_path / name, content))
    assert SECRET not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz", "a.zip", "a.tar.gz", "a.parquet"])
@pytest.mark.parametrize("fault", [OSError(errno.EIO, "Input/output error"), OSError("503 Slow Down")])
def test_a_passing_fault_of_the_storage_is_not_blamed_on_the_file(tmp_path, name, fault):
    text = as_text(sentences(0, 50))
    contents = {"a.txt.gz": gzip.compress(text.encode()), "a.zip": zipped({"a": text}), "a.parquet": parquet_of(text)}
    contents["a.tar.gz"] = save_tar(tmp_path / "b.tar.gz", {"a": text}).read_bytes()
    path = tmp_path / name
    path.write_bytes(contents.get(name, text.encode()))

    class Failing(LocalFiles):
        def __init__(self, reads):
            self.reads_left = reads

        def open(self, name):
            stream = io.BytesIO(path.read_bytes())
            read = stream.read

            def read_or_fail(size=-1):
                self.reads_left -= 1
                if self.reads_left == -1:
                    raise fault
                return read(size)

            stream.read = read_or_fail
            return stream

    unfailing = Failing(1000)
    read_segments(path, files=unfailing)
    for reads in range(1000 - unfailing.reads_left):
        with pytest.raises(NearsynError, match="run again") as raised:
            read_segments(path, files=Failing(reads))
        assert raised.value.exit_code == 1


@pytest.mark.parametrize(("module", "kernel"), [(interner, "_split"), (counts, "_parse")])
@pytest.mark.parametrize("fault", [EOFError("Ran out of input"), OSError(errno.ENOSPC, "No space left on device")])
def test_nor_is_a_damaged_kernel_cache_or_a_full_disk(tmp_path, monkeypatch, module, kernel, fault):
    def fail(*_):
        raise fault

    monkeypatch.setattr(module, kernel, fail)
    with pytest.raises(type(fault)):
        read_segments(save(tmp_path / "a.gz", "old mill\t3\n"))
