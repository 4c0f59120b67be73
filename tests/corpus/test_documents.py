"""Documents and wrapped text, from the file to its sentences, and what becomes of the files that cannot be read."""

import io
import json
import os
import random
import signal
import zipfile
import zlib
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from corpora import counts_of, rows_of, save
from documents import (
    PARAGRAPHS,
    WRITERS,
    as_docx,
    as_html,
    as_pdf,
    as_wet,
    as_wikiextractor,
    as_wrapped_text,
    as_zip,
    epub_parts,
    read_file,
    warc_record,
)

from nearsyn_spark.corpus import streams
from nearsyn_spark.corpus.extraction.sandbox import SANDBOX
from nearsyn_spark.corpus.formats import wrapped
from nearsyn_spark.errors import InputError


@pytest.fixture
def read(tmp_path):
    return lambda name, content, **settings: read_file(save(tmp_path / name, content), **settings)


@pytest.fixture
def expected(read):
    return read("plain.txt", "\n".join(PARAGRAPHS)).sentences


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_sentences_of_the_plain_text(read, expected, name):
    paragraphs = PARAGRAPHS * 6  # A PDF needs a second page to show what its running head is.
    content = WRITERS[name](paragraphs)
    result = read(name, content)
    assert result.sentences == read(f"{name}.gz", content).sentences == expected * 6
    assert result.documents == (len(paragraphs) if result.reader in ("wet", "wikiextractor") else 1)


