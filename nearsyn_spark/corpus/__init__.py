"""Corpus files in, segments of tokens out."""
