"""The nearest neighbours of every word."""
