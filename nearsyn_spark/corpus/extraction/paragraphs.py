"""From a text in which an extractor has marked the breaks, to its paragraphs."""

import re

# Neither mark can occur in XML, and neither has a meaning in HTML.
PARAGRAPH_BREAK = "\x1e"
LINE_BREAK = "\x1f"

_LINE_BREAK_AND_NEXT = re.compile(rf"{LINE_BREAK}[ \t\n]*(.?)")


def _resolve_line_break(match: re.Match[str]) -> str:
    """A forced line break parts the lines of an address or a list, but before a small letter the sentence goes on."""
    following = match[1]
    if following.islower():
        return f" {following}"
    return PARAGRAPH_BREAK + following.replace(LINE_BREAK, "")


def split_paragraphs(text: str) -> list[str]:
    """Cut the text at its marks. The line feeds of the source are only white space."""
    if LINE_BREAK in text:
        text = _LINE_BREAK_AND_NEXT.sub(_resolve_line_break, text)
    return list(filter(None, map(str.strip, text.replace("\n", " ").split(PARAGRAPH_BREAK))))
