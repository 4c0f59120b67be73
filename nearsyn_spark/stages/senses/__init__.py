"""The senses of each word, as clusters of its neighbours."""

# Only so many of the most frequent words have senses. Every worker holds 200 bytes for each.
MOST_WORDS = 250_000
