"""Writes paragraphs as documents of each format, and reads a file back without Spark.

Word files and PDFs come from libraries that the product does not use.
"""

import html
import io
import textwrap
import zipfile
from itertools import pairwise
from typing import NamedTuple

import docx
from reportlab.lib.pagesizes import A5
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import Paragraph, SimpleDocTemplate

from nearsyn_spark.corpus.detect import Verdict, examine
from nearsyn_spark.corpus.reading import Piece
from nearsyn_spark.corpus.shards import read_pieces
from nearsyn_spark.corpus.sources import Source
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.store.files import LocalFiles

PARAGRAPHS = [
    "The old mill stood by the river, where the heron waited in the reeds and the rain fell all night on the slates "
    "of its roof. Nobody had ground any flour there since the miller's death.",
    "A clerk came from the town with a bundle of papers, and he drank strong tea in the kitchen while the widow "
    "looked for her spectacles. He said that the mill would be sold by Michaelmas.",
    "She showed him the café across the bridge & the well-known inn, and asked him what a wheel was worth.",
]


def as_wrapped_text(paragraphs, width=70):
    lines = (
        textwrap.fill(paragraph, width, break_on_hyphens=False, break_long_words=False) for paragraph in paragraphs
    )
    return ("\n\n".join(lines) + "\n").encode()


def _as_elements(paragraphs, tag="p"):
    return "\n".join(f"<{tag}>{html.escape(paragraph, quote=False)}</{tag}>" for paragraph in paragraphs)


def as_html(paragraphs):
    return (
        "<!DOCTYPE html><html><head><meta charset=utf-8><title>Site</title><style>p { margin-left: 0 }</style></head>"
        '<body><nav><a href="/">Home</a> <a href="/next">Next page</a></nav>'
        f"{_as_elements(paragraphs)}<script>track();</script><footer>All rights reserved.</footer></body></html>"
    ).encode()


def _escaped(paragraph):
    """The paragraph with a backslash before whatever Markdown or reStructuredText would take for a mark."""
    text = "".join(f"\\{character}" if character in "\\`*_[]<>#|~&" else character for character in paragraph)
    return f"\\{text}" if text[0] in "-+.(:" else text


def as_markdown(paragraphs):
    body = as_wrapped_text(map(_escaped, paragraphs))
    return b"---\nlayout: page\ntags: [one, two]\n---\n\n" + body + b"\n```sh\nmake install\n```\n"


def as_rst(paragraphs):
    return b":orphan:\n\n" + as_wrapped_text(map(_escaped, paragraphs)) + b"\n.. code-block:: sh\n\n   make install\n"


def as_xml(paragraphs):
    return f'<?xml version="1.0"?>\n<book id="b1">\n{_as_elements(paragraphs, "para")}\n</book>\n'.encode()


def as_docx(paragraphs):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Company confidential"
    for paragraph in paragraphs:
        # Word cuts its runs anywhere, even within a word.
        document.add_paragraph(paragraph[:9]).add_run(paragraph[9:]).bold = True
    document.save(saved := io.BytesIO())
    return saved.getvalue()


def as_zip(parts):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return saved.getvalue()


def epub_parts(paragraphs):
    def page(body):
        return f'<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><head><title/></head>{body}</html>'

    half = len(paragraphs) // 2
    return {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container">'
        '<rootfiles><rootfile full-path="book/package.opf"/></rootfiles></container>',
        "book/package.opf": '<package xmlns="http://www.idpf.org/2007/opf"><manifest>'
        '<item id="nav" href="nav.xhtml" media-type="application/xhtml+xml" properties="nav"/>'
        '<item id="b" href="a.xhtml" media-type="application/xhtml+xml"/>'
        '<item id="a" href="first%20part.xhtml" media-type="application/xhtml+xml"/></manifest>'
        '<spine><itemref idref="nav"/><itemref idref="a"/><itemref idref="b"/></spine></package>',
        "book/nav.xhtml": page("<body><h1>Contents</h1></body>"),
        "book/a.xhtml": page(f"<body>{_as_elements(paragraphs[half:])}</body>"),
        "book/first part.xhtml": page(f'<body><a id="top"/>{_as_elements(paragraphs[:half])}</body>'),
    }


def as_epub(paragraphs):
    return as_zip(epub_parts(paragraphs))


def as_pdf(paragraphs, encrypt=None, **style):
    """Pages with a running head and a page number. `style` overrides the paragraphs' layout."""

    def draw_margins(canvas, document):
        canvas.setFont("Times-Italic", 9)
        canvas.drawString(72, A5[1] - 40, "Collected Works of the Riverside Press")
        canvas.drawCentredString(A5[0] / 2, 36, f"Page {document.page}")

    layout = ParagraphStyle("body", **{"fontName": "Times-Roman", "fontSize": 10, "spaceAfter": 6} | style)
    flowing = [Paragraph(html.escape(paragraph, quote=False), layout) for paragraph in paragraphs]
    template = SimpleDocTemplate(saved := io.BytesIO(), pagesize=A5, invariant=True, encrypt=encrypt)
    template.build(flowing, onFirstPage=draw_margins, onLaterPages=draw_margins)
    return saved.getvalue()


def as_wikiextractor(paragraphs):
    """A document a paragraph."""
    page = '<doc id="{0}" url="https://wiki.example/?curid={0}" title="">\n\n{1}\n</doc>\n'
    return "".join(page.format(number, html.escape(text)) for number, text in enumerate(paragraphs)).encode()


def warc_record(kind, text):
    body = text.encode() if isinstance(text, str) else text
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: https://site.example/\r\nContent-Length: {len(body)}"
    return head.encode() + b"\r\n\r\n" + body + b"\r\n\r\n"


def as_wet(paragraphs):
    """A record a paragraph."""
    records = [warc_record("conversion", paragraph) for paragraph in paragraphs]
    return b"".join([warc_record("warcinfo", "publisher: A Crawler\r\n"), *records])


# By the name of a file.
WRITERS = {
    "a.html": as_html,
    "a.md": as_markdown,
    "a.rst": as_rst,
    "a.xml": as_xml,
    "a.docx": as_docx,
    "a.epub": as_epub,
    "a.pdf": as_pdf,
    "wiki_00": as_wikiextractor,
    "a.warc.wet": as_wet,
}


class Result(NamedTuple):
    verdict: Verdict
    segments: list
    rejects: list
    documents: int = 0
    left: str = ""

    @property
    def reader(self):
        return self.verdict.reader

    @property
    def sentences(self):
        """Each as its tokens, with spaces between them."""
        sentences = []
        for segment in self.segments:
            words = segment.words.take(segment.tokens).to_pylist()
            sentences += [" ".join(words[start + 1 : end - 1]) for start, end in pairwise(segment.offsets)]
        return sentences


def read_file(path, **changes):
    files = LocalFiles()
    settings = CorpusSettings(**changes)
    [verdict] = examine(files, Source.of_entry(files.match(str(path))[0]), settings)
    if verdict.reason:
        return Result(verdict, [], [])
    reports = []
    rejects = []
    piece = Piece(verdict.source, verdict.reader, verdict.layout)
    segments = list(read_pieces([(piece, files)], settings, reports.append, rejects.extend))
    return Result(verdict, segments, rejects, reports[0].records, reports[0].left)
