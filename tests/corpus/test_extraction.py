"""What each format's extractor takes for a document's text."""

import io

import pytest
from documents import PARAGRAPHS, as_epub, as_pdf, as_zip, epub_parts
from reportlab.pdfgen.canvas import Canvas

from nearsyn_spark.corpus.extraction import BrokenDocument, NoText, asciidoc, docx, epub, html, markdown, pdf, rst, xml


def tidy(paragraphs):
    return [" ".join(paragraph.split()) for paragraph in paragraphs]


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<p>un<b>believ</b>able\nnews<div>a<div>b</div>c</div>", ["unbelievable news", "a", "b", "c"]),
        ("<table><tr><td>one<td>two</table><ul><li>three<li>four</ul>", ["one", "two", "three", "four"]),
        ("<p>Mill Lane<br>London<br><br>a line that<br>\n goes on", ["Mill Lane", "London", "a line that goes on"]),
        ("<p>Call <code>grind()</code>:</p><pre>x = 1</pre><p>Done.<!-- no -->", ["Call grind():", "Done."]),
        ("<div>Outside</div><main><p>Inside</p><nav>Menu</nav></main>", ["Inside"]),
        ('<p hidden>a<p style="DISPLAY: none">b<p role="navigation">c<p>kept<button>Copy</button>', ["kept"]),
        ('<div class="navheader"><a href="p">Prev</a> Mills</div><div id="footer">Updated</div>Text', ["Text"]),
        ('<p><a href="/">Home</a> | <a href="/a">About</a><p>See <a href="/b">the mill</a>.', ["See the mill."]),
        ('<h2><a href="#a">Mills</a><a href="#a">¶</a></h2><p>Old<sup><a href="#n">[1]</a></sup>', ["Mills", "Old"]),
        ('<div class="has-sidebar">Wrapped</div><section id="menu">About menus</section>', ["Wrapped", "About menus"]),
        (f'<div class="menu-layout"><p>{"Soup. " * 99}</div>', [("Soup. " * 99).strip()]),
        ('<form id="all"><p>In a form<select><option>One</select></form>', ["In a form"]),
        ('<html xmlns="http://www.w3.org/1999/xhtml"><script src="a.js"/><p>After', ["After"]),
        ('<meta charset="windows-1251"><p>Привет'.encode("cp1251"), ["Привет"]),
        ("<frameset><frame src=a.html></frameset>", []),
    ],
)
def test_html(page, expected):
    assert tidy(html.extract(page)) == expected


def test_html_that_belies_its_declared_encoding_is_refused():
    with pytest.raises(BrokenDocument, match="encoding"):
        html.extract("<meta charset=utf-8><p>café".encode("latin-1"))


def test_markdown():
    source = """\
+++
draft = true
+++
import Tabs from '@theme/Tabs';

# The *old* mill {#mill}

It ground [fine flour](https://mill.example/flour "a title") and  
`coarse` meal.[^1] ![a photo](mill.png){{< anchor x >}}

    indented = code

| Grain | Price |
|---|---|
| rye | low |

- [ ] first item
- second <span class="x">item</span>

!!! note "Mind"
    The wheel is wet.

::: warning
So is the floor.
:::

[^1]: Until the war.
"""  # noqa: W291
    expected = ["The old mill", "It ground fine flour and coarse meal.", "Grain", "Price", "rye", "low", "first item"]
    expected += ["second item", "The wheel is wet.", "So is the floor.", "Until the war."]
    assert tidy(markdown.extract(source)) == expected
    assert tidy(markdown.extract(source.replace("\n", "\r\n"))) == expected


def test_rst_with_sphinx_markup_opens_no_other_file(tmp_path):
    (secret := tmp_path / "secret.txt").write_text("private words")
    source = f"""\
:tocdepth: 2

.. _mill:

The :mod:`mill` module
======================

.. a comment

.. py:function:: grind(corn, fine=True)
   :noindex:

   Grinds *corn* with :class:`~mill.parts.Stone`, as :ref:`the guide <guide>`
   and `a page <https://mill.example>`_ say [#]_::

      grind(rye)

   :param corn: What is ground.

   .. versionchanged:: 3.2 It is finer.

.. note:: The wheel
   is wet.

.. code-block:: python

   import mill

.. include:: {secret}
.. raw:: html
   :file: {secret}
.. csv-table::
   :file: {secret}

>>> grind(1)
2

{"long " * 3000}
"""
    assert tidy(rst.extract(source)) == [
        "The mill module",
        "Grinds corn with Stone, as the guide and a page say :",
        "What is ground.",
        "It is finer.",
        "The wheel is wet.",
        ("long " * 3000).strip(),
    ]


def test_asciidoc():
    source = """\
:toc: left
NAME
----
[[name]]
See linkgit:git-add[1], link:a.html[the *guide*] and
<<notes,the `notes`>>.

include::other.txt[]

----
$ make install
----

--force::
\tGrind anyway.
+
* first
* second

== Last words
"""
    expected = ["NAME", "See git-add, the guide and the notes.", "--force", "Grind anyway.", "first", "second"]
    assert tidy(asciidoc.extract(source)) == [*expected, "Last words"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "<book><title>Mills</title><para>An <term>over</term>shot wheel<indexterm>x</indexterm> turns.</para>"
            "<screen>$ turn</screen><para><term>Stones</term> <term>grind</term></para></book>",
            ["Mills", "An overshot wheel turns.", "Stones grind"],
        ),
        (
            '<TEI xmlns="urn:tei"><teiHeader><p>Scanned</p></teiHeader><s><w pos="D">The</w><w>mill</w></s></TEI>',
            ["The mill"],
        ),
        ("<d><id>A-17</id><on>2020-01-02</on><url>https://a.example</url><t>Rain fell.</t></d>", ["Rain fell."]),
        ("<rss><item><![CDATA[<p>Salt &amp; <b>flour</b></p><p>Rye</p>]]></item></rss>", ["Salt & flour", "Rye"]),
        ('<!DOCTYPE d SYSTEM "d.dtd" [<!ENTITY it "The mill">]><d>&it; caf&eacute;&x;</d>', ["The mill café"]),
        ('<?xml version="1.0" encoding="ISO-8859-1"?><d>café</d>'.encode("latin-1"), ["café"]),
    ],
)
def test_xml(source, expected):
    assert tidy(xml.extract(source)) == expected


