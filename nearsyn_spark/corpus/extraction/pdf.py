"""The text layer of a PDF. A PDF has only lines at places on pages; `page_layout` makes paragraphs of them."""

import re
from contextlib import closing

import pypdfium2
import pypdfium2.raw as pdfium

from nearsyn_spark.corpus.extraction import BrokenDocument, NoText
from nearsyn_spark.corpus.extraction.page_layout import Line, join_lines
from nearsyn_spark.corpus.extraction.running_heads import drop_running_heads

MAX_PAGES = 10_000
# PDFium puts this in place of a hyphen at the end of a line, and of the line end too.
HYPHEN_MARK = "\ufffe"
_LINE = re.compile(rf"[^\s{HYPHEN_MARK}](?:[^\r\n{HYPHEN_MARK}]*[^\s{HYPHEN_MARK}])?({HYPHEN_MARK})?")


def extract(content: bytes) -> list[str]:
    with closing(_open(content)) as document:
        if len(document) > MAX_PAGES:
            raise BrokenDocument(f"the document has more than {MAX_PAGES:,} pages")
        pages = [_read_lines(document, number) for number in range(len(document))]
    if not any(pages):
        raise NoText("a PDF with no text layer, such as a scan")
    return join_lines(drop_running_heads(pages))


def _open(content: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise NoText("a document that needs a password") from None
        raise


def _read_lines(document: pypdfium2.PdfDocument, number: int) -> list[Line]:
    with closing(document[number]) as page, closing(page.get_textpage()) as layer:
        text = layer.get_text_range()
        quarter_turns = page.get_rotation() // 90
        # The text lacks the characters that have no Unicode, and PDFium counts in units of UTF-16.
        is_aligned = len(text) == layer.count_chars()
        lines = []
        for match in _LINE.finditer(text):
            first = match.start()
            last = match.end() - 1
            if not is_aligned:
                first = _find_character(layer, text, first)
                last = _find_character(layer, text, last)
            left, _, bottom, height = _measure(layer, first, quarter_turns)
            _, right, last_bottom, last_height = _measure(layer, last, quarter_turns)
            # Either end may be a footnote's number, which is small and raised.
            if last_height > height:
                bottom = last_bottom
                height = last_height
            lines.append(Line(match[0].replace(HYPHEN_MARK, "-"), left, right, bottom, max(height, 1.0)))
        return lines


def _find_character(layer: pypdfium2.PdfTextPage, text: str, position: int) -> int:
    units = len(text[:position].encode("utf-16-le", "surrogatepass")) // 2
    return pdfium.FPDFText_GetCharIndexFromTextIndex(layer.raw, units)


def _measure(layer: pypdfium2.PdfTextPage, character: int, quarter_turns: int) -> tuple[float, float, float, float]:
    """Return a character's left, right, bottom and height, as the page is shown. The height is that of its font."""
    box = pdfium.FS_RECTF()
    pdfium.FPDFText_GetLooseCharBox(layer.raw, character, box)
    left, right, bottom, top = box.left, box.right, box.bottom, box.top
    for _ in range(quarter_turns):
        left, right, bottom, top = bottom, top, -right, -left
    return left, right, bottom, top - bottom
