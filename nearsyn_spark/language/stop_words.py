"""Words that say nothing of a text's topic."""

# The English stop words that Lucene's analysers delete.
LUCENE_STOP_WORDS = frozenset(
    {"a", "an", "and", "are", "as", "at", "be", "but", "by", "for", "if", "in", "into", "is", "it", "no", "not"}
    | {"of", "on", "or", "such", "that", "the", "their", "then", "there", "these", "they", "this", "to", "was"}
    | {"will", "with"}
)
# Content words begin at about this frequency rank in running text. A small vocabulary has fewer function words.
MOST_FUNCTION_WORDS = 60
WORDS_PER_FUNCTION_WORD = 50


def count_function_words(vocabulary_size: int) -> int:
    """Say how many of a vocabulary's most frequent words are taken for function words."""
    return min(MOST_FUNCTION_WORDS, vocabulary_size // WORDS_PER_FUNCTION_WORD)
