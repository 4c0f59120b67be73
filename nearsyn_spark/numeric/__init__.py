"""Arrays, hashes, compiled kernels and users' measures."""
