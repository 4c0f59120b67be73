"""Words that say nothing of a text's topic."""

from functools import cache

import tantivy

from nearsyn_spark.language.languages import ENGLISH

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
# Lucene's English list has only 33 words. These are the closed classes that it lacks, and that Snowball's lists hold.
_PRONOUNS = """i me my we our ours you your yours he him his she her hers its them theirs those who whom whose which
    what whatever whichever myself ourselves yourself himself herself itself themselves"""
_DETERMINERS = "all another any both each either every few many more most much neither other others several some"
_AUXILIARIES = """am were been being has have had having do does did can cannot could may might must shall should would
    's 're 've 'll 'd 'm n't don't doesn't didn't isn't aren't wasn't weren't hasn't haven't can't won't wouldn't
    shouldn't couldn't it's that's there's let's i'm i've i'll we're we've we'll you're you've you'll they're"""
_PREPOSITIONS = """about above across after against along among amongst around before behind below between beyond
    despite during except from onto per since than through throughout toward towards under until upon via within
    without"""
_LINKING_WORDS = """also although because however nor so therefore though thus unless when where whereas whether while
    whilst why how here very too only just even e.g. i.e. etc. vs. vs versus"""
ENGLISH_FUNCTION_WORDS = frozenset(
    " ".join([_PRONOUNS, _DETERMINERS, _AUXILIARIES, _PREPOSITIONS, _LINKING_WORDS]).split()
)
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


def is_function_word(word: str, language: str) -> bool:
    """Tell whether a word in lower case serves the grammar alone, so that no term begins or ends with it."""
    return is_stop_word(word, language) or (language == ENGLISH and word in ENGLISH_FUNCTION_WORDS)
