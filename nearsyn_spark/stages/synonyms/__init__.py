"""Which neighbours can stand in for each other, as a search engine's synonyms must."""
