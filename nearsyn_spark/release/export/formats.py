"""The export formats. To add one, write its function in a module of this package, and list it here.

The function takes an `Export`, writes to its `output()`, counts its `entries`, and returns a summary for the log.
"""

import pkgutil
from collections.abc import Callable

from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.release.export.job import Export
from nearsyn_spark.settings.sections import ExportSettings

FORMATS = {
    "solr": "search:write_synonym_file",
    "elasticsearch": "search:write_synonym_file",
    "opensearch": "search:write_synonym_file",
    "elasticsearch-api": "search:write_synonyms_set",
    "mythes": "mythes:write_mythes",
    "word2vec": "copies:write_word2vec",
    "paths": "copies:write_paths",
    "csv": "copies:write_csv",
    "jsonl": "copies:write_json_lines",
}


def find_writer(format: str) -> Callable[[Export], str]:
    if format not in FORMATS:
        raise UsageError(f"there is no export format {format!r}{nearest_hint(format, FORMATS)}")
    return pkgutil.resolve_name(f"{__package__}.{FORMATS[format]}")


def check_weights(format: str, settings: ExportSettings) -> None:
    """Only Solr has a filter for weights. The others would search for `0.8` as a word."""
    if settings.weights and is_for_search(format) and format != "solr":
        raise UsageError(
            f"the format {format} has no weights, and would search for `0.8` as a word: set export.weights=false. "
            "`nearsyn expand` gives a query with weights"
        )


def is_for_search(format: str) -> bool:
    """Whether the format holds the pairs that passed as synonyms, and comes with a review file."""
    return FORMATS[format].startswith("search:")
