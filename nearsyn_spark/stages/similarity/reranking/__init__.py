"""From the nearest words to the likeliest synonyms. rerank.py is its way in."""
