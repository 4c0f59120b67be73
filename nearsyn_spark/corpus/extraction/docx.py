"""A Word file's body, tables, text boxes and notes, as they stand with every tracked change accepted."""

import posixpath
import re

from lxml import etree

from nearsyn_spark.corpus.extraction import BrokenDocument, xml
from nearsyn_spark.corpus.extraction.container import Container
from nearsyn_spark.corpus.extraction.paragraphs import LINE_BREAK, PARAGRAPH_BREAK, split_paragraphs

NOTE_PARTS = ("footnotes.xml", "endnotes.xml")
# The characters that Word writes as elements.
CHARACTERS = {"tab": " ", "br": LINE_BREAK, "cr": LINE_BREAK, "noBreakHyphen": "-"}
# Text that was moved away, a reading aid above a word, and the second copy of a text box, for older programs.
NOT_TEXT = ("{*}moveFrom", "{*}rt", "{*}Fallback")
# The ids of the styles of a table of contents, of an index and of a block of code.
NOT_PROSE_STYLE = re.compile(
    r"toc(\d|heading)|index\d|tableoffigures|(source)?code(block)?|htmlpreformatted", re.IGNORECASE
)


def extract(content: bytes) -> list[str]:
    container = Container(content)
    body = _find_body(container)
    notes = [posixpath.join(posixpath.dirname(body), name) for name in NOTE_PARTS]
    parts = [body, *(name for name in notes if name in container.names)]
    return [paragraph for name in parts for paragraph in _read_part(xml.parse(container.read(name)))]


def _find_body(container: Container) -> str:
    """The body is nearly always `word/document.xml`, but the package is free to name another part."""
    if "word/document.xml" in container.names:
        return "word/document.xml"
    for relationship in xml.parse(container.read("_rels/.rels")):
        if relationship.get("Type", "").endswith("/officeDocument"):
            return relationship.get("Target", "").lstrip("/")
    raise BrokenDocument("the document is damaged", "it names no main part")


def _read_part(root: etree._Element) -> list[str]:
    namespace = root.tag.removesuffix(xml.local_name(root.tag))  # The strict and the transitional standard differ.
    etree.strip_elements(root, *NOT_TEXT)
    for style in list(root.iter(f"{namespace}pStyle")):
        if NOT_PROSE_STYLE.fullmatch(style.get(f"{namespace}val", "")):
            style.getparent().getparent().clear()
    # A text box lies inside the paragraph that it is anchored to, and would cut that paragraph's sentence in two.
    root.extend(list(root.iter(f"{namespace}txbxContent")))
    marks = {f"{namespace}{name}": mark for name, mark in (CHARACTERS | {"p": PARAGRAPH_BREAK}).items()}
    # Deleted text and the codes of fields are in elements of other names than `t`.
    elements = root.iter(f"{namespace}t", *marks)
    return split_paragraphs("".join([marks.get(element.tag) or element.text or "" for element in elements]))
