"""reStructuredText, with the directives and roles of Sphinx and of any extension.

Docutils looks up every directive and role through the two functions that this module replaces. So none of its own is
ever run, and `include`, `raw` and `csv-table` open no file and no address.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Directive, Parser, directives, roles

from nearsyn_spark.corpus.extraction import name_set
from nearsyn_spark.corpus.extraction.paragraphs import PARAGRAPH_BREAK, split_paragraphs

# Directives whose content is code, data or a list of files.
NOT_PROSE = re.compile(
    r".*(code|include|doctest|toctree|index|graph|uml|mermaid|ipython|jupyter|plot|csv|autosummary).*"
    r"|test(setup|cleanup|output)|raw|math|meta|image|highlight|parsed-literal|productionlist|console|prompt"
    r"|contents|sectnum|role|replace|unicode|date|tabularcolumns"
)
# Directives whose text may begin on their first line. On the others that line holds a name or a signature.
ADMONITIONS = name_set(
    "note warning tip hint important caution danger attention error seealso todo admonition topic sidebar rubric "
    "epigraph impl-detail"
)
VERSION_NOTE = re.compile(r"version\w+|deprecated.*")
SILENT_ROLES = frozenset(["math", "raw", "cite", "eq"])
SKIPPED_NODES = (
    nodes.system_message,
    nodes.FixedTextElement,  # code, comments and the like
    nodes.substitution_definition,
    nodes.field_name,
    nodes.label,
    nodes.footnote_reference,
    nodes.citation_reference,
)
_EXPLICIT_TITLE = re.compile(r"(.+?)\s*<[^<>]*>", re.DOTALL)
_NO_MESSAGES = 5  # above the level of the severest


class _AnyOptions(dict[str, Callable[[str], str]]):
    """An option table that knows every name."""

    def __bool__(self) -> bool:
        return True

    def __missing__(self, name: str) -> Callable[[str], str]:
        return str


class _Skipped(Directive):
    has_content = True

    def run(self) -> list[nodes.Node]:
        return []


class _Prose(Directive):
    has_content = True
    option_spec = _AnyOptions()

    def run(self) -> list[nodes.Node]:
        body = nodes.container()
        self.state.nested_parse(self.content, self.content_offset, body)
        return [body]


class _Described(_Prose):
    optional_arguments = 1
    final_argument_whitespace = True


class _VersionNote(_Prose):
    def run(self) -> list[nodes.Node]:
        if self.content:
            self.content[0] = self.content[0].lstrip("0123456789. ")
        return super().run()


def _find_directive(name: str, *_: Any) -> tuple[type[Directive], list[Any]]:
    name = name.lower().rpartition(":")[2]
    if NOT_PROSE.fullmatch(name):
        return _Skipped, []
    if VERSION_NOTE.fullmatch(name):
        return _VersionNote, []
    return _Prose if name in ADMONITIONS else _Described, []


def _show_role(name: str, _source: str, text: str, *_: Any) -> tuple[list[nodes.Node], list[Any]]:
    """Give the words that Sphinx shows: `title` for `title <target>`, and `c` for `~a.b.c`."""
    text = utils.unescape(text)
    if name in SILENT_ROLES:
        text = ""
    elif titled := _EXPLICIT_TITLE.fullmatch(text):
        text = titled[1]
    elif text.startswith("~"):
        text = text[1:].rpartition(".")[2]
    return [nodes.Text(text.lstrip("!."))], []


directives.directive = _find_directive
roles.role = lambda *_: (_show_role, [])

_SETTINGS = frontend.get_default_settings(Parser)
_SETTINGS.report_level = _NO_MESSAGES
_SETTINGS.halt_level = _NO_MESSAGES
_SETTINGS.file_insertion_enabled = False
_SETTINGS.raw_enabled = False
_SETTINGS.line_length_limit = 1 << 30  # By default one long line leaves the whole document unread.


def extract(content: str) -> list[str]:
    document = utils.new_document("document", _SETTINGS)
    Parser().parse(content, document)
    # Fields at the top, such as `:orphan:` and `:tocdepth: 2`, are the document's front matter.
    if document.children and isinstance(document.children[0], nodes.field_list):
        del document[0]
    return split_paragraphs("".join(_walk_text(document)))


def _walk_text(element: nodes.Element) -> Iterator[str]:
    for child in element.children:
        if isinstance(child, nodes.Text):
            yield child.astext()
        elif isinstance(child, SKIPPED_NODES):
            continue
        elif isinstance(child, nodes.Inline):
            yield from _walk_text(child)
        else:
            yield PARAGRAPH_BREAK
            yield from _walk_text(child)
            yield PARAGRAPH_BREAK
