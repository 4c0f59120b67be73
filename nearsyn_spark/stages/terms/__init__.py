"""What marks a word as a term of a field, a category or a document."""
