"""What WordNet, or a user's list of sets, says of lexemes: which share a sense, which are near, which are opposed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from nearsyn_spark.language.grammar import TAGS_OF_PART, Part
from nearsyn_spark.language.wordnet import WordNet
from nearsyn_spark.stages.writing.forms import NO_WORD, PART_OF_TAG, WordForms

PART_OF_LETTER = {"n": Part.NOUN, "v": Part.VERB, "a": Part.ADJ, "r": Part.ADV}
Entry = tuple[int, int, float]  # a row, a column and a value


class Dictionary(NamedTuple):
    senses: sparse.csr_array  # lexemes × sets: the probability that the lexeme is meant in that sense
    near: sparse.csr_array  # sets × sets: hypernyms, hyponyms and similar sets
    opposed: sparse.csr_array  # sets × sets


def _as_matrix(entries: Sequence[Entry], rows: int, columns: int) -> sparse.csr_array:
    row, column, value = np.array(entries).reshape(-1, 3).T
    return sparse.csr_array((value.astype(np.float32), (row.astype(int), column.astype(int))), (rows, columns))


def _number_lexeme(forms: WordForms, lemma: int, part: Part) -> int:
    """A word that the lexicon lacks is one lexeme, whatever parts of speech a dictionary gives it."""
    return lemma * len(Part) + (Part.UNKNOWN if forms.is_unknown[lemma] else part)


def from_lists(sets: Sequence[Sequence[str]], forms: WordForms) -> Dictionary:
    """A set holds for each part of speech that its members have. A word's sets are all equally likely."""
    lexemes_of_sets = []
    for words in sets:
        members = [forms.ids[word] for word in words if word in forms.ids]
        parts = {Part(part) for member in members for part in PART_OF_TAG[forms.lemmas[member] != NO_WORD]}
        for part in sorted(parts):
            lemmas = {_find_lemma(forms, member, part) for member in members} - {NO_WORD}
            if len(lemmas) > 1:
                lexemes_of_sets.append({_number_lexeme(forms, lemma, part) for lemma in lemmas})
    sets_of_lexeme = Counter(lexeme for lexemes in lexemes_of_sets for lexeme in lexemes)
    senses = [
        (lexeme, number, 1 / sets_of_lexeme[lexeme])
        for number, lexemes in enumerate(lexemes_of_sets)
        for lexeme in lexemes
    ]
    size = len(lexemes_of_sets)
    no_links = _as_matrix([], size, size)
    return Dictionary(_as_matrix(senses, forms.size * len(Part), size), no_links, no_links)


def _find_lemma(forms: WordForms, word: int, part: Part) -> int:
    if forms.is_unknown[word]:
        return word
    return next((int(lemma) for lemma in forms.lemmas[word, TAGS_OF_PART[part]] if lemma != NO_WORD), NO_WORD)


def from_wordnet(wordnet: WordNet, forms: WordForms) -> Dictionary:
    """A word's n-th sense has a weight of 1/n, as by Zipf's law, so that its rare senses count for little."""
    numbers = {key: number for number, key in enumerate(wordnet.synsets)}
    keys_of_word = defaultdict(list)
    near = []
    opposed = []
    for key, synset in wordnet.synsets.items():
        for word in synset.words:
            if word in forms.ids:  # A name, which has a capital, is left out.
                keys_of_word[key[0], word].append(key)
        near += [(numbers[key], numbers[other], 1) for other in synset.near if other in numbers]
        opposite_keys = [opposite.other_set for opposite in synset.opposites]
        opposed += [(numbers[key], numbers[other], 1) for other in opposite_keys if other in numbers]

    senses = []
    for (letter, word), keys in keys_of_word.items():
        order = wordnet.sense_orders.get(letter + word, keys)
        weights = {key: 1 / rank for rank, key in enumerate(order, 1)}
        total = sum(weights.values())
        lexeme = _number_lexeme(forms, forms.ids[word], PART_OF_LETTER[letter])
        senses += [(lexeme, numbers[key], weights[key] / total) for key in keys if key in weights]

    size = len(numbers)
    lexeme_senses = _as_matrix(senses, forms.size * len(Part), size)
    return Dictionary(lexeme_senses, _as_matrix(near, size, size), _as_matrix(opposed, size, size))
