"""Counts, contexts and neighbours within each category or period of a corpus.

Tables that are read a word at a time are sorted by `key`: the subcorpus's id × the vocabulary's size + the word's id.
"""

# In each subcorpus, only so many of the most frequent words have neighbours. One task then compares them all.
WORDS_WITH_NEIGHBOURS = 10_000
