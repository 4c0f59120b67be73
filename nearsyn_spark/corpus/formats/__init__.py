"""One module a format. To add a format, write a `Reader` and list it here."""

from nearsyn_spark.corpus.formats import coca, conllu, counts, google_books, syntactic_ngrams, table, text

# The first that recognises a file reads it, so the most particular come first.
READERS = {
    reader.name: reader
    for reader in [
        table.PARQUET,
        text.PARQUET,
        text.JSON_LINES,
        conllu.CONLLU,
        syntactic_ngrams.SYNTACTIC_NGRAMS,
        *google_books.EDITIONS,
        table.WITH_HEADER,
        text.CSV,
        coca.COCA,
        counts.WEB1T,
        counts.COUNTS,
        table.WITHOUT_HEADER,
        text.TEXT,
    ]
}
