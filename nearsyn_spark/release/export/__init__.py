"""A release in the files that other programs read. formats.py says how to add a format."""

from nearsyn_spark.release.export.exports import Exports
from nearsyn_spark.release.export.formats import FORMATS

__all__ = ["FORMATS", "Exports"]
