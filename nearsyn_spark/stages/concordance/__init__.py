"""The lines of the corpus behind its counts. They are read from the shards, by the index that those hold."""
