"""The one tokeniser, for counting and for look-ups.

Text is cut into runs at ASCII white space. A run's tokens depend on nothing but the run and the mark that
`judge_full_stop` gives it. Counting relies on that: it splits each distinct run once, however often it occurs.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from itertools import repeat
from typing import NamedTuple

import msgspec

from nearsyn_spark.language.full_stops import mark_full_stops
from nearsyn_spark.language.spelling import fold_case, fold_typography
from nearsyn_spark.language.token_patterns import (
    MARKS,
    UNSPACED_LETTER,
    compiled,
    is_address,
    token_or_space_pattern,
    token_pattern,
)
from nearsyn_spark.language.unspaced import mark_word_breaks

START, END, UNKNOWN = MARKERS = "<s>", "</s>", "<unk>"
GOOGLE_TAGS = "NOUN|VERB|ADJ|ADV|PRON|DET|ADP|NUM|CONJ|PRT|X|\\."
UNIVERSAL_TAGS = "PROPN", "AUX", "CCONJ", "SCONJ", "PART", "INTJ", "SYM", "PUNCT"  # those that Google lacks
WORD_TAGS = (*GOOGLE_TAGS.replace("\\", "").split("|"), *UNIVERSAL_TAGS)
TAG_ENDING = rf"_(?:{'|'.join(map(re.escape, WORD_TAGS))})$"
# A corpus split its compounds if lone hyphens are this many times as common as they are. Some are always left whole.
HYPHENS_PER_COMPOUND = 10

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f]")
_SPACES = re.compile(r" (?<![^\0] )\0(?: \0)*")  # between tokens that NUL parts
_MARK = re.compile(f"[{MARKS}]")
_WIDE_RUN = re.compile(r"(?<![^ \n])[!-\x7f]*+[^\x00-\x7f][^ \n]*+")  # a run that is not all ASCII
_ASCII_BYTES = bytes(range(0x80))
_INNER_BREAK = rf"[\s{UNSPACED_LETTER}]"
_INNER_HYPHEN = r"(?<=\p{L}\u00ad*)([-\u2010\u2011])(?=\p{L})"
_BEFORE_CLITIC = r"(?i)(?<=\p{L}\u00ad*)(?=['’](?:s|re|ve|ll|d|m)\u00ad*$)"


class Token(NamedTuple):
    word: str
    start: int
    end: int


def _mark_inside(run: str) -> str:
    """Mark what lies inside a run: full stops before Unicode's other spaces, and breaks between unspaced words."""
    if run.isascii() or not compiled(_INNER_BREAK).search(run):
        return run
    return mark_word_breaks(mark_full_stops(compiled(r"\s").sub(" ", run)))


def mark_text(text: str) -> str:
    """Add the MARKS to a text. Its runs can then be split in any order, by `ids_of_runs`."""
    if not text.isprintable():
        text = _CONTROLS.sub(" ", text)
    text = mark_full_stops(text)
    if text.isascii():
        return text
    wide_characters = text.encode(errors="ignore").translate(None, _ASCII_BYTES).decode()
    if not compiled(_INNER_BREAK).search(wide_characters):
        return text
    return _WIDE_RUN.sub(lambda run: _mark_inside(run[0]), text)


def split_as_written(runs: Iterable[str]) -> list[str]:
    """List the tokens of runs whose full stops are marked, with "" at a sentence end and "\\n" after a run.

    The tokens are not spelled, and one that follows a wide or unbreakable space begins with a space.
    """
    tokens = "\0".join(token_or_space_pattern().findall("\n".join([*map(_mark_inside, runs), ""])))
    return _SPACES.sub(" ", tokens).replace(" \n", "\n").split("\0") if tokens else []


