"""Spark, file systems and compiled kernels: what every stage runs on."""
