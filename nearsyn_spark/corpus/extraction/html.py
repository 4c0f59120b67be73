"""The main text of a web page: no navigation, scripts, styles, forms or blocks of code."""

import re
from collections.abc import Iterable
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from nearsyn_spark.corpus.extraction import BrokenDocument, name_set
from nearsyn_spark.corpus.extraction.paragraphs import LINE_BREAK, PARAGRAPH_BREAK, split_paragraphs

Attributes = dict[str, str | None]

NOT_PROSE = name_set(
    "script style noscript template title pre xmp listing svg math canvas iframe object audio video map nav menu "
    "footer dialog search button select textarea label datalist del rt rp"
)
# The elements that a browser sets on lines of their own.
BLOCKS = name_set(
    "p div section article aside header main hgroup h1 h2 h3 h4 h5 h6 ul ol li dl dt dd table caption tr td th "
    "blockquote figure figcaption address details summary fieldset legend form center hr pre nav menu footer"
)
HEADINGS = frozenset(["h1", "h2", "h3", "h4", "h5", "h6"])
# The roles that WAI-ARIA and its module for publishing give to what surrounds a text.
FURNITURE_ROLES = name_set(
    "navigation banner contentinfo complementary search menu menubar toolbar tablist dialog alertdialog doc-toc "
    "doc-index doc-pagelist doc-pagebreak doc-noteref doc-backlink"
)
# What authors and site generators call the same things, as a word of a class or an id.
FURNITURE_NAME = re.compile(
    r"(?<![a-z])(?:(?:top|side|sub|main|site|page)?(?:nav(?:bar|igation|header|footer|box|links?)?|menu(?:bar)?|footer)"
    r"|breadcrumbs?|\w*sidebar|toc|toctree|masthead|pagination|pager|toolbar|cookies?|consent|skip)(?![a-z])"
)
WRAPPER_NAME = re.compile(r"content|(?<![a-z])(?:has|with|no|for)[-_]")
TELLING_ATTRIBUTES = frozenset(["hidden", "aria-hidden", "role", "style"])
POINTER = re.compile(r"[\W\d]*")
HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
# A name may mislead, as on a page about menus. Furniture is short, or is links.
MAX_FURNITURE_CHARACTERS = 300
MIN_FURNITURE_LINK_SHARE = 0.4

LINK_START, LINK_END = "\x02", "\x03"
_ONLY_LINKS = re.compile(rf"(?:[^\w{LINK_START}]*+(?:\d++|{LINK_START}[^{LINK_END}]*+{LINK_END}))++\W*+")
# An HTML parser takes XHTML's `<script/>` for a start tag, and the rest of the page for its content.
_SELF_CLOSED = r"<(script|style|title|textarea|iframe|a|pre|nav|button|label|object|video|audio)\b([^<>]*)/>"
REPLACEMENT_CHARACTER = "\ufffd"


def extract(content: bytes | str) -> list[str]:
    """Bytes are decoded as the page declares."""
    page = LexborHTMLParser(_close_empty_elements(content), encoding=True)
    root = _find_main_element(page)
    if root is None:
        return []
    _mark_up(root)
    text = root.text()
    if isinstance(content, bytes) and REPLACEMENT_CHARACTER in text and REPLACEMENT_CHARACTER.encode() not in content:
        raise BrokenDocument("the text is not valid in the encoding that the document declares")
    paragraphs = split_paragraphs(text)
    if LINK_START not in text:
        return paragraphs
    prose = PARAGRAPH_BREAK.join(paragraph for paragraph in paragraphs if not _is_only_links(paragraph))
    return split_paragraphs(prose.replace(LINK_START, "").replace(LINK_END, ""))


def _close_empty_elements(content: bytes | str) -> bytes | str:
    if isinstance(content, str):
        return re.sub(_SELF_CLOSED, r"<\1\2></\1>", content) if "xhtml" in content[:1024] else content
    return re.sub(_SELF_CLOSED.encode(), rb"<\1\2></\1>", content) if b"xhtml" in content[:1024] else content


