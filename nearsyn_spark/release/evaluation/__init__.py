"""Measuring a release against judgments. Nothing here loads Spark."""
