"""The running text of XML in any vocabulary, such as DocBook, DITA, JATS, TEI or a feed."""

import re
from html.entities import html5

from lxml import etree

from nearsyn_spark.corpus.extraction import NoText, html, name_set
from nearsyn_spark.corpus.extraction.paragraphs import PARAGRAPH_BREAK, split_paragraphs

# Code, formulas, index entries and what is said about the text, as those vocabularies name them.
NOT_PROSE = name_set(
    "script style pre programlisting screen synopsis cmdsynopsis funcsynopsis codeblock preformat egXML math "
    "tex-math svg indexterm teiHeader prolog metadata journal-meta contrib-group permissions ref-list binary"
)
# An element that stands amid text is taken for part of a sentence, unless it has one of these names.
BLOCKS = name_set(
    "p para simpara title head li item listitem entry td th cell div section sec note footnote fn br l lg sp "
    "speaker dt dd term-def ul ol list table caption h1 h2 h3 h4 h5 h6"
)
# These are parts of a sentence even if no bare text stands beside them.
INLINE = name_set("b i em strong span hi emph emphasis italic bold mw")
# In a tokenised corpus nothing but their tags need part the words.
TOKENS = frozenset(["w", "c", "pc", "tok", "token", "word"])
NOT_DOCUMENTS = {
    "svg": "an image",
    "stylesheet": "a style sheet",
    "schema": "a schema",
    "mediawiki": "a dump of a wiki's markup; wikiextractor's output can be read",
}
_ESCAPED_HTML = re.compile(r"</[a-z][a-z\d]*>")
# An id, a date, a path or an address that has an element to itself.
_DATUM = re.compile(r"[!-~]*[\d/_@=][!-~]*")


def parse(content: bytes | str) -> etree._Element:
    """Entities are never expanded, and no DTD is loaded, so nothing outside the document is opened."""
    parser = etree.XMLParser(
        encoding="utf-8" if isinstance(content, str) else None,
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    return etree.fromstring((content.encode() if isinstance(content, str) else content).lstrip(), parser)


def local_name(tag: str) -> str:
    return tag.rpartition("}")[2]


def extract(content: bytes | str) -> list[str]:
    root = parse(content)
    if reason := NOT_DOCUMENTS.get(local_name(root.tag)):
        raise NoText(reason)
    _spell_out_entities(root)
    tags = {element.tag for element in root.iter()}
    _run_sentences_together(root, tags)
    etree.strip_elements(root, *(tag for tag in tags if local_name(tag) in NOT_PROSE), with_tail=False)
    texts = [text for text in root.itertext() if not text.isspace()]
    paragraphs = split_paragraphs(PARAGRAPH_BREAK.join(map(_strip_escaped_html, texts)))
    return [paragraph for paragraph in paragraphs if " " in paragraph or not _DATUM.fullmatch(paragraph)]


def _spell_out_entities(root: etree._Element) -> None:
    """Put in the text of an entity that HTML defines, or that the document defines as plain text. Drop any other."""
    declarations = root.getroottree().docinfo.internalDTD
    if declarations is None:
        return
    defined = {entity.name: entity.content for entity in declarations.iterentities()}
    for reference in root.iter(etree.Entity):
        text = defined.get(reference.name) or html5.get(f"{reference.name};", " ")
        reference.tail = (" " if "&" in text or "<" in text else text) + (reference.tail or "")
    etree.strip_elements(root, etree.Entity, with_tail=False)


def _run_sentences_together(root: etree._Element, tags: set[str]) -> None:
    """Remove the tags within sentences, so that each text that remains in the tree is a paragraph."""
    amid_text = {element.tag for element in root.xpath("//*[text()[normalize-space()]]/*")}
    tokens = {tag for tag in tags if local_name(tag) in TOKENS}
    for token in root.iter(*tokens) if tokens else ():
        token.tail = f" {token.tail or ''}"
    inline = {tag for tag in amid_text if local_name(tag) not in BLOCKS | NOT_PROSE}
    inline |= {tag for tag in tags if local_name(tag) in INLINE}
    etree.strip_tags(root, *inline, *tokens)


def _strip_escaped_html(text: str) -> str:
    """Feeds and the exports of wikis and help desks hold whole pages as the text of one element."""
    if "</" in text and _ESCAPED_HTML.search(text):
        return PARAGRAPH_BREAK.join(html.extract(text))
    return text
