"""Which words bear a document's topic, and which bear the same one: what a query is expanded by."""
