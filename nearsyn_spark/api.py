"""The jobs as Python functions, on the caller's session. See docs/python.md."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from nearsyn_spark.corpus.build.scan import segments_of_texts
from nearsyn_spark.corpus.shards import tokeniser_of
from nearsyn_spark.errors import UsageError
from nearsyn_spark.language import wordlists
from nearsyn_spark.language.morphology import is_english
from nearsyn_spark.numeric import plugins
from nearsyn_spark.pipeline import batch
from nearsyn_spark.pipeline.refresh import Pipeline
from nearsyn_spark.release.release import Release
from nearsyn_spark.settings import Settings
from nearsyn_spark.settings.methods import DEFAULT_METHOD
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.stages.association import measures as association_measures
from nearsyn_spark.stages.association import stage as association
from nearsyn_spark.stages.association.contexts import Marginals
from nearsyn_spark.stages.association.measures import Weigh
from nearsyn_spark.stages.choice import stage as choice
from nearsyn_spark.stages.choice.space import WordSpace
from nearsyn_spark.stages.choice.training.inputs import Background
from nearsyn_spark.stages.choice.training.synsets import trainable
from nearsyn_spark.stages.choice.training.workload import Workload
from nearsyn_spark.stages.counts import stage as counts
from nearsyn_spark.stages.counts.orders import ALL_SPANS
from nearsyn_spark.stages.counts.plan import DEFAULT_WINDOW
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.similarity import measures as similarity_measures
from nearsyn_spark.stages.similarity import stage as similarity
from nearsyn_spark.stages.similarity.measures import Measure
from nearsyn_spark.stages.vectors.stage import vector_table
from nearsyn_spark.store import layouts, runs

Path = str | PathLike[str]
Changes = Settings | Mapping[str, Any] | None


class Counts(NamedTuple):
    vocabulary: DataFrame
    cooccurrence: DataFrame


class Classifiers(NamedTuple):
    synsets: DataFrame
    classifiers: DataFrame


def _prepared(spark: SparkSession | None, changes: Changes) -> tuple[Cluster, Settings]:
    settings = changes if isinstance(changes, Settings) else Settings().updated(changes or {})
    return Cluster(spark, settings.engine.worker_mb), settings


def refresh(
    spark: SparkSession | None,
    corpus: Path | Sequence[Path],
    store: Path,
    synsets: Path | None = None,
    settings: Changes = None,
    association_measure: Weigh | None = None,
    similarity_measure: Measure | None = None,
) -> Release:
    """Bring a store's tables up to date and publish them. Without a session, a local one is started."""
    cluster, settings = _prepared(spark, settings)
    paths = [str(path) for path in ([corpus] if isinstance(corpus, str | PathLike) else corpus)]
    opened = Store(cluster, str(store))
    with runs.recorded(opened.files, opened.path, "refresh", None) as outcome:
        pipeline = Pipeline(opened, paths, settings, str(synsets or ""), association_measure, similarity_measure)
        manifest = pipeline.refresh()
        outcome.release, outcome.folders = manifest.number, opened.folders(manifest.tables)
    return Release(ReleaseTables.of(opened.files, opened.path, manifest))


def _segments(cluster: Cluster, texts: DataFrame, settings: Settings) -> tuple[counts.Segments, int]:
    """Also gives an upper estimate of the tokens."""
    column = texts.columns[0] if len(texts.columns) == 1 else settings.corpus.text_field or "text"
    characters = texts.agg(F.sum(F.length(column))).collect()[0][0] or 0
    flow = segments_of_texts(cluster, texts.select(column), settings.corpus)
    return flow.map(lambda segment: (segment, ALL_SPANS)), characters // 4


def _words(vocabulary: DataFrame) -> pa.Array:
    rows = vocabulary.select("id", "word").orderBy("id").collect()
    if [row.id for row in rows] != list(range(len(rows))):
        raise UsageError("the vocabulary's ids must be 0, 1, 2, ... with none missing")
    return pa.array([row.word for row in rows], pa.string())


def _relations(frame: DataFrame) -> list[str]:
    return sorted(row.relation for row in frame.select("relation").distinct().collect())


def _flow(cluster: Cluster, frame: DataFrame, layout: layouts.Layout, *names: str) -> Flow[pa.Table]:
    schema = pa.schema([layout.schema.field(name) for name in names or layout.schema.names])
    return Flow.of_dataframe(cluster, frame.select(*schema.names)).map(lambda rows: rows.cast(schema))


