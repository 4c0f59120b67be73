"""Which of several near-synonyms fits a gap."""
