"""Clusters of words or documents."""
