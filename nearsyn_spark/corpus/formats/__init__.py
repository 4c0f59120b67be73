"""The formats of corpus files. To add one, write a module with a `Reader` and give it a line here."""

import pkgutil

from nearsyn_spark.corpus.reading import Reader
from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.settings.sections import CorpusSettings

# The first that recognises a file reads it, so the most particular come first.
_PLACES = [
    "formats.table:PARQUET",
    "formats.text_columns:PARQUET",
    "formats.documents:PDF",
    "formats.documents:DOCX",
    "formats.documents:EPUB",
    "formats.documents:HTML",
    "formats.documents:MARKDOWN",
    "formats.documents:RST",
    "formats.documents:ASCIIDOC",
    "formats.dumps:WET",
    "formats.dumps:WIKIEXTRACTOR",
    "formats.json_records:JSON",
    "formats.json_records:JSON_LINES",
    "formats.conllu:CONLLU",
    "formats.vertical:VERTICAL",
    "formats.documents:XML",
    "formats.syntactic_ngrams:SYNTACTIC_NGRAMS",
    "formats.google_books:EDITION_2012",
    "formats.google_books:EDITION_2020",
    "formats.google_books:EDITION_2009",
    "formats.table:ANTCONC",
    "formats.table:WITH_HEADER",
    "formats.text_columns:CSV",
    "formats.numbered:SAVED_SENTENCES",
    "formats.numbered:SENTENCES",
    "formats.numbered:COLUMNS",
    "formats.table:TABBED",
    "formats.coca:COCA",
    "formats.numbered:COUNT_FIRST_ROWS",
    "formats.counts:WEB1T",
    "formats.counts:COUNTS",
    "formats.table:WITHOUT_HEADER",
    "formats.tagged_text:WITH_TAGS",
    "formats.tagged_text:TAGGED_TEXT",
    "formats.wrapped:WRAPPED",
    "formats.text:TEXT",
]
_LISTED: list[Reader] = [pkgutil.resolve_name(f"nearsyn_spark.corpus.{place}") for place in _PLACES]
READER_MODULES = sorted({f"nearsyn_spark.corpus.{place.partition(':')[0]}" for place in _PLACES})
READERS = {reader.name: reader for reader in _LISTED}


def readers_for(format_name: str) -> list[Reader]:
    """Return the readers that a value of `corpus.format` allows."""
    return [reader for reader in READERS.values() if format_name in ("auto", reader.format)]


def check_format(settings: CorpusSettings) -> None:
    if not readers_for(settings.format):
        names = ["auto", *sorted({reader.format for reader in READERS.values()})]
        raise UsageError(f"corpus.format cannot be {settings.format!r}{nearest_hint(settings.format, names)}")
