"""Finding the members of trained sets in a user's text."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from nearsyn_spark.forks import cached_property
from nearsyn_spark.language.markup import unwrap
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.choice.context import SENTENCE_END, contexts_at
from nearsyn_spark.stages.choice.query.chooser import Chooser


class Membership(NamedTuple):
    """A place that a spelling has in a trained set."""

    synset_id: int
    member: int
    form: int


class Occurrences(NamedTuple):
    """The occurrences of one set's members in a text. Starts and ends are numbers of tokens."""

    starts: Array
    ends: Array
    members: Array
    forms: Array


class Text:
    """The words of a user's text, spelled as the release's corpus was."""

    def __init__(self, chooser: Chooser, words: list[str]) -> None:
        self.words = words
        self._padded_ids = np.array([SENTENCE_END, *map(chooser.reader.id_of, words), SENTENCE_END], np.int32)

    @staticmethod
    def of(chooser: Chooser, content: str) -> "Text":
        return Text(chooser, [token.word for token in chooser.tables.tokeniser.tokens(unwrap(content))])

    def contexts(self, starts: Array, ends: Array) -> Array:
        """Return the contexts of the gaps that these runs of tokens would leave."""
        return contexts_at(self._padded_ids, starts + 1, ends + 1, 0, len(self._padded_ids))


class MemberIndex:
    """All the spellings of a release's trained sets."""

    def __init__(self, chooser: Chooser) -> None:
        self.tables = chooser.tables

    @cached_property
    def sets_of(self) -> dict[str, list[Membership]]:
        rows = self.tables.read("members", "word", *Membership._fields).to_pydict()
        memberships = map(Membership, rows["synset_id"], rows["member"], rows["form"])
        sets_of = defaultdict(list)
        for word, membership in zip(rows["word"], memberships, strict=True):
            sets_of[word].append(membership)
        return dict(sets_of)

    @cached_property
    def _phrase_beginnings(self) -> set[str]:
        return {phrase.rsplit(" ", cuts)[0] for phrase in self.sets_of for cuts in range(1, phrase.count(" ") + 1)}

    def occurrences(self, text: Text) -> dict[str, list[tuple[int, int]]]:
        """Return for each spelling in the text the start and end of each of its occurrences, as numbers of tokens."""
        spans_of = defaultdict(list)
        words = text.words
        for start, phrase in enumerate(words):
            end = start + 1
            while True:
                if phrase in self.sets_of:
                    spans_of[phrase].append((start, end))
                if phrase not in self._phrase_beginnings or end == len(words):
                    break
                phrase = f"{phrase} {words[end]}"
                end += 1
        return spans_of

    def by_set(self, text: Text) -> dict[int, Occurrences]:
        """Return the occurrences of each set that has any, in the order of the sets' ids."""
        spellings_of_set = defaultdict(list)
        for word, spans in self.occurrences(text).items():
            span_rows = np.array(spans)
            for synset_id, member, form in self.sets_of[word]:
                spellings_of_set[synset_id].append((span_rows, member, form))
        occurrences = {}
        for synset_id in sorted(spellings_of_set):
            spans_by_spelling, members, forms = zip(*spellings_of_set[synset_id], strict=True)
            sizes = [len(spans) for spans in spans_by_spelling]
            starts, ends = np.concatenate(spans_by_spelling).T
            occurrences[synset_id] = Occurrences(starts, ends, np.repeat(members, sizes), np.repeat(forms, sizes))
        return occurrences