@pytest.mark.parametrize(
    ("name", "content", "reader"),
    [
        ("index", "\n<!-- saved -->\n<!DOCTYPE html><p>Text", "html"),
        ("download", as_pdf(PARAGRAPHS), "pdf"),
        ("page.rst.txt", "Text", "rst"),
        ("guide.txt", ".. _guide:\n\nText\n\n.. note:: More.\n", "rst"),
        ("tool.txt", "Text\n\ninclude::a.txt[]\n\nSee link:b.html[more].\n", "asciidoc"),
        ("prices.md", "rye\t10\noats\t20\nbarley\t30\n", "markdown"),
        ("corpus.txt", "Use :func:`open` and then :meth:`read` on it.\n" * 20, "text"),
        ("mail.txt", "<p> opens a paragraph.\n", "text"),
        ("novel.txt", as_wrapped_text(PARAGRAPHS), "text-wrapped"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_a_format_is_told_by_name_or_by_content(read, name, content, reader):
    assert read(name, content).reader == reader


@pytest.mark.parametrize(
    "opening",
    ['.\\" Title: mill', ".TH MILL 1 Grain", "This is mill.info, produced by makeinfo", "% A\n\\documentclass{book}"],
)
def test_a_typesetters_source_is_left_unless_it_is_called_text(read, opening):
    content = f"{opening}\nThe mill stood.\n"
    assert "format that cannot be read" in read("mill", content).verdict.reason
    assert read("mill", content, format="text").sentences[-1] == "the mill stood ."


def test_entities_are_decoded_and_tags_are_no_words(read):
    page = (
        "<!DOCTYPE html>\n<html><head><style>p{color:red}</style></head>\n"
        '<body><p class="lead">The old&nbsp;mill isn&#39;t a caf&eacute;.</p></body></html>\n'
    )
    assert read("page.html", page).sentences == ["the old mill isn't a café ."]
    article = (
        '<doc id="1" url="https://wiki.example/wiki?curid=1" title="Mill 1">\nMill 1\n\n'
        'The old mill stood by the &lt;a href="river"&gt;river&lt;/a&gt;. Salt &amp; flour.\n</doc>\n'
    )
    assert read("wiki_01", article.replace("\n", " \r\n")).reader == "wikiextractor"
    assert (
        read("AA/wiki_00", article * 2).sentences
        == ["mill 1", "the old mill stood by the river .", "salt & flour ."] * 2
    )


@pytest.mark.parametrize("name", ["a.html", "a.md", "a.rst", "a.xml"])
def test_a_document_that_declares_no_encoding_follows_its_mark_or_the_setting(read, name):
    text = "<p>Un café.</p>" if name.endswith("ml") else "Un café."
    assert read(name, text.encode("utf-16"), encoding="cp1252").sentences == ["un café ."]
    assert read(name, text.encode("cp1252"), encoding="cp1252").sentences == ["un café ."]
    with pytest.raises(InputError, match=f"{name}.*corpus.encoding"):
        read(name, text.encode("cp1252"))


WRAPPED = (
    "The old miller drank strong\ntea beside the water-\nwheel and a govern-\nment clerk drank strong\n"
    "tea with him.\n\nThey slept.\n"
)
UNWRAPPED = [
    "the old miller drank strong tea beside the waterwheel and a government clerk drank strong tea with him .",
    "they slept .",
]


def test_wrapped_text_is_joined_in_files_and_in_fields(read, tmp_path):
    assert read("a.txt", WRAPPED).sentences == read("b.txt", WRAPPED.replace("\n", "\r\n")).sentences == UNWRAPPED
    assert read("a.txt", WRAPPED).documents == 2
    assert read("a.csv", f'id,text\n1,"{WRAPPED}"\n').sentences == UNWRAPPED
    pq.write_table(pa.table({"text": [WRAPPED]}), tmp_path / "a.parquet")
    assert read_file(tmp_path / "a.parquet").sentences == UNWRAPPED
    record = json.dumps({"title": "A tale of the miller and of", "body": WRAPPED})
    assert read("a.jsonl", record, text_field="title,body").sentences == ["a tale of the miller and of", *UNWRAPPED]
    assert len(read("a.txt", WRAPPED, unwrap="never").sentences) == 6
    assert len(read("a.jsonl", record, text_field="body", unwrap="never").sentences) == 6
    assert read("c.txt", "red shoes\nblue shoes\n", unwrap="always").sentences == ["red shoes blue shoes"]


def test_wrapped_text_does_not_depend_on_how_its_bytes_arrive(read, monkeypatch):
    monkeypatch.setattr(wrapped, "SECTION_BYTES", 700)
    text = (as_wrapped_text(PARAGRAPHS, 28) + b"\n" + WRAPPED.encode() + b"\nA water-wheel.\n\n") * 9
    whole = read("a.txt", text)
    assert not whole.verdict.splittable
    assert sum("strong tea" in sentence for sentence in whole.sentences) == 18
    for size in (101, 997):
        monkeypatch.setattr(streams, "BLOCK_BYTES", size)
        assert read("a.txt.gz", text.replace(b"\n", b"\r\n")).sentences == whole.sentences


def test_a_bad_paragraph_of_wrapped_text_is_named_by_its_first_line(read):
    result = read("a.txt", WRAPPED.encode().replace(b"slept", b"sl\xffpt"), bad_rows=1.0)
    assert [reject["row"] for reject in result.rejects] == [7]


def test_a_dump_that_is_cut_short_loses_only_its_last_page(read, expected):
    for name, content in [("wiki_00", as_wikiextractor(PARAGRAPHS)), ("a.wet", as_wet(PARAGRAPHS))]:
        result = read(name, content[:-30], bad_rows=1.0)
        assert result.sentences == expected[:-1]
        assert ["cut short" in reject["reason"] for reject in result.rejects] == [True]


def test_an_archive_of_whole_responses_is_left(read):
    assert "WET" in read("a.warc", warc_record("response", "HTTP/1.1 200 OK\r\n\r\n<p>Text")).verdict.reason


def raw_pdf(pages, content):
    """A PDF whose pages all show one compressed stream. PDFium finds the objects without a table."""
    kids = b" ".join(b"%d 0 R" % (number + 4) for number in range(pages))
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", b"<</Type/Pages/Count %d/Kids[%s]>>" % (pages, kids)]
    objects += [b"<</Filter/FlateDecode/Length %d>>stream\n%s\nendstream" % (len(content), content)]
    objects += [b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 3 0 R>>"] * pages
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % numbered for numbered in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer\n<</Root 1 0 R>>\n%%EOF\n"


def deflate_megabytes(pattern, megabytes):
    """After a full flush the same megabyte always packs to the same bytes, so it is packed only once."""
    packer = zlib.compressobj()
    megabyte = pattern * ((1 << 20) // len(pattern))
    first, again = (packer.compress(megabyte) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + again * (megabytes - 1)


def entity_bomb():
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(12))
    return f'<!DOCTYPE d [<!ENTITY e0 "laugh ">{entities}]><d>&e12;</d>'


LARGE = b" " * (1 << 20)
HOSTILE = {
    "bomb.docx": (lambda: as_zip({"word/document.xml": LARGE * 129}), "unpacks to more than"),
    "bomb.epub": (lambda: as_zip(epub_parts(PARAGRAPHS) | {"book/a.xhtml": LARGE * 129}), "unpacks to more than"),
    "elements.docx": (lambda: as_zip({"word/document.xml": b"<d>" + b"<p/>" * 9_000_000}), "damaged|MiB|longer"),
    "bomb.xml": (entity_bomb, "damaged"),
    "bomb.pdf": (lambda: raw_pdf(1, deflate_megabytes(b"0 0 m ", 2000)), "MiB|longer"),
    "long.pdf": (lambda: raw_pdf(100_000, zlib.compress(b"")), "more than 10,000 pages"),
    "deep.html": (lambda: "<div>" * 100_000 + "Text" + "</div>" * 100_000, "takes far longer"),
    "deep.xml": (lambda: "<d>" * 100_000 + "Text" + "</d>" * 100_000, "damaged"),
    "deep.rst": (lambda: "* " * 2000 + "Text", "nested too deeply"),
    "large.html.gz": (lambda: LARGE * 33, "larger than 32 MiB"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_document_is_refused_by_name_and_the_next_is_read(read, expected, name):
    make, reason = HOSTILE[name]
    with pytest.raises(InputError, match=f"{name}.*({reason})"):
        read(name, make())
    assert read("next.html", as_html(PARAGRAPHS)).sentences == expected


def test_a_child_that_is_killed_between_documents_is_replaced(read, expected):
    read("a.html", as_html(PARAGRAPHS))
    os.kill(SANDBOX._child.pid, signal.SIGKILL)
    SANDBOX._child.wait()
    assert read("a.html", as_html(PARAGRAPHS)).sentences == expected


def damage(content, chance):
    start = chance.randrange(len(content))
    end = start + chance.choice([1, 1, 8, 200])
    noise = chance.randbytes(end - start)
    kept_end = content[end:]
    return content[:start] + chance.choice([b"", kept_end, noise + kept_end, content[start:end] * 9 + kept_end])


def damage_a_part(content, chance):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist() if "styles" not in name}
    name = chance.choice([name for name in parts if "book/" in name or "document.xml" in name])
    return as_zip(parts | {name: damage(parts[name], chance)})


@pytest.mark.parametrize("name", [*WRITERS, "a.adoc", "a.txt"])
def test_a_damaged_file_is_read_or_left_or_named(read, name):
    chance = random.Random(name)
    sound = WRITERS.get(name, as_wrapped_text)(PARAGRAPHS)
    outcomes = Counter()
    for attempt in range(30):
        is_inside = sound.startswith(b"PK") and attempt % 2
        content = damage_a_part(sound, chance) if is_inside else damage(sound, chance)
        try:
            result = read(name, content, bad_rows=1.0)
        except InputError as error:
            assert name in str(error)
            continue
        assert result.sentences or result.rejects or result.left or result.verdict.reason or len(content) < 200
        assert all(reject["file"].endswith(name) for reject in result.rejects)
        outcomes[bool(result.rejects)] += 1
    assert outcomes[True] and outcomes.total() > 20


@pytest.mark.slow
def test_a_folder_with_a_scan_a_locked_file_and_a_broken_one(pipeline, tmp_path):
    folder = tmp_path / "documents"
    save(folder / "a.docx", as_docx(PARAGRAPHS[:2]))
    save(folder / "b.html", as_html(PARAGRAPHS[2:]))
    save(folder / "broken.docx", as_docx(PARAGRAPHS)[:5000])
    save(folder / "locked.pdf", as_pdf(PARAGRAPHS, encrypt="secret"))
    save(folder / "scan.pdf", raw_pdf(2, zlib.compress(b"0 0 9 9 re f")))
    with pytest.raises(InputError, match=r"broken\.docx.*damaged"):
        pipeline(folder).build(["count"])
    with pytest.raises(InputError, match=r"nothing to read.*scan\.pdf.*no text layer"):
        pipeline(folder / "scan.pdf").build(["count"])

    job = pipeline(folder, corpus__bad_rows=0.3)
    assert counts_of(job) == counts_of(pipeline(save(tmp_path / "plain.txt", "\n".join(PARAGRAPHS))))
    assert [row["file"] for row in rows_of(job, "rejects")] == [str(folder / "broken.docx")]
    left = {row["file"].rpartition("/")[2]: row["note"] for row in rows_of(job, "inputs") if not row["read"]}
    assert left == {
        "locked.pdf": "a document that needs a password",
        "scan.pdf": "a PDF with no text layer, such as a scan",
    }
