"""Which words are forms of one another.

English lemmas come from LemmInflect, and those of some fifty other languages from simplemma. That gives an ambiguous
word only one lemma, and knows no jargon, so outside English forms are also learnt from the vocabulary's endings.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable
from functools import cache, lru_cache, partial
from importlib import import_module
from itertools import combinations, islice
from typing import Any

from nearsyn_spark.language.english import SHORTEST_STEM, english_lemmas, list_possible_lemmas
from nearsyn_spark.language.languages import ENGLISH
from nearsyn_spark.language.spelling import fold_typography
from nearsyn_spark.language.token_patterns import compiled
from nearsyn_spark.language.tokeniser import TAG_ENDING

# simplemma's codes, where they are not the usual ones.
DICTIONARY_CODES = {"no": "nb", "hr": "hbs", "sr": "hbs", "bs": "hbs"}
CAPITALISES_NOUNS = "de", "lb"
LEMMAS_CACHED = 200_000  # About 40 MB. They are most of the tokens of any later segment.

LONGEST_ENDING = 3
ENDINGS_PER_STEM = 24  # It bounds the pairs that one stem gives.
WORDS_LEARNT_FROM = 100_000  # Rarer words are left as their own lemmas.
# Two endings are inflections of each other if this share of the vocabulary, and this many stems, have them both.
LEAST_SHARE_OF_RULE = 1 / 300
LEAST_STEMS_OF_RULE = 5


def untagged(word: str) -> str:
    """Give a word in lower case, without the `_NOUN` that it has in tagged corpora."""
    if "_" in word:
        word = compiled(TAG_ENDING).sub("", word)
    return word.lower()


def make_lemmatiser(language: str, vocabulary: Container[str]) -> Callable[[str], list[str]]:
    """Give a function that lists a word's lemmas. A word in its base form is among its own."""
    if language == ENGLISH:
        return partial(english_lemmas, vocabulary=vocabulary)
    if has_dictionary(language):
        return partial(_dictionary_lemmas, code=DICTIONARY_CODES.get(language, language))
    return lambda word: [word]


def has_dictionary(language: str) -> bool:
    supported = _simplemma().strategies.dictionaries.dictionary_factory.SUPPORTED_LANGUAGES
    return DICTIONARY_CODES.get(language, language) in supported


@lru_cache(LEMMAS_CACHED)
def choose_lemma(token: str, language: str, part_of_speech: str = "") -> str:
    """Give the likeliest lemma of a token as it was written, without its sentence. A name is its own lemma."""
    token = fold_typography(token)
    is_word = any(map(str.isalpha, token)) and not any(map(str.isdigit, token))
    if part_of_speech == "PROPN" or not is_word or not has_dictionary(language):
        return token
    if language == ENGLISH and token.endswith("'s") and token != "'s":
        return choose_lemma(token.removesuffix("'s"), language, part_of_speech)
    lemma = _dictionary().get_lemma(token, DICTIONARY_CODES.get(language, language)) or token
    if language != ENGLISH or (lemma == token and not token.islower() and not part_of_speech):
        return lemma
    # simplemma chooses well among a word's lemmas, but has some old spellings, such as `playe`.
    possible = list_possible_lemmas(token.lower(), part_of_speech)
    if possible and lemma.lower() == f"{possible[0]}e" and lemma.lower() != token.lower():
        return possible[0]
    if not possible or lemma.lower() in possible:
        return lemma
    return token.lower() if token.lower() in possible else possible[0]


@cache
def _simplemma() -> Any:
    return import_module("simplemma")  # English corpora and look-ups never need it.


@cache
def _dictionary() -> Any:
    # Decoded whole, one language's dictionary takes from 100 MB to most of a worker's budget.
    return _simplemma().strategies.DefaultStrategy(low_memory=True)


def _dictionary_lemmas(word: str, code: str) -> list[str]:
    """List the lemmas that simplemma gives. In a phrase every word may change, as in `derechos humanos`."""
    spellings = [word, word.title()] if code in CAPITALISES_NOUNS else [word]
    lemmas = []
    for spelling in spellings:
        parts = [(part and _dictionary().get_lemma(part, code)) or part for part in spelling.split(" ")]
        lemmas.append(" ".join(parts).lower())
    return list(dict.fromkeys(lemmas))


def learn_relatives(vocabulary: Iterable[str]) -> dict[str, list[str]]:
    """List for each word the earlier, more frequent words that differ from it by a common pair of endings."""
    words = list(dict.fromkeys(islice(vocabulary, WORDS_LEARNT_FROM)))
    endings_of_stem = defaultdict(list)
    for word in filter(str.isalpha, words):
        for cut in range(max(SHORTEST_STEM, len(word) - LONGEST_ENDING), len(word) + 1):
            endings_of_stem[word[:cut]].append(word[cut:])
    # Endings that begin alike are met again under a longer stem.
    alternations = [
        (stem, frequent, rare)
        for stem, endings in endings_of_stem.items()
        for frequent, rare in combinations(endings[:ENDINGS_PER_STEM], 2)
        if frequent[:1] != rare[:1]
    ]
    stems_of_rule = Counter(frozenset((frequent, rare)) for _, frequent, rare in alternations)
    least_stems = max(LEAST_STEMS_OF_RULE, LEAST_SHARE_OF_RULE * len(words))
    relatives = defaultdict(list)
    for stem, frequent, rare in alternations:
        if stems_of_rule[frozenset((frequent, rare))] >= least_stems:
            relatives[stem + rare].append(stem + frequent)
    return relatives
