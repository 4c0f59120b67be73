"""The jobs as Python functions, on the caller's session. See docs/python.md."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, NamedTuple

from pyspark.sql import DataFrame, SparkSession

from nearsyn_spark.pipeline import batch
from nearsyn_spark.pipeline.frames import Frames
from nearsyn_spark.pipeline.refresh import Pipeline
from nearsyn_spark.release.release import Release
from nearsyn_spark.settings import Settings
from nearsyn_spark.settings.methods import DEFAULT_METHOD
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.stages.association.measures import Weigh
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.similarity.measures import Measure
from nearsyn_spark.store import runs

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
    # The caller's session is used from the caller's thread alone, whose job group and pool then apply.
    tables_at_once = 1 if spark else settings.engine.tables_at_once
    return Cluster(spark, settings.engine.worker_mb, tables_at_once), settings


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
    with runs.recorded(opened, "refresh", None) as outcome:
        pipeline = Pipeline(opened, paths, settings, str(synsets or ""), association_measure, similarity_measure)
        manifest = pipeline.refresh()
        outcome.release, outcome.folders = manifest.number, opened.folders(manifest.tables)
    return Release(ReleaseTables.of(opened.files, opened.path, manifest))


def count(texts: DataFrame, settings: Changes = None) -> Counts:
    """The vocabulary and window co-occurrence of a column of text."""
    frames = Frames(*_prepared(texts.sparkSession, settings))
    return Counts(*frames.build(["vocabulary", "window_pairs"], supply=frames.supply(texts)))


def associate(cooccurrence: DataFrame, settings: Changes = None, measure: Weigh | None = None) -> DataFrame:
    """The `associations` of a `cooccurrence` table."""
    frames = Frames(*_prepared(cooccurrence.sparkSession, settings))
    pairs = frames.cooccurrence(cooccurrence)
    [associations] = frames.build(
        ["associations"], cooccurrence=pairs, context=frames.context(pairs), given_association_measure=measure
    )
    return associations


def similar(
    associations: DataFrame, vocabulary: DataFrame, settings: Changes = None, measure: Measure | None = None
) -> DataFrame:
    """The exact nearest neighbours by the plain measure. Reranking needs the corpus, and so `refresh`."""
    frames = Frames(*_prepared(associations.sparkSession, settings))
    [thesaurus] = frames.build(
        ["plain_thesaurus"],
        associations=frames.associations(associations),
        vocabulary=frames.vocabulary(vocabulary),
        given_similarity_measure=measure,
    )
    return thesaurus


def train(
    texts: DataFrame,
    vocabulary: DataFrame,
    associations: DataFrame,
    synsets: Iterable[Sequence[str]],
    settings: Changes = None,
) -> Classifiers:
    """The default method's classifier for each set of words, with its accuracy on held-out examples."""
    cluster, settings = _prepared(texts.sparkSession, settings)
    frames = Frames(cluster, settings.updated({"choice.methods": [DEFAULT_METHOD]}))
    tables = frames.build(
        ["synsets", "classifiers"],
        supply=frames.supply(texts),
        vocabulary=frames.vocabulary(vocabulary),
        associations=frames.associations(associations),
        context="positional",
        listed_sets=[list(words) for words in synsets],
        given_synsets=None,
        given_stages=["train"],
    )
    return Classifiers(*tables)


def choose(gaps: DataFrame, store: Path, method: str = DEFAULT_METHOD, second_opinion: Path | None = None) -> DataFrame:
    """Adds `choice` and `probability` to rows of `sentence` and `candidates` (an array, or words with commas)."""
    return batch.choose(_prepared(gaps.sparkSession, None)[0], gaps, str(store), method, second_opinion)


def suggest(sentences: DataFrame, store: Path, top: int = 10, second_opinion: Path | None = None) -> DataFrame:
    """Adds `suggestions`, an array of words, to rows whose `sentence` marks a word as in `a [[big]] mistake`."""
    return batch.suggest(_prepared(sentences.sparkSession, None)[0], sentences, str(store), top, second_opinion)