def _find_main_element(page: LexborHTMLParser) -> LexborNode | None:
    declared = page.css("main, [role=main]")
    return declared[0] if len(declared) == 1 else page.body


def _is_only_links(paragraph: str) -> bool:
    """A menu or a table of contents that nothing marks as one shows by having no word outside its links."""
    return LINK_START in paragraph and _ONLY_LINKS.fullmatch(paragraph) is not None


def _mark_up(root: LexborNode) -> None:
    """Remove what is not prose from the tree, and put marks where blocks, lines and links begin and end."""
    waiting = list(root.iter())
    while waiting:
        element = waiting.pop()
        tag = element.tag or ""
        attributes = element.attributes
        if tag in NOT_PROSE or (attributes and _is_set_aside(attributes)):
            element.replace_with(PARAGRAPH_BREAK if tag in BLOCKS else "")
        elif tag in BLOCKS:
            if _is_furniture(element, tag, attributes):
                element.replace_with(PARAGRAPH_BREAK)
                continue
            element.insert_before(PARAGRAPH_BREAK)
            element.insert_after(PARAGRAPH_BREAK)
            if tag in HEADINGS:
                _unlink_heading(element)
            waiting += element.iter()
        elif tag == "a" and "href" in attributes:
            waiting += _mark_link(element, attributes["href"] or "")
        elif tag == "br":
            element.replace_with(LINE_BREAK)
        elif tag != "code":  # Its many children only colour it.
            waiting += element.iter()


def _is_set_aside(attributes: Attributes) -> bool:
    """Tell whether an element's attributes say that it is hidden, or that it is no part of the text."""
    if TELLING_ATTRIBUTES.isdisjoint(attributes):
        return False
    return (
        "hidden" in attributes
        or attributes.get("aria-hidden") == "true"
        or attributes.get("role") in FURNITURE_ROLES
        or HIDDEN_STYLE.search(attributes.get("style") or "") is not None
    )


def _is_furniture(block: LexborNode, tag: str, attributes: Attributes) -> bool:
    classes = attributes.get("class") or ""
    if tag == "dt":
        return "sig" in classes.split()  # Sphinx sets a function's signature so, and that is code.
    if tag == "header":
        return _is_mostly_links(block)
    if tag == "aside":
        return _is_mostly_links(block) or _is_named_as_furniture(classes)
    if not attributes or tag in HEADINGS or tag == "section":
        return False
    # The id of a section is made from its heading, so it says nothing of the section's purpose.
    name = classes if "section" in classes else f"{classes} {attributes.get('id')}"
    if not _is_named_as_furniture(name) or block.css_first("h1, main, article") is not None:
        return False
    return len(block.text(strip=True)) <= MAX_FURNITURE_CHARACTERS or _is_mostly_links(block)


@lru_cache(maxsize=4096)
def _is_named_as_furniture(name: str) -> bool:
    return FURNITURE_NAME.search(name.lower()) is not None and WRAPPER_NAME.search(name.lower()) is None


def _is_mostly_links(block: LexborNode) -> bool:
    linked = sum(len(link.text(strip=True)) for link in block.css("a[href]"))
    return linked > MIN_FURNITURE_LINK_SHARE * len(block.text(strip=True))


def _unlink_heading(heading: LexborNode) -> None:
    """A heading that links to its own place in the page is still a heading."""
    for child in list(heading.iter()):
        if child.tag == "a" and (child.attributes.get("href") or "").startswith("#") and not _is_pointer(child):
            child.unwrap()


def _mark_link(link: LexborNode, target: str) -> Iterable[LexborNode]:
    """Return the link's children, which are yet to be marked up."""
    if target.startswith("#") and _is_pointer(link):
        link.decompose()
        return ()
    link.insert_before(LINK_START)
    link.insert_after(LINK_END)
    return link.iter()


def _is_pointer(link: LexborNode) -> bool:
    """Tell whether a link within the page is a footnote's number, an arrow back or the sign beside a heading."""
    return POINTER.fullmatch(link.text()) is not None
