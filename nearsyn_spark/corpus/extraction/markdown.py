"""Markdown, by way of HTML, so that the HTML that it may hold is read like any other."""

import re
import textwrap

import pyromark
from pyromark import Options

from nearsyn_spark.corpus.extraction import html

# With these two kinds of metadata block, the library drops front matter in YAML and in TOML.
_DIALECT = pyromark.Markdown(
    options=Options.ENABLE_YAML_STYLE_METADATA_BLOCKS
    | Options.ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS
    | Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_HEADING_ATTRIBUTES
    | Options.ENABLE_GFM
)
# What site generators add: the tags of Hugo, Liquid and Jinja, kramdown's attributes, MDX's imports, and `:::` fences.
_TEMPLATE_TAG = re.compile(r"\{(?:\{[^{}\n]*\}|%[^{}\n]*%|:[^{}\n]*)\}")
_GENERATOR_LINE = re.compile(r"\n(?::::.*|import .+ from ['\"].+|import ['\"].+)")
# MkDocs indents the text of a note or a tab, which makes it code to any other reader.
_INDENTED_NOTE = re.compile(r"\n(?:!!!|\?\?\?\+?|===) .*((?:\n(?:    .*|\t.*| *$))*)", re.MULTILINE)
_FOOTNOTE_LABEL = re.compile(r'<sup class="footnote-(?:reference|definition-label)">.*?</sup>')


def extract(content: str) -> list[str]:
    source = _TEMPLATE_TAG.sub("", content.replace("\r\n", "\n").replace("\r", "\n"))
    source = _GENERATOR_LINE.sub("\n", f"\n{source}")
    source = _INDENTED_NOTE.sub(lambda note: "\n" + textwrap.dedent(note[1]), source)
    rendered = _DIALECT.html(source.lstrip("\n"))
    # Two spaces that stray to the end of a wrapped line are rendered as a forced break.
    return html.extract(_FOOTNOTE_LABEL.sub("", rendered).replace("<br />\n", "\n"))
