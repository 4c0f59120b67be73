"""Concordances and examples from a release, without Spark or numba."""
