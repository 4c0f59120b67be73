"""File systems across a network that need no Spark: object stores, and for look-ups those of pyarrow."""
