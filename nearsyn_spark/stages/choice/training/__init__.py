"""Making classifiers from a corpus. It uses numba, so no look-up may import it."""
