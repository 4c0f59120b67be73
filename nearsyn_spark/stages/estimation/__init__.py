"""Estimates for pairs of words, seen or not."""
