"""Estimates and disambiguation from a release."""
