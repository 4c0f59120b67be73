"""Which of several near-synonyms fits a gap.

The modules here say what a classifier is and how it scores. They use neither Spark nor numba, so anything may import
them. `query/` answers look-ups with them. `training/` makes the classifiers, with numba: no look-up may import it.
"""
