"""A release in the files that other programs read. To add a format, write a function and list it in FORMATS."""

import logging
from collections.abc import Callable

from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.language.sensitive import left_out
from nearsyn_spark.release.export import search, thesauri
from nearsyn_spark.release.export.job import Export
from nearsyn_spark.settings.sections import ExportSettings
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store.curation import Curation
from nearsyn_spark.store.files import Files, check_not_folder

log = logging.getLogger("nearsyn")
# Each writes its files, and says what they hold.
FORMATS: dict[str, Callable[[Export], str]] = {
    "solr": search.synonym_file,
    "elasticsearch": search.synonym_file,
    "opensearch": search.synonym_file,
    "elasticsearch-api": search.synonyms_set,
    "mythes": thesauri.mythes,
    "word2vec": thesauri.word2vec,
    "paths": thesauri.paths,
    "csv": thesauri.spreadsheet,
    "jsonl": thesauri.json_lines,
}


def checked(format: str) -> str:
    if format not in FORMATS:
        raise UsageError(f"there is no export format {format!r}{nearest_hint(format, FORMATS)}")
    return format


def requested(settings: ExportSettings) -> list[tuple[str, str]]:
    """The formats and paths of `export.files`."""
    found = [item.partition("=") for item in settings.files]
    if bare := [format for format, _, path in found if not path]:
        raise UsageError(f"the export {bare[0]!r} has no path: write FORMAT=PATH")
    return [(checked(format), path) for format, _, path in found]


def export(
    tables: ReleaseTables, format: str, files: Files, path: str, settings: ExportSettings, lists: Curation
) -> list[str]:
    """Gives the paths written."""
    check_not_folder(files, path)
    job = Export(tables, files, path, settings, lists)
    summary = FORMATS[checked(format)](job)
    left = f"; words left out: {left_out(job.left.values())}" if job.left else ""
    log.info("exported %s: %s%s", format, summary, left)
    return job.written
