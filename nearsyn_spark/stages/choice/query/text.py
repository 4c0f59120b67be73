"""Finding the members of trained sets in a user's own text."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import regex

from nearsyn_spark.forks import cached_property
from nearsyn_spark.language.tokeniser import Token
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.choice.context import SENTENCE_END, contexts_at
from nearsyn_spark.stages.choice.query.chooser import Chooser

# A line break inside a sentence, as in hard-wrapped prose. Replacing it with spaces keeps every offset.
WRAP = regex.compile(r"(?<=\S[ \t]*)\r?\n(?=[ \t]*\p{Ll})")
CODE = regex.compile(r"(?s)```.*?```|`[^`\n]+`")


class Found(NamedTuple):
    """The occurrences of one set's members, as token numbers."""

    starts: Array
    ends: Array
    members: Array
    forms: Array


class Text:
    def __init__(self, chooser: Chooser, text: str) -> None:
        self.tokens: list[Token] = list(
            chooser.tables.tokeniser.tokens(WRAP.sub(lambda wrap: " " * len(wrap[0]), text))
        )
        self.content, self.has_curly_apostrophes = text, text.count("’") > text.count("'")
        self.words = [token.word for token in self.tokens]
        self._ids = np.array([SENTENCE_END, *map(chooser.reader.id_of, self.words), SENTENCE_END], np.int32)

    def in_code(self) -> Array:
        """For each token, whether it is between Markdown's backticks."""
        edges = [edge for code in CODE.finditer(self.content) for edge in code.span()]
        return np.searchsorted(edges, [token.start for token in self.tokens], "right") % 2 == 1

    def contexts(self, starts: Array, ends: Array) -> Array:
        return contexts_at(self._ids, starts + 1, ends + 1, 0, len(self._ids))


class MemberIndex:
    def __init__(self, chooser: Chooser) -> None:
        self.chooser = chooser

    @cached_property
    def sets_of(self) -> dict[str, list[tuple[int, int, int]]]:
        sets = defaultdict(list)
        for word, *place in zip(
            *self.chooser.tables.read("members", "word", "synset_id", "member", "form").to_pydict().values(),
            strict=True,
        ):
            sets[word].append(tuple(place))
        return dict(sets)

    @cached_property
    def _beginnings(self) -> set[str]:
        return {word.rsplit(" ", cut)[0] for word in self.sets_of for cut in range(1, word.count(" ") + 1)}

    def occurrences(self, text: Text) -> dict[str, list[tuple[int, int]]]:
        """For each spelling, its first tokens and ends."""
        found, words = defaultdict(list), text.words
        for start, phrase in enumerate(words):
            end = start + 1
            while True:
                if phrase in self.sets_of:
                    found[phrase].append((start, end))
                if phrase not in self._beginnings or end == len(words):
                    break
                phrase, end = f"{phrase} {words[end]}", end + 1
        return found

    def by_set(self, text: Text) -> dict[int, Found]:
        parts = defaultdict(list)
        for word, spans in self.occurrences(text).items():
            places = np.array(spans)
            for id, member, form in self.sets_of[word]:
                parts[id].append((places, member, form))
        found = {}
        for id, own in sorted(parts.items()):
            places, members, forms = zip(*own, strict=True)
            sizes = list(map(len, places))
            starts, ends = np.concatenate(places).T
            found[id] = Found(starts, ends, np.repeat(members, sizes), np.repeat(forms, sizes))
        return found
