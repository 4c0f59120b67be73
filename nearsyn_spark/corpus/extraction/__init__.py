"""The text of documents. Each format has a module whose `extract(content)` returns the document's paragraphs.

Those modules run in a process of their own (see `sandbox`), which imports a format's library when it meets the format.
"""

import importlib
from collections.abc import Callable
from typing import Any


def load_extractor(module: str) -> Callable[[Any], list[str]]:
    return importlib.import_module(f"{__name__}.{module}").extract


def name_set(names: str) -> frozenset[str]:
    """Make a set of the names that spaces part."""
    return frozenset(names.split())


class BrokenDocument(Exception):
    """The document is damaged, or is past a limit. It counts as a bad row.

    A parser's own message may quote the document, so it is kept apart as `detail`, for the table of rejects only.
    """

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail


class NoText(Exception):
    """The document is sound, but it holds no text that can be read. It is left, and the reason is recorded."""
