"""Questions put to a release. Nothing here loads Spark or numba."""
