"""AsciiDoc, with its marks filtered out. No library for it is both permissively licensed and kept up."""

import re

from nearsyn_spark.corpus.extraction.paragraphs import PARAGRAPH_BREAK, split_paragraphs

# A title's underline is as long as the title, give or take two. Any other line of dashes opens a listing.
_UNDERLINED = re.compile(r"^(\w.*)\n([-=~^+])\2+$", re.MULTILINE)
UNDERLINE_TOLERANCE = 2
# Listings, literal blocks, comments and raw output.
_VERBATIM_BLOCK = re.compile(r"^(?:([-./+])\1{3,}\n.*?^\1{4,}|```.*?^```)$", re.MULTILINE | re.DOTALL)
_MARKUP_LINE = re.compile(
    r"""^(?: //.*                 # a comment
           | :!?[\w-]+!?:(?:\ .*)?  # an attribute of the document
           | \[.*\]               # the attributes of a block, or an anchor
           | \w+::\S*\[.*\]       # include::, ifdef::, image:: ...
           | [-+=_*|'<]+          # a block's delimiter, or a list's continuation
        )[ \t]*$""",
    re.MULTILINE | re.VERBOSE,
)
_TITLE = re.compile(r"^(?:=+ +|\.(?=\w))(.*)$", re.MULTILINE)
_MACRO = re.compile(r"\b[a-z]+:([^\s\[\]]*)\[([^\[\]]*)\]")
_CROSS_REFERENCE = re.compile(r"<<(?:[^<>,]*,)?([^<>]*)>>")
_INLINE_MARK = re.compile(r"\[\[[^\[\]]*\]\]|\{[\w-]+\}|`|(?<![\w*])[*_]{1,2}(?=\w)|(?<=[\w.,])[*_]{1,2}(?![\w*])")
# A blank line, a list's item, a note's label, a table's cell, or the end of a term that is being defined.
_BREAK = re.compile(
    r"\n[ \t]*(?:(?=\n)|(?:[-*.]+|\d+\.) |(?:NOTE|TIP|IMPORTANT|CAUTION|WARNING): |\|)| \||(?::{2,4}|;;)(?=\s)"
)


def extract(content: str) -> list[str]:
    text = _UNDERLINED.sub(_drop_underline, content.replace("\r\n", "\n").replace("\r", "\n"))
    text = _VERBATIM_BLOCK.sub("", text)
    text = _MARKUP_LINE.sub("", text)
    text = _TITLE.sub(r"\n\1\n", text)
    text = _MACRO.sub(_show_macro, text)
    text = _CROSS_REFERENCE.sub(r"\1", text)
    text = _BREAK.sub(PARAGRAPH_BREAK, text)
    return split_paragraphs(_INLINE_MARK.sub("", text))


def _drop_underline(match: re.Match[str]) -> str:
    title, underline = match[0].split("\n")
    return f"{title}\n" if abs(len(title) - len(underline)) <= UNDERLINE_TOLERANCE else match[0]


def _show_macro(match: re.Match[str]) -> str:
    """Give the label of `link:target[label]`. If the label has no word, as with a manual's section, give the target."""
    target, label = match.groups()
    return label if any(map(str.isalpha, label)) else target
