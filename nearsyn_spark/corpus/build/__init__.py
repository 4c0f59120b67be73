"""Reading a corpus into shards, on Spark."""