class Tokeniser(msgspec.Struct, frozen=True):
    lowercase: bool = True
    tagged: bool = False  # Words end in `_TAG`.
    split_clitics: bool = False  # `John's` is two words.
    split_hyphens: bool = False  # `well-known` is three.
    dotless_i: bool = False  # The lower case of `I` is always `ı`.

    def fitted(self, counts: Mapping[str, int]) -> "Tokeniser":
        """Give a copy that splits `John's` and `well-known` if the corpus with these word counts did."""
        possessives = sum(count for word, count in counts.items() if word.endswith("'s") and word != "'s")
        compounds = sum(count for word, count in counts.items() if "-" in word[1:-1] and word[0].isalpha())
        return msgspec.structs.replace(
            self,
            split_clitics=counts.get("'s", 0) > possessives,
            split_hyphens=counts.get("-", 0) > HYPHENS_PER_COMPOUND * compounds,
        )

    def spell(self, text: str) -> str:
        """Spell a word, or several on a line each, as the tables do."""
        text = fold_typography(text)
        if self.lowercase:
            text = fold_case(text, self.dotless_i)
        if self.tagged:
            return compiled(f"(?im){TAG_ENDING}").sub(lambda tag: tag[0].upper(), text)
        return text

    def _split_marked(self, runs: Iterable[str]) -> list[str]:
        # Spelling all the tokens as one string is several times quicker than a call for each.
        tokens = "\0".join(token_pattern().findall("\n".join([*runs, ""])))
        return self.spell(tokens).split("\0") if tokens else []

    def _split_into_words(self, marked_runs: Iterable[str]) -> list[str]:
        words = [word or END for word in self._split_marked(marked_runs)]
        if self.split_clitics or self.split_hyphens:
            return [part for word in words for part in self._split_as_corpus(word)]
        return words

    def split_words(self, runs: Iterable[str]) -> list[str]:
        """List the words that `tokens` would give for these runs with spaces between; but sooner."""
        marked_runs = mark_text(" ".join(runs)).split()
        return [word for word in self._split_into_words(marked_runs) if word != "\n"]

    def ids_of_runs(self, runs: Iterable[str], ids: Mapping[str, int], unknown: int) -> dict[str, tuple[int, ...]]:
        """For each run of a text that `mark_text` gave, list the ids of the words that `tokens` would; but sooner."""
        distinct = set(runs)
        one_word_runs = list(filter(str.isascii, filter(str.isalpha, distinct)))
        spelled = self.spell("\n".join(one_word_runs)).split()
        single_ids = zip(map(ids.get, spelled, repeat(unknown)))
        ids_of_run: dict[str, tuple[int, ...]] = dict(zip(one_word_runs, single_ids, strict=True))
        other_runs = list(distinct.difference(one_word_runs))
        if not other_runs:
            return ids_of_run

        words = self._split_into_words(other_runs)
        word_ids = tuple(map(ids.get, words, repeat(unknown)))
        start = 0
        for run in other_runs:
            end = words.index("\n", start)
            ids_of_run[run] = word_ids[start:end]
            start = end + 1
        return ids_of_run

    def tokens(self, text: str) -> Iterator[Token]:
        """Give the tokens with their offsets in `text`, and an END token after each sentence or line."""
        marked = mark_text(text)
        marks = [match.start() for match in _MARK.finditer(marked)]
        for match in token_pattern().finditer(marked):
            start = match.start() - bisect_left(marks, match.start())
            if match[0] in ("", "\n"):
                yield Token(END, start, start)
                continue
            for part in self._split_as_corpus(match[0]):
                yield Token(self.spell(part), start, start + len(part))
                start += len(part)

    def word(self, typed: str) -> str:
        """Spell a word or phrase that a user typed as the tables do."""
        if self.tagged or (typed.isascii() and typed.isalpha()):
            return self.spell(typed.strip())
        # A term is read as in the middle of a sentence, where `Jr.` and `etc.` keep their full stops.
        tokens = self.tokens(f"X {typed} x")
        words = [token.word for token in tokens if token.word != END]
        return " ".join(words[1:-1])

    def _split_as_corpus(self, token: str) -> list[str]:
        if token.isalpha() or not (self.split_hyphens or self.split_clitics) or is_address(token):
            return [token]
        parts = compiled(_INNER_HYPHEN).split(token) if self.split_hyphens else [token]
        if self.split_clitics:
            parts[-1:] = compiled(_BEFORE_CLITIC).split(parts[-1])
        return parts
