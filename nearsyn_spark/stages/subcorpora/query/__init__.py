"""Look-ups within subcorpora, and across them."""
