"""Help for writers: substitutes for a word in its sentence, and words that go badly together."""
