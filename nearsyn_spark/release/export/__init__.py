"""A release in the files that other programs read. formats.py says how to add a format."""
