"""A book in EPUB 2 or 3: the pages of its spine, in their order."""

import posixpath
from collections.abc import Iterator
from urllib.parse import unquote

from nearsyn_spark.corpus.extraction import BrokenDocument, NoText, html, xml
from nearsyn_spark.corpus.extraction.container import Container

ENCRYPTION_PART = "META-INF/encryption.xml"


def extract(content: bytes) -> list[str]:
    container = Container(content)
    pages = list(dict.fromkeys(_list_pages(container)))
    if not _list_encrypted_parts(container).isdisjoint(pages):
        raise NoText("a book that is locked against copying")
    return [paragraph for page in pages for paragraph in html.extract(container.read(page))]


def _list_pages(container: Container) -> Iterator[str]:
    package_entry = xml.parse(container.read("META-INF/container.xml")).find(".//{*}rootfile")
    if package_entry is None:
        raise BrokenDocument("the document is damaged", "it names no package")
    package_path = package_entry.get("full-path", "")
    package = xml.parse(container.read(package_path))
    items = {item.get("id"): item for item in package.iter("{*}item")}
    for reference in package.iter("{*}itemref"):
        item = items.get(reference.get("idref"))
        if item is None or "html" not in item.get("media-type", "") or "nav" in item.get("properties", "").split():
            continue
        yield posixpath.normpath(posixpath.join(posixpath.dirname(package_path), unquote(item.get("href", ""))))


def _list_encrypted_parts(container: Container) -> set[str]:
    """Many books that anyone may read encrypt their fonts, so the list's presence says nothing."""
    if ENCRYPTION_PART not in container.names:
        return set()
    references = xml.parse(container.read(ENCRYPTION_PART)).iter("{*}CipherReference")
    return {unquote(reference.get("URI", "")) for reference in references}
