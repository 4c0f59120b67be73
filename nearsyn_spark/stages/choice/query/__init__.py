"""Choosing and checking words with a release's classifiers."""
