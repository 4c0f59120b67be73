"""Tar and zip archives, encodings, and files that are far larger than they seem."""

import bz2
import gzip
import io
import tarfile
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from corpora import as_text, save, sentences
from in_process import CountingFiles, read_counts, read_segments, read_sentences, reasons_of, save_tar

from nearsyn_spark.corpus import guards
from nearsyn_spark.corpus.formats import text
from nearsyn_spark.errors import InputError


def parquet_of(*texts):
    pq.write_table(pa.table({"text": texts}), stream := io.BytesIO())
    return stream.getvalue()


MEMBERS = {
    "./z/plain.txt": "The old mill.",
    "records.jsonl.gz": gzip.compress(b'{"text": "A heron waited."}\n'),
    "/table.parquet": parquet_of("Rain fell."),
    "rows.csv": "id,text\n1,The end came.\n",
    "._plain.txt.gz": b"\0\5\26\7 not gzip",
    "logo.png": b"\x89PNG\0\0",
    "empty.txt": "",
}
SENTENCES = ["a heron waited .", "rain fell .", "the end came .", "the old mill ."]


@pytest.mark.parametrize("name", ["a.tar", "a.tar.gz", "a.tgz", "a.tar.bz2", "a.tar.xz", "download"])
def test_a_tar_archive_holds_members_of_any_format(tmp_path, name):
    assert sorted(read_sentences(save_tar(tmp_path / name, MEMBERS))) == SENTENCES


def test_a_later_member_replaces_an_earlier_one_and_links_are_left(tmp_path):
    path = save_tar(
        tmp_path / "a.tar", {"a.txt": "old text", "inner.tar": save_tar(tmp_path / "i.tar", MEMBERS).read_bytes()}
    )
    with tarfile.open(path, "a") as archive:
        archive.add(save(tmp_path / "a.txt", "new text"), "a.txt")
        for kind in (tarfile.SYMTYPE, tarfile.LNKTYPE):
            link = tarfile.TarInfo(f"link{kind.decode()}")
            link.type, link.linkname = kind, "a.txt"
            archive.addfile(link)
    assert read_sentences(path) == ["new text"]
    assert "within another" in reasons_of(tmp_path, path)["a.tar/inner.tar"]


@pytest.mark.parametrize("name", ["a.zip", "a.tar", "a.tar.gz"])
def test_an_archive_is_gone_through_once_to_list_it_and_once_to_read_it(tmp_path, name):
    members = {f"{-number % 97}/{number}.txt": as_text(sentences(number, 30)) for number in range(150)}
    path = tmp_path / name
    if name == "a.zip":
        with zipfile.ZipFile(path, "w") as archive:
            for member, content in members.items():
                archive.writestr(member, content)
    else:
        save_tar(path, members)
    files = CountingFiles()
    assert len(read_sentences(path, files=files)) == 150 * 30
    assert files.opened == 2 and files.bytes_read < 2.1 * path.stat().st_size


@pytest.mark.parametrize("kept", [600, 1024, 1100, 2048])
def test_a_tar_archive_that_is_cut_short_is_never_taken_for_whole(tmp_path, kept):
    path = save_tar(tmp_path / "a.tar", {"a.txt": "some words " * 30, "b.txt": "more words"})
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=r"a\.tar"):
        read_sentences(path)


def test_nor_is_one_with_a_damaged_header(tmp_path):
    path = save_tar(tmp_path / "a.tar", {"a.txt": "some words", "b.txt": "more words"})
    path.write_bytes(path.read_bytes().replace(b"b.txt", b"c.txt"))
    with pytest.raises(InputError, match="header of the tar archive is damaged"):
        read_sentences(path)


@pytest.mark.parametrize("name", ["bomb.txt.bz2", "bomb.zip", "bomb.tar.bz2"])
def test_a_decompression_bomb_is_refused_by_name(tmp_path, monkeypatch, name):
    monkeypatch.setattr(guards, "FREE_EXPANSION_BYTES", 1 << 20)
    content = b"a a a a\n" * 400_000
    path = save_tar(tmp_path / name, {"a.txt": content}) if ".tar" in name else save(tmp_path / name, content)
    with pytest.raises(InputError, match=f"{name}: it unpacks to over 200 times"):
        read_segments(path)
    assert len(read_sentences(save(tmp_path / "sound.bz2", as_text(sentences(0, 2000)) * 15))) == 30_000


def test_a_line_of_any_length_is_one_record_and_loses_no_word(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "PART_BYTES", 20_000)
    monkeypatch.setattr(text, "CUT_SEARCH_BYTES", 100)
    book = "A heron waited there. " * 5000
    unpunctuated = " ".join(f"w{number}" for number in range(20_000))
    path = save(tmp_path / "a.txt", f"First.\n{book}\n{unpunctuated}\nLast.\n")
    rows = read_sentences(path)
    assert rows[:5001] == ["first ."] + ["a heron waited there ."] * 5000
    assert " ".join(rows[5001:-1]) == unpunctuated
    [segment] = read_segments(path)
    assert segment.records.tolist() == [0] + [1] * 5000 + [2] * (len(rows) - 5002) + [3]
    with pytest.raises(InputError, match="row 2: the text has no white space"):
        read_segments(save(tmp_path / "b.txt", "First.\n" + "a,b;" * 10_000))


def test_a_byte_order_mark_wins_over_the_setting(tmp_path):
    words = "The miller’s café."
    save(tmp_path / "a.txt", f"{words}\r\n".encode("cp1252"))
    for number, encoding in enumerate(["utf-8", "utf-16-le", "utf-16-be"]):
        save(tmp_path / f"marked/{number}.txt", f"\ufeff{words}\r\n".encode(encoding))
    assert read_counts(tmp_path, encoding="cp1252") == {"<s> the miller's café . </s>": 4}
    save(tmp_path / "marked/plain.txt", words)
    assert read_counts(tmp_path / "marked") == {"<s> the miller's café . </s>": 4}


@pytest.mark.parametrize(
    "encoding",
    ["latin-1", "cp850", "cp037", "mac_roman", "utf-7", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "gb18030"],
)
def test_any_encoding_that_python_has_can_be_named(tmp_path, encoding):
    path = save(tmp_path / "a.txt", "Café\r\nnaïve".encode(encoding))
    assert read_sentences(path, encoding=encoding) == ["café", "naïve"]


def test_a_row_that_cannot_be_decoded_is_named(tmp_path):
    path = save(tmp_path / "a.txt.bz2", "\ufefffine\nbad \ud800 row\n".encode("utf-16-le", "surrogatepass"))
    with pytest.raises(InputError, match="row 2: the text is not valid"):
        read_sentences(path)
    path.write_bytes(bz2.compress(b"no mark here"))
    with pytest.raises(InputError, match=r"a\.txt\.bz2: the text is not valid utf-16"):
        read_sentences(path, encoding="utf-16")
