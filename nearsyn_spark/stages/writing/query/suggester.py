"""Substitutes for a word in its sentence.

    score = likeness + FIT_WEIGHT · Σ ln((count + 1) / (count expected by chance + 1))

The sum is over the substitute's pairs with the word on each side, and with each word that grammar links to it.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nearsyn_spark.errors import UsageError
from nearsyn_spark.language.sensitive import why_sensitive
from nearsyn_spark.language.tokeniser import END
from nearsyn_spark.numeric.arrays import Array, place_in_run, ranges
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.results import Record, Results
from nearsyn_spark.stages.writing.forms import NO_WORD
from nearsyn_spark.stages.writing.links import LONGEST_LINK, Parse, Relation
from nearsyn_spark.stages.writing.query.usage import Substitutes, Usage
from nearsyn_spark.stages.writing.query.wording import Slot
from nearsyn_spark.stages.writing.tables import MOST_WORDS
from nearsyn_spark.store import layouts

FIT_WEIGHT = 0.15  # It was fitted with the weights of likeness.
CONTEXT_CHARACTERS = 200  # They hold the LONGEST_LINK words that are read on each side.
TARGETS_PER_BATCH = 2048
ARTICLES = "a", "an"


class Target(NamedTuple):
    """The word `text[start:end]`."""

    text: str
    start: int
    end: int


class Suggestion(Record, frozen=True):
    """To use it, put `replacement` for `text[start:end]`. That holds the article too, if it changes."""

    word: str
    score: float
    start: int
    end: int
    replacement: str


def find_target(marked: str) -> Target | None:
    """Read a sentence such as `a [[big]] mistake`. It is None unless just one word is marked."""
    before, _, rest = marked.partition("[[")
    word, closing, after = rest.partition("]]")
    if not closing or not word.strip() or "[[" in rest:
        return None
    return Target(before + word + after, len(before), len(before) + len(word))


def _trim(text: str, start: int, end: int) -> Target:
    """Refuse a span that holds no word, and leave out the spaces at its ends."""
    if not 0 <= start < end <= len(text) or text[start:end].isspace():
        raise UsageError(f"characters {start} to {end} are not a word of the text, which has {len(text):,}")
    written = text[start:end]
    return Target(text, end - len(written.lstrip()), start + len(written.rstrip()))


class Suggester:
    def __init__(self, tables: ReleaseTables) -> None:
        self.tables = tables
        self.usage = Usage(tables)

    def suggest(self, targets: Iterable[tuple[str, int, int]], top: int) -> list[Results[Suggestion]]:
        if top < 1:
            raise UsageError(f"top must be at least 1, and not {top}")
        self.tables.record("substitutes")  # It refuses a release that lacks the table.
        trimmed = [_trim(*target) for target in targets]
        batches = (trimmed[first : first + TARGETS_PER_BATCH] for first in range(0, len(trimmed), TARGETS_PER_BATCH))
        return [suggestions for batch in batches for suggestions in self._suggest_batch(batch, top)]

    def suggest_marked(self, sentences: Sequence[object], top: int) -> list[list[str] | None]:
        """Return the substitutes for the [[word]] of each sentence. One without just one such word gets None."""
        targets = [find_target(sentence) if isinstance(sentence, str) else None for sentence in sentences]
        answers = iter(self.suggest([target for target in targets if target], top))
        return [[suggestion.word for suggestion in next(answers)] if target else None for target in targets]

    def _suggest_batch(self, targets: Sequence[Target], top: int) -> list[Results[Suggestion]]:
        words, places = self._read_contexts(targets)
        parse = self.usage.parse(words)
        substitutes = self.usage.list_substitutes(words, parse, places)
        fit = self._fit_neighbours(substitutes, words, parse, places) + self._fit_links(substitutes, parse, places)
        scores = substitutes.likeness + FIT_WEIGHT * fit

        order = np.lexsort([-scores, substitutes.targets])
        best = order[place_in_run(substitutes.targets) < top]
        spellings = self.usage.forms.words
        ranked = list(zip([spellings[id] for id in substitutes.ids[best].tolist()], scores[best].tolist(), strict=True))
        bounds = substitutes.targets[best].searchsorted(np.arange(len(targets) + 1)).tolist()
        totals = np.bincount(substitutes.targets, minlength=len(targets)).tolist()
        answers = []
        for target, place, (first, last), total in zip(targets, places.tolist(), pairwise(bounds), totals, strict=True):
            if parse.ids[place] == NO_WORD:
                neighbours = self._list_neighbours(words[place])
                answers.append(self._write(target, neighbours[:top], len(neighbours)))
            else:
                answers.append(self._write(target, ranked[first:last], total))
        return answers

    def _read_contexts(self, targets: Sequence[Target]) -> tuple[list[str], Array]:
        """Return the words around each target, with END between targets, and the targets' places among them."""
        tokeniser = self.tables.tokeniser
        words = [END]
        places = []
        for text, start, end in targets:
            before = text[max(start - CONTEXT_CHARACTERS, 0) : start].split()[-LONGEST_LINK:]
            after = text[end : end + CONTEXT_CHARACTERS].split()[:LONGEST_LINK]
            words += tokeniser.split_words(before)
            places.append(len(words))
            words.append(tokeniser.word(text[start:end]))
            words += tokeniser.split_words(after)
            words.append(END)
        return words, np.array(places)

    def _fit_neighbours(self, substitutes: Substitutes, words: Sequence[str], parse: Parse, places: Array) -> Array:
        # The article will be mended, so it says nothing.
        previous = np.where([words[place - 1] in ARTICLES for place in places], NO_WORD, parse.ids[places - 1])
        following = parse.ids[places + 1]
        firsts = np.append(previous[substitutes.targets], substitutes.ids)
        seconds = np.append(substitutes.ids, following[substitutes.targets])
        return self.usage.adjacent.measure_attraction(firsts, seconds).reshape(2, -1).sum(axis=0)

    def _fit_links(self, substitutes: Substitutes, parse: Parse, places: Array) -> Array:
        target_of_token = np.full(len(parse.ids), -1)
        target_of_token[places] = np.arange(len(places))
        firsts, seconds, relations = parse.links
        # A context has one target, so no link has two.
        link_targets = np.maximum(target_of_token[firsts], target_of_token[seconds])
        [links] = np.nonzero((link_targets >= 0) & (relations != Relation.COORDINATION.value))
        if not len(links):
            return np.zeros(len(substitutes.ids))

        starts = substitutes.targets.searchsorted(link_targets[links])
        sizes = substitutes.targets.searchsorted(link_targets[links], "right") - starts
        rows = ranges(starts, sizes)
        links = np.repeat(links, sizes)
        comes_first = target_of_token[firsts[links]] >= 0
        first_entries = np.where(comes_first, substitutes.entries[rows], parse.entries[firsts[links]])
        second_entries = np.where(comes_first, parse.entries[seconds[links]], substitutes.entries[rows])
        attraction = self.usage.collocations.measure_attraction(first_entries, second_entries, relations[links])
        return np.bincount(rows, attraction, len(substitutes.ids))

    def _list_neighbours(self, word: str) -> list[tuple[str, float]]:
        """A word that is too rare for the stage's tables may still be in the thesaurus."""
        if "thesaurus" not in self.tables.records or self.tables.record("vocabulary").rows <= MOST_WORDS:
            return []
        rows = self.tables.rows(layouts.THESAURUS, word).to_pylist()
        harmless = (row for row in rows if not row["antonym"] and not why_sensitive(row["neighbour"]))
        return [(row["neighbour"], -float(np.log(row["rank"]))) for row in harmless]

    def _write(self, target: Target, ranked: Sequence[tuple[str, float]], total: int) -> Results[Suggestion]:
        slot = Slot(*target, self.tables.language)
        suggestions = []
        for spelling, score in ranked:
            edit = slot.fill(spelling)
            suggestions.append(Suggestion(edit.word, score, edit.start, target.end, edit.replacement))
        return Results(Suggestion, suggestions, total)
