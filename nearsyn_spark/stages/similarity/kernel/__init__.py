"""The exact search within one task. search.py is its way in."""
