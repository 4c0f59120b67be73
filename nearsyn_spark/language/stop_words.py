"""Words that say nothing of a text's topic."""

from functools import cache

import tantivy

# The languages for which Tantivy has stop words. Its English list is Lucene's, and its others are Snowball's.
STOP_LISTS = {
    "da": "danish",
    "de": "german",
    "en": "english",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hu": "hungarian",
    "it": "italian",
    "nl": "dutch",
    "no": "norwegian",
    "pt": "portuguese",
    "ru": "russian",
    "sv": "swedish",
}
# Content words begin at about this frequency rank in running text. A small vocabulary has fewer function words.
MOST_FUNCTION_WORDS = 60
WORDS_PER_FUNCTION_WORD = 50


@cache
def _stop_word_remover(language: str) -> tantivy.TextAnalyzer:
    whole_words = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw())
    return whole_words.filter(tantivy.Filter.stopword(STOP_LISTS[language])).build()


def is_stop_word(word: str, language: str) -> bool:
    """Tell whether a search engine's analyser for the language deletes this word, which is in lower case."""
    return language in STOP_LISTS and not _stop_word_remover(language).analyze(word)


def count_function_words(vocabulary_size: int) -> int:
    """Say how many of a vocabulary's most frequent words are taken for function words."""
    return min(MOST_FUNCTION_WORDS, vocabulary_size // WORDS_PER_FUNCTION_WORD)