def count(texts: DataFrame, settings: Changes = None) -> Counts:
    """The vocabulary and window co-occurrence of a column of text."""
    cluster, settings = _prepared(texts.sparkSession, settings)
    segments, tokens = _segments(cluster, texts, settings)
    words = counts.vocabulary(segments, tokens // 10, settings.counts)
    window = settings.counts.window or DEFAULT_WINDOW
    pairs = counts.window_cooccurrence(segments, tokens, words["word"].combine_chunks(), window)
    vocabulary = Flow.of_tasks(cluster, [[words]]).to_dataframe(layouts.VOCABULARY.schema)
    return Counts(vocabulary, pairs.to_dataframe(layouts.COOCCURRENCE.schema))


def associate(cooccurrence: DataFrame, settings: Changes = None, measure: Weigh | None = None) -> DataFrame:
    """The `associations` of a `cooccurrence` table."""
    cluster, settings = _prepared(cooccurrence.sparkSession, settings)
    own, relations = settings.association, _relations(cooccurrence)
    weigh = plugins.resolve("association.measure", own.measure, association_measures.MEASURES, measure)
    if own.context == "document":
        raise UsageError("a cooccurrence table has no documents: use refresh for association.context=document")
    context = own.context or ("positional" if all(map(str.isdigit, relations)) else "dependency")
    rows, last = cooccurrence.agg(F.count("*"), F.max(F.greatest("first_id", "second_id"))).collect()[0]
    words = (last or 0) + 1
    cells, names = association.contexts(
        _flow(cluster, cooccurrence, layouts.COOCCURRENCE), rows, words, relations, context
    )
    marginals = Marginals(association.attributes(cells, names, words), names, own)
    return association.associations(cells, marginals, weigh.value, own).to_dataframe(layouts.ASSOCIATIONS.schema)


def _matrix(cluster: Cluster, associations: DataFrame, settings: Settings) -> similarity.Vectors:
    size, last = associations.agg(F.count("*"), F.max("context_id")).collect()[0]
    rows = _flow(cluster, associations, layouts.ASSOCIATIONS, "word_id", "context_id", "relation", "weight")
    return similarity.Vectors(
        rows, size, _relations(associations), (last or 0) + 1, settings.association.max_attributes
    )


def similar(
    associations: DataFrame, vocabulary: DataFrame, settings: Changes = None, measure: Measure | None = None
) -> DataFrame:
    """The exact nearest neighbours by the plain measure. Reranking needs the corpus, and so `refresh`."""
    cluster, settings = _prepared(associations.sparkSession, settings)
    own, words = settings.similarity, _words(vocabulary)
    compare = plugins.resolve("similarity.measure", own.measure, similarity_measures.MEASURES, measure)
    vectors = _matrix(cluster, associations, settings)
    lists = similarity.neighbours(vectors, words, compare, own.neighbours, own, None)
    return similarity.spelled(lists, words).to_dataframe(layouts.THESAURUS.schema)


def train(
    texts: DataFrame,
    vocabulary: DataFrame,
    associations: DataFrame,
    synsets: Iterable[Sequence[str]],
    settings: Changes = None,
) -> Classifiers:
    """The default method's classifier for each set of words, with its accuracy on held-out examples."""
    cluster, settings = _prepared(texts.sparkSession, settings)
    own = msgspec.structs.replace(settings.choice, methods=(DEFAULT_METHOD,))
    (segments, _), words = _segments(cluster, texts, settings), _words(vocabulary)
    known = pa.table({"id": np.arange(len(words)), "word": words})
    spelled = wordlists.spelled_sets(synsets, tokeniser_of(settings.corpus))
    rows = choice.synset_rows(segments, spelled, is_english(words[:100].to_pylist()), own)
    work = Workload(trainable(rows.to_pylist()), own)
    matrix = _matrix(cluster, associations, settings).without_contexts(work.hidden_from_vectors(words))
    space = WordSpace.of(vector_table(matrix, known, settings.vectors.dimensions))
    seen = np.array([row["count"] for row in vocabulary.orderBy("id").collect()], float)
    background = Background(space, choice.expectations(segments, space, words, seen, own.seed), seen, 0, None)
    examples = choice.examples(segments, work.counts, work.limit, words, own.seed)
    models = choice.classifiers(examples, work, words, background)
    listed = Flow.of_tasks(cluster, [[rows]]).to_dataframe(layouts.SYNSETS.schema)
    return Classifiers(listed, models.to_dataframe(layouts.CLASSIFIERS.schema))


def choose(gaps: DataFrame, store: Path, method: str = DEFAULT_METHOD) -> DataFrame:
    """Adds `choice` and `probability` to rows of `sentence` and `candidates` (an array, or words with commas)."""
    return batch.choose(_prepared(gaps.sparkSession, None)[0], gaps, str(store), method)
