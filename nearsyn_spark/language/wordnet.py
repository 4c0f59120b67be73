"""WordNet's database folder, such as Debian's /usr/share/wordnet."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from nearsyn_spark.errors import InputError
from nearsyn_spark.store.files import Files, read_text

PARTS = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}


class Synset(NamedTuple):
    words: list[str]
    # A word's number in this set, and the other set's key and word's number. Words count from 1.
    opposites: list[tuple[int, str, int]]
    near: list[str]  # the keys of its hypernyms and hyponyms, and of similar sets


def parse_line(line: str) -> Synset:
    fields = line.partition(" | ")[0].split()
    end = 4 + 2 * int(fields[3], 16)
    words = [re.sub(r"\((a|p|ip)\)$", "", word).replace("_", " ") for word in fields[4:end:2]]
    pointers = [fields[at : at + 4] for at in range(end + 1, end + 1 + 4 * int(fields[end]), 4)]
    opposites = [
        (int(pair[:2], 16), part.replace("s", "a") + offset, int(pair[2:], 16))
        for mark, offset, part, pair in pointers
        if mark == "!"
    ]
    near = [part.replace("s", "a") + offset for mark, offset, part, _ in pointers if mark in ("@", "~", "&", "$", "^")]
    return Synset(words, opposites, near)


def read_wordnet(files: Files, folder: str) -> dict[str, Synset]:
    """Every synset, by its part of speech and offset."""
    names = {entry.path.rpartition("/")[2] for entry in files.list(folder)}
    if "dict" in names:
        return read_wordnet(files, f"{folder}/dict")
    if not (parts := {letter: part for letter, part in PARTS.items() if f"data.{part}" in names}):
        raise InputError(f"{folder} is not a WordNet database: it has no data.noun, data.verb, data.adj or data.adv")
    synsets = {}
    for letter, part in parts.items():
        for number, line in enumerate(read_text(files, f"{folder}/data.{part}").splitlines(), 1):
            try:
                if line[:1].isdigit():  # The licence at the top is indented.
                    synsets[letter + line[:8]] = parse_line(line)
            except (ValueError, IndexError):
                raise InputError(f"{folder}/data.{part}, row {number}: this is not a WordNet synset") from None
    return synsets


def antonym_pairs(synsets: dict[str, Synset], whole_sets: bool = False) -> Iterator[tuple[str, str]]:
    """WordNet opposes two words. With `whole_sets`, their synonyms are opposed too."""
    for synset in synsets.values():
        for own, key, other in synset.opposites:
            if key in synsets:
                sides = synset.words, synsets[key].words
                left, right = sides if whole_sets or not own else ([sides[0][own - 1]], [sides[1][other - 1]])
                yield from ((word, opposite) for word in left for opposite in right)
