"""WordNet's database folder, such as Debian's /usr/share/wordnet. Its manual page wndb(5) gives the format."""

import posixpath
import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from nearsyn_spark.errors import InputError
from nearsyn_spark.store.files import Readable, read_text

PARTS = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
ANTONYM_POINTER = "!"
NEAR_POINTERS = {"@", "~", "&", "$", "^"}  # hypernym, hyponym, similar to, verb group, also see
POINTER_FIELDS = 4
OFFSET_DIGITS = 8
ADJECTIVE_POSITION = re.compile(r"\((a|p|ip)\)$")


class Opposite(NamedTuple):
    """Words are numbered from 1 within their sets, and 0 stands for a whole set."""

    word: int
    other_set: str
    other_word: int


class Synset(NamedTuple):
    words: list[str]
    opposites: list[Opposite]
    near: list[str]  # the keys of its hypernyms and hyponyms, and of similar sets


class WordNet(NamedTuple):
    synsets: dict[str, Synset]  # as `read_wordnet` gives them
    sense_orders: dict[str, list[str]]  # as `read_sense_orders` gives them


def parse_line(line: str) -> Synset:
    """A line is `OFFSET FILE PART WORD_COUNT (WORD SENSE)... POINTER_COUNT (SYMBOL OFFSET PART WORDS)... | GLOSS`."""
    _offset, _file, _part, word_count, *fields = line.partition(" | ")[0].split()
    words_end = 2 * int(word_count, 16)
    words = [ADJECTIVE_POSITION.sub("", word).replace("_", " ") for word in fields[:words_end:2]]
    pointer_count, *pointers = fields[words_end:]

    synset = Synset(words, [], [])
    for start in range(0, POINTER_FIELDS * int(pointer_count), POINTER_FIELDS):
        symbol, offset, part, word_numbers = pointers[start : start + POINTER_FIELDS]
        key = part.replace("s", "a") + offset  # A satellite adjective is in the adjectives' file.
        if symbol == ANTONYM_POINTER:
            synset.opposites.append(Opposite(int(word_numbers[:2], 16), key, int(word_numbers[2:], 16)))
        elif symbol in NEAR_POINTERS:
            synset.near.append(key)
    return synset


def read_wordnet(files: Readable, folder: str) -> dict[str, Synset]:
    """Every synset, by its part of speech and offset."""
    names = {posixpath.basename(entry.path) for entry in files.list(folder)}
    if "dict" in names:
        return read_wordnet(files, f"{folder}/dict")
    paths = {letter: f"{folder}/data.{part}" for letter, part in PARTS.items() if f"data.{part}" in names}
    if not paths:
        raise InputError(f"{folder} is not a WordNet database: it has no data.noun, data.verb, data.adj or data.adv")
    synsets = {}
    for letter, path in paths.items():
        for number, line in enumerate(read_text(files, path).splitlines(), 1):
            if not line[:1].isdigit():  # The licence at the top is indented.
                continue
            try:
                synsets[letter + line[:OFFSET_DIGITS]] = parse_line(line)
            except ValueError:
                raise InputError(f"{path}, row {number}: this is not a WordNet synset") from None
    return synsets


def read_sense_orders(files: Readable, folder: str) -> dict[str, list[str]]:
    """The keys of each word's synsets, the commonest sense first, under the letter of its part of speech and the word.

    A line of an index is `WORD PART SYNSET_COUNT ... OFFSET...`. A folder without indexes gives nothing.
    """
    names = {posixpath.basename(entry.path) for entry in files.list(folder)}
    if "dict" in names:
        return read_sense_orders(files, f"{folder}/dict")
    orders = {}
    for letter, part in PARTS.items():
        if f"index.{part}" not in names:
            continue
        path = f"{folder}/index.{part}"
        for number, line in enumerate(read_text(files, path).splitlines(), 1):
            if not line[:1].strip():  # The licence at the top is indented.
                continue
            try:
                word, _part, synset_count, *fields = line.split()
                offsets = fields[-int(synset_count) :]
            except ValueError:
                raise InputError(f"{path}, row {number}: this is not a line of WordNet's index") from None
            orders[letter + word.replace("_", " ")] = [letter + offset for offset in offsets]
    return orders


def antonym_pairs(synsets: dict[str, Synset], whole_sets: bool = False) -> Iterator[tuple[str, str]]:
    """WordNet opposes two words. With `whole_sets`, their synonyms are opposed too."""
    for synset in synsets.values():
        for opposite in synset.opposites:
            if opposite.other_set not in synsets:
                continue
            other_words = synsets[opposite.other_set].words
            if whole_sets or not opposite.word:
                yield from product(synset.words, other_words)
            else:
                yield synset.words[opposite.word - 1], other_words[opposite.other_word - 1]
