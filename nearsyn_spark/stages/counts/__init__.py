"""Words and pairs of words, each occurrence counted once."""
