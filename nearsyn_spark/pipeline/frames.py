"""The stages from DataFrame to DataFrame: the jobs' graph, with the caller's frames in the place of some nodes."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from nearsyn_spark.corpus.build.scan import segments_of_texts
from nearsyn_spark.corpus.shards import tokeniser_of
from nearsyn_spark.errors import UsageError
from nearsyn_spark.language.detection import choose_language
from nearsyn_spark.pipeline.resolver import Resolver
from nearsyn_spark.pipeline.storage import Unstored, UnstoredRows
from nearsyn_spark.settings import Settings
from nearsyn_spark.settings.sections import Context
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.stages.association.tables import AssociationFacts, Associations
from nearsyn_spark.stages.counts.build.supply import Selection, Supply
from nearsyn_spark.stages.counts.orders import ALL_SPANS
from nearsyn_spark.stages.counts.tables import Cooccurrence, CooccurrenceFacts, Vocabulary, VocabularyFacts
from nearsyn_spark.stages.tables import BuiltTable

# These size the tasks. Each errs towards more tasks than are needed.
CHARACTERS_PER_TOKEN = 4
TOKENS_PER_SENTENCE = 10
TOKENS_PER_DICTIONARY_WORD = 10


class Frames:
    def __init__(self, cluster: Cluster, settings: Settings) -> None:
        self.cluster = cluster
        self.settings = settings

    def build(self, names: Sequence[str], **given: Any) -> list[DataFrame]:
        """The tables of these nodes. With no store there is no earlier table to update, and no scratch folder."""
        given |= {"cluster": self.cluster, "increments": None, "scratch": None}
        resolver = Resolver(Unstored(self.cluster), self.settings, given)
        return [resolver[name].source.to_dataframe() for name in names]

    def supply(self, texts: DataFrame) -> Supply:
        column = texts.columns[0] if len(texts.columns) == 1 else self.settings.corpus.text_field or "text"
        characters = texts.agg(F.sum(F.length(column))).collect()[0][0] or 0
        tokens = characters // CHARACTERS_PER_TOKEN
        segments = segments_of_texts(self.cluster, texts.select(column), self.settings.corpus)
        everything = Selection(
            open=lambda: segments.map(lambda segment: (segment, ALL_SPANS)),
            tokens=tokens,
            rows=tokens // TOKENS_PER_SENTENCE,
            starts=tokens,
            dictionary_words=tokens // TOKENS_PER_DICTIONARY_WORD,
        )
        return Supply(everything)

    def vocabulary(self, frame: DataFrame) -> Vocabulary:
        names = [name for name in Vocabulary.layout.schema.names if name != "count" or name in frame.columns]
        facts = VocabularyFacts(tokeniser_of(self.settings.corpus))
        rows = self._source(Vocabulary, frame, facts).read(*names).sort_by("id")
        if not np.array_equal(rows["id"].to_numpy(), np.arange(len(rows))):
            raise UsageError("the vocabulary's ids must be 0, 1, 2, ... with none missing")
        facts.language = choose_language(self.settings.corpus.language, rows["word"])
        return Vocabulary(self._source(Vocabulary, rows, facts))

    def cooccurrence(self, frame: DataFrame) -> Cooccurrence:
        rows, relations, ids = _survey(frame, F.greatest("first_id", "second_id"))
        source = self._source(Cooccurrence, frame, CooccurrenceFacts(relations, vocabulary_size=ids))
        source.rows = rows
        return Cooccurrence(source)

    def context(self, cooccurrence: Cooccurrence) -> Context:
        chosen = self.settings.association.context
        if chosen == "document":
            raise UsageError("a cooccurrence table has no documents: use refresh for association.context=document")
        return chosen or ("positional" if all(map(str.isdigit, cooccurrence.facts.relations)) else "dependency")

    def associations(self, frame: DataFrame) -> Associations:
        rows, relations, ids = _survey(frame, F.col("context_id"))
        facts = AssociationFacts(relations, ids, self.settings.association.max_attributes)
        source = self._source(Associations, frame, facts)
        source.rows = rows
        return Associations(source)

    def _source(self, kind: type[BuiltTable], content: DataFrame | pa.Table, facts: msgspec.Struct) -> UnstoredRows:
        return UnstoredRows(self.cluster, content, kind.layout.schema, msgspec.to_builtins(facts))


def _survey(frame: DataFrame, ids: Any) -> tuple[int, list[str], int]:
    """In one pass: the frame's rows, its relations, and one more than the greatest of these ids."""
    by_relation = frame.groupBy("relation").agg(F.count("*").alias("rows"), F.max(ids).alias("last_id")).collect()
    last_id = max((row.last_id for row in by_relation), default=0)
    return sum(row.rows for row in by_relation), sorted(row.relation for row in by_relation), last_id + 1
