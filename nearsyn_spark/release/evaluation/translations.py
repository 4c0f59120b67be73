"""Choosing translations, scored on a treebank and its translation."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from nearsyn_spark.errors import InputError
from nearsyn_spark.language.wordlists import local_text
from nearsyn_spark.release.release import Release
from nearsyn_spark.stages.counts.tables import Cooccurrence
from nearsyn_spark.stages.estimation.query.disambiguator import EITHER_ORDER
from nearsyn_spark.stages.estimation.selection import Link

CONTENT_PARTS = {"NOUN", "VERB", "ADJ", "ADV"}
# In English, whether the head comes first. The other relations have no usual order.
HEAD_FIRST = {"obj": True, "obl": True, "xcomp": True, "amod": False, "nsubj": False}
CONLLU_WORD = re.compile(r"(\d+)\t([^\t]*)\t([^\t]*)\t([^\t]*)\t[^\t]*\t[^\t]*\t(\d+)\t([^\t]*)\t[^\t]*\t[^\t]*")


class Word(NamedTuple):
    form: str
    lemma: str
    part: str
    head: int
    relation: str


Sentence = dict[int, Word]  # by the words' numbers


class Trial(NamedTuple):
    """One word whose translation was to be chosen."""

    how: str  # `counts`, `similarity` or `abstained`
    is_right: bool
    is_commonest_right: bool


class Selection(msgspec.Struct):
    method: str
    words: int
    coverage: float
    precision: float
    baseline: float  # the precision of the most frequent translation, on the same words


def read_trees(path: str) -> list[Sentence]:
    """The sentences of a CoNLL-U file, without its multiword tokens and empty nodes."""
    sentences: list[Sentence] = []
    for block in re.split(r"\n\s*\n", local_text(path).replace("\r\n", "\n")):
        sentence = {}
        for line in re.findall(r"(?m)^\d+\t.*", block):
            fields = CONLLU_WORD.fullmatch(line)
            if not fields:
                raise InputError(f"{path}, sentence {len(sentences) + 1}: this is not parsed CoNLL-U")
            number, form, lemma, part, head, relation = fields.groups()
            sentence[int(number)] = Word(form.lower(), lemma.lower(), part, int(head), relation)
        if sentence:
            sentences.append(sentence)
    return sentences


def on_treebanks(release: Release, source: str, target: str, dictionary: dict[str, list[str]]) -> list[Selection]:
    """Compare the ways of choosing among a dictionary's translations with what the translator wrote."""
    sources = read_trees(source)
    targets = read_trees(target)
    if len(sources) != len(targets):
        raise InputError(
            f"{source} has {len(sources):,} sentences and {target} {len(targets):,}: they must be parallel"
        )
    trials = [
        trial
        for sentence, translation in zip(sources, targets, strict=True)
        for trial in _try_sentence(release, sentence, translation, dictionary)
    ]
    if not trials:
        raise InputError(f"no word of {source} has several translations in the vocabulary: is the dictionary right?")
    by_counts = [trial for trial in trials if trial.how == "counts"]
    decided = [trial for trial in trials if trial.how in ("counts", "similarity")]
    by_frequency = [trial._replace(is_right=trial.is_commonest_right) for trial in trials]
    return [
        _score("counts", by_counts, len(trials)),
        _score("counts, then similarity", decided, len(trials)),
        _score("most frequent translation", by_frequency, len(trials)),
    ]


def _try_sentence(
    release: Release, sentence: Sentence, translation: Sentence, dictionary: dict[str, list[str]]
) -> Iterator[Trial]:
    """A word is a trial if it has several translations, is linked to another word that has any, and exactly one of
    its translations is in the translated sentence."""
    ids = release.tables.ids
    options = {}
    for number, word in sentence.items():
        listed = dictionary.get(word.lemma) or dictionary.get(word.form, [])
        known = [option for option in listed if option in ids]
        if known and word.part in CONTENT_PARTS:
            options[number] = known
    relations = release.tables.facts(Cooccurrence).relations
    links = [_link(number, sentence[number], relations) for number in options if sentence[number].head in options]
    linked = {number for link in links for number in link[:2]}
    written = {spelling for word in translation.values() for spelling in (word.form, word.lemma)}

    for number, decision in release.disambiguate(options, links, inflect=True).items():
        right = written.intersection(decision.alternatives)
        if len(right) == 1 and number in linked:
            commonest = min(decision.alternatives, key=ids.__getitem__)
            yield Trial(decision.how, decision.word in right, commonest in right)


def _link(number: int, word: Word, counted_relations: list[str]) -> Link:
    """Link a word to its head: by their relation if the corpus was parsed, or else in their usual order."""
    relation = word.relation.partition(":")[0]
    is_parsed = not all(map(str.isdigit, counted_relations))
    if is_parsed:
        return Link(word.head, number, relation if relation in counted_relations else None)
    if relation not in HEAD_FIRST:
        return Link(word.head, number, EITHER_ORDER)
    return Link(word.head, number) if HEAD_FIRST[relation] else Link(number, word.head)


def _score(method: str, trials: list[Trial], all_trials: int) -> Selection:
    right = sum(trial.is_right for trial in trials)
    commonest_right = sum(trial.is_commonest_right for trial in trials)
    return Selection(
        method=method,
        words=len(trials),
        coverage=len(trials) / all_trials,
        precision=right / max(len(trials), 1),
        baseline=commonest_right / max(len(trials), 1),
    )
