"""A folder a stage: its mathematics, `tables` (what it stores), `build` (the only Spark) and `query` (its look-ups)."""
