"""Questions put to a release, and the files written from it. Nothing here loads Spark or numba."""
