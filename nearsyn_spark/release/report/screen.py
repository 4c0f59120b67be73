"""What a report, which is meant to be mailed, may show."""

import posixpath
import re
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from typing import Any

from nearsyn_spark.language.sensitive import HIDDEN, redact, why_sensitive

FOLDERS_OF_PATH = re.compile(r"(?<![^\s=])(?:[\w+-]+://|~?/)\S*/")


@dataclass
class Screen:
    """Every string from the corpus, the file system or the settings passes through this."""

    blocked_words: Container[str]
    shows_everything: bool
    left_out: dict[str, str] = field(default_factory=dict)  # each term that was held back, and why

    def may_show(self, term: str) -> bool:
        if self.shows_everything:
            return True
        reason = "blocked words" if term in self.blocked_words else why_sensitive(term)
        if reason:
            self.left_out[term] = reason
        return not reason

    def may_show_together(self, terms: Iterable[str]) -> bool:
        """Words that are harmless alone may be a phone or card number side by side."""
        terms = list(terms)
        return all(map(self.may_show, terms)) and self.may_show(" ".join(terms))

    def redact(self, text: str) -> str:
        return text if self.shows_everything else redact(text)

    def name_file(self, path: str, corpus: Iterable[str]) -> str:
        """A file is named from its corpus's folder down, since the folders above that may be someone's home."""
        if self.shows_everything:
            return path
        below = [path.removeprefix(f"{folder}/") for folder in corpus if path.startswith(f"{folder}/")]
        return redact(below[0] if below else posixpath.basename(path))

    def clean(self, value: Any) -> Any:
        """A message or a setting's value, without its sensitive parts and without the folders of any path in it."""
        if isinstance(value, list | tuple):
            return [self.clean(item) for item in value]
        if isinstance(value, str) and not self.shows_everything:
            return redact(FOLDERS_OF_PATH.sub(f"{HIDDEN}/", value))
        return value
