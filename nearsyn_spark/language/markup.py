"""Hiding what is not prose in a text that may be plain, Markdown or HTML, while every offset stays as it is."""

from collections.abc import Iterator

import pyromark
import regex
from pyromark import Options

Span = tuple[int, int]

_FRONT_MATTER = Options.ENABLE_YAML_STYLE_METADATA_BLOCKS | Options.ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS
_NOT_ASCII = regex.compile(r"[^\x00-\x7f]")
_HTML = regex.compile(
    r"""(?isx)
    <!-- .*? (?:-->|\Z)
  | <(code|pre|kbd|samp|tt|script|style) [\s>] .*? </\1\s*>
  | </? [a-z][\w:-]*+ (?: \s (?: "[^"]*+" | '[^']*+' | [^<>"'] )*+ )? /?>
    """
)
_LINK_TARGET = regex.compile(r"(?<=\])\([^()\n]*\)")
_EMPHASIS = regex.compile(r"\*{1,3}(?=\w)|(?<=\w)\*{1,3}")
_UNINDENTED_SENTENCE = regex.compile(r"(?m)^ {0,3}\S.*[.:?!][^\w\n]{0,4}$")
_HTML_PAGE = regex.compile(r"(?i)\s*<(?:!doctype|html|\?xml)")
# A line break inside a sentence, as in hard-wrapped prose.
_WRAP = regex.compile(r"(?<=\S[ \t]*)\r?\n(?=[ \t]*\p{Ll})")


def unwrap(text: str) -> str:
    """Put spaces for the line breaks that lie inside sentences."""
    return _WRAP.sub(_as_spaces, text)


def keep_prose(text: str) -> str:
    """Give the text unwrapped, with a line break and then spaces in the place of each piece of code or markup."""
    prose = _hide(text, list(_find_markdown_code(text)))
    for pattern in (_HTML, _LINK_TARGET):
        prose = _hide(prose, [match.span() for match in pattern.finditer(prose)])
    return unwrap(_EMPHASIS.sub(_as_spaces, prose)).replace("\0", "\n")


def _as_spaces(match: "regex.Match[str]") -> str:
    return " " * len(match[0])


def _hide(text: str, spans: list[Span]) -> str:
    """A null stands for the line break until the text has been unwrapped."""
    pieces = []
    done = 0
    for start, end in spans:
        pieces += [text[done:start], "\0".ljust(end - start)]
        done = end
    return "".join([*pieces, text[done:]])


def _find_markdown_code(text: str) -> Iterator[Span]:
    # The parser counts bytes, so it is given a text with one for each character.
    ascii_text = _NOT_ASCII.sub("x", text)
    # An indent marks no code in HTML, nor where every sentence has one.
    indents_paragraphs = _HTML_PAGE.match(text) or not _UNINDENTED_SENTENCE.search(text)
    for event, place in pyromark.events_with_range(ascii_text, options=_FRONT_MATTER):
        span = place["start"], place["end"]
        match event:
            case {"Start": {"CodeBlock": "Indented"}}:
                runs_on_at_margin = text[place["end"] : place["end"] + 1].isalpha()
                if not indents_paragraphs and not runs_on_at_margin:
                    yield span
            case {"Code": _} | {"Start": {"CodeBlock": _}}:
                yield span
            case {"Start": {"MetadataBlock": _}} if place["start"] == 0:
                yield span
