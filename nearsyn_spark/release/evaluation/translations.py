"""Choosing translations, scored on a treebank and its translation."""

import re
from collections import Counter
from typing import NamedTuple

import msgspec

from nearsyn_spark.errors import InputError
from nearsyn_spark.language.wordlists import local_text
from nearsyn_spark.release.release import Release
from nearsyn_spark.stages.estimation.query.disambiguator import EITHER_ORDER
from nearsyn_spark.stages.estimation.selection import Link

CONTENT = {"NOUN", "VERB", "ADJ", "ADV"}
# In English, whether the head comes first. The other relations have no usual order.
HEAD_FIRST = {"obj": True, "obl": True, "xcomp": True, "amod": False, "nsubj": False}


class Word(NamedTuple):
    form: str
    lemma: str
    part: str
    head: int
    relation: str


class Selection(msgspec.Struct):
    method: str
    words: int
    coverage: float
    precision: float
    baseline: float  # the precision of the most frequent translation, on the same words


def read_trees(path: str) -> list[dict[int, Word]]:
    sentences: list[dict[int, Word]] = []
    for block in re.split(r"\n\s*\n", local_text(path).replace("\r\n", "\n")):
        rows = [line.split("\t") for line in block.splitlines() if re.match(r"\d+\t", line)]
        if any(len(row) != 10 or not row[6].isdigit() for row in rows):
            raise InputError(f"{path}, sentence {len(sentences) + 1}: this is not parsed CoNLL-U")
        if rows:
            words = ((int(row[0]), row[1].lower(), row[2].lower(), row[3], int(row[6]), row[7]) for row in rows)
            sentences.append({number: Word(*rest) for number, *rest in words})  # type: ignore[arg-type]
    return sentences


def _link(number: int, word: Word, relations: list[str]) -> Link:
    relation = word.relation.partition(":")[0]
    if not all(map(str.isdigit, relations)):
        return Link(word.head, number, relation if relation in relations else None)
    if relation not in HEAD_FIRST:
        return Link(word.head, number, EITHER_ORDER)
    return Link(word.head, number) if HEAD_FIRST[relation] else Link(number, word.head)


def on_treebanks(release: Release, source: str, target: str, dictionary: dict[str, list[str]]) -> list[Selection]:
    """A word counts if it has several translations, is linked to another word that has any, and exactly one of its
    translations is in the translated sentence."""
    sources, targets, tables = read_trees(source), read_trees(target), release.tables
    if len(sources) != len(targets):
        raise InputError(
            f"{source} has {len(sources):,} sentences and {target} {len(targets):,}: they must be parallel"
        )
    relations, tally = tables.record("cooccurrence").facts["relations"], Counter[tuple[str, str]]()

    def translations_of(word: Word) -> list[str]:
        listed = dictionary.get(word.lemma, dictionary.get(word.form, [])) if word.part in CONTENT else []
        return [own for own in listed if own in tables.ids]

    for sentence, translated in zip(sources, targets, strict=True):
        options = {number: known for number, word in sentence.items() if (known := translations_of(word))}
        links = [_link(number, sentence[number], relations) for number in options if sentence[number].head in options]
        written = {own for word in translated.values() for own in (word.form, word.lemma)}
        for number, decision in release.disambiguate(options, links, inflect=True).items():
            right = written.intersection(decision.alternatives)
            if len(right) == 1 and any(number in link[:2] for link in links):
                commonest = min(decision.alternatives, key=tables.ids.__getitem__)
                tally.update({(decision.how, "words"): 1, (decision.how, "right"): int(decision.word in right)})
                tally[decision.how, "baseline"] += commonest in right
    if not (total := sum(count for (_, kind), count in tally.items() if kind == "words")):
        raise InputError(f"no word of {source} has several translations in the vocabulary: is the dictionary right?")

    def selection(method: str, hows: list[str], right: str = "right") -> Selection:
        words, *others = (sum(tally[how, kind] for how in hows) for kind in ("words", right, "baseline"))
        return Selection(method, words, words / total, others[0] / max(words, 1), others[1] / max(words, 1))

    return [
        selection("counts", ["counts"]),
        selection("counts, then similarity", ["counts", "similarity"]),
        selection("most frequent translation", ["counts", "similarity", "abstained"], "baseline"),
    ]