def test_xml_opens_no_external_entity_and_no_dtd(tmp_path):
    (secret := tmp_path / "secret.txt").write_text("private")
    (dtd := tmp_path / "d.dtd").write_text('<!ENTITY b "private">')
    source = (
        f'<!DOCTYPE d SYSTEM "{dtd.as_uri()}" [<!ENTITY a SYSTEM "{secret.as_uri()}">]>'
        f'<d xmlns:xi="http://www.w3.org/2001/XInclude">Open &a;&b;<xi:include href="{secret}" parse="text"/> text</d>'
    )
    assert tidy(xml.extract(source.encode())) == ["Open text"]


def test_docx_as_word_writes_it():
    def part(body):
        spaces = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:mc="urn:mc"'
        return f"<w:document {spaces}>{body}</w:document>"

    box = "<w:txbxContent><w:p><w:r><w:t>In a box</w:t></w:r></w:p></w:txbxContent>"
    body = f"""
        <w:p><w:pPr><w:pStyle w:val="TOC1"/></w:pPr><w:r><w:t>Mills 3</w:t></w:r></w:p>
        <w:p><w:r><w:t>A well</w:t><w:noBreakHyphen/><w:t>known</w:t><w:tab/></w:r>
          <w:del><w:r><w:delText>barn</w:delText></w:r></w:del><w:ins><w:r><w:t>mill</w:t></w:r></w:ins>
          <w:moveFrom><w:r><w:t>moved</w:t></w:r></w:moveFrom><w:r><w:instrText>PAGEREF x</w:instrText></w:r>
          <mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback><w:r><w:br/><w:t>stood.</w:t></w:r></w:p>
        <w:tbl><w:tr><w:tc><w:p><w:r><w:t>rye</w:t></w:r></w:p></w:tc></w:tr></w:tbl>"""
    relationships = '<Relationships><Relationship Type="x/officeDocument" Target="/word/main.xml"/></Relationships>'
    note = part("<w:p><w:r><w:t>A note.</w:t></w:r></w:p>")
    content = as_zip({"_rels/.rels": relationships, "word/main.xml": part(body), "word/footnotes.xml": note})
    assert tidy(docx.extract(content)) == ["A well-known mill stood.", "rye", "In a box", "A note."]


def test_epub_is_locked_only_if_its_pages_are_encrypted():
    def with_encrypted(path):
        listing = f'<encryption><CipherReference URI="{path}"/></encryption>'
        return as_zip(epub_parts(PARAGRAPHS) | {"META-INF/encryption.xml": listing})

    assert epub.extract(with_encrypted("book/font.otf")) == epub.extract(as_epub(PARAGRAPHS)) == PARAGRAPHS
    with pytest.raises(NoText, match="locked"):
        epub.extract(with_encrypted("book/a.xhtml"))


@pytest.mark.parametrize("style", [{}, {"spaceAfter": 0, "firstLineIndent": 15, "alignment": 4}, {"leading": 22}])
def test_pdf_paragraphs_run_across_pages_without_heads_and_page_numbers(style):
    paragraphs = [f"On day {day} Mr Hale said so. {' '.join(PARAGRAPHS * 3)} Then he left." for day in range(7)]
    assert pdf.extract(as_pdf(paragraphs, **style)) == paragraphs


def drawn(pages, turned=False):
    """A PDF with these lines, each (left, bottom, text), on each page."""
    canvas = Canvas(saved := io.BytesIO(), pagesize=(800, 800))
    for lines in pages:
        if turned:
            canvas.setPageRotation(90)
            canvas.transform(0, 1, -1, 0, 800, 0)
        for line in lines:
            canvas.drawString(*line)
        canvas.showPage()
    canvas.save()
    return saved.getvalue()


@pytest.mark.parametrize("turned", [False, True])
def test_pdf_in_columns_with_hyphens_and_a_new_head_on_each_page(turned):
    first = [(50, 780, "Mills 11"), (50, 700, "The Wheel"), (50, 670, "It is a well-known fact that the govern-")]
    first += [(50, 656, "ment sold the mill to a rich and well-"), (400, 700, "known baker, who had come down from")]
    second = [(50, 780, "12 Bakers"), (50, 700, "London in the spring."), (50, 686, "• Rye"), (50, 672, "• oats")]
    assert pdf.extract(drawn([first, second], turned)) == [
        "The Wheel",
        "It is a well-known fact that the government sold the mill to a rich and well-known baker, who had come down "
        "from London in the spring.",
        "Rye",
        "oats",
    ]


def test_pdf_whose_pages_are_alike_keeps_its_body():
    assert pdf.extract(drawn([[(50, 700, "The mill stood.")]] * 3)) == ["The mill stood."] * 3
    body = [(50, 700 - 14 * row, f"Row {row} is here.") for row in range(6)]
    assert len(pdf.extract(drawn([body] * 3))) == 18
