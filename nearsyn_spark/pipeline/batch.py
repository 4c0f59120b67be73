"""Filling gaps, and suggesting substitutes, as Spark jobs."""

from collections.abc import Iterator

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.types import ArrayType, DoubleType, StringType, StructField, StructType

from nearsyn_spark.errors import InputError
from nearsyn_spark.release.second_opinion import ModelName, locate_model
from nearsyn_spark.release.second_opinion.choices import advise_chooser
from nearsyn_spark.release.second_opinion.suggestions import advise_suggester
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.stages.choice.query.chooser import Chooser
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.writing.query.suggester import Suggester
from nearsyn_spark.store import pins


def _check_types(schema: StructType) -> None:
    """A column of another type would leave every row without an answer."""
    sentence = schema["sentence"].dataType.simpleString()
    candidates = schema["candidates"].dataType.simpleString()
    if sentence != "string" or candidates not in ("string", "array<string>"):
        raise InputError(
            f"`sentence` must be a string and `candidates` one or an array of them, not {sentence} and {candidates}"
        )


def _open_release(cluster: Cluster, store: str) -> ReleaseTables:
    path = cluster.resolve(store)
    tables = ReleaseTables.open(path, files=cluster.files(path))
    pins.pin(tables.files, path, tables.number)  # The caller decides when the rows are computed.
    return tables


def choose(cluster: Cluster, gaps: DataFrame, store: str, method: str, second_opinion: ModelName | None) -> DataFrame:
    """Return `gaps` with the columns `choice` and `probability` added. Both are null in a row that has no answer."""
    if not {"sentence", "candidates"} <= set(gaps.columns):
        raise InputError(f"gaps need the columns `sentence` and `candidates`, and these are {', '.join(gaps.columns)}")
    _check_types(gaps.schema)
    tables = _open_release(cluster, store)
    Chooser(tables).check_method(method)
    model_name = None if second_opinion is None else locate_model(second_opinion)
    advise_chooser(Chooser(tables), model_name, method)  # A bad model is refused here, and not in every task.
    gaps = gaps.drop("choice", "probability")

    def answer(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        chooser = advise_chooser(Chooser(tables), model_name, method)
        for batch in batches:
            sentences = batch["sentence"].to_pylist()
            chosen, probabilities = chooser.choose_many(sentences, batch["candidates"].to_pylist(), method)
            added = pa.array(chosen, pa.string()), pa.array(probabilities, from_pandas=True)
            yield pa.record_batch([*batch.columns, *added], [*batch.schema.names, "choice", "probability"])

    added = [StructField("choice", StringType()), StructField("probability", DoubleType())]
    return gaps.mapInArrow(answer, StructType([*gaps.schema.fields, *added]))


def suggest(
    cluster: Cluster, sentences: DataFrame, store: str, top: int, second_opinion: ModelName | None
) -> DataFrame:
    """Return `sentences` with the column `suggestions` added. It is null in a row that does not mark just one word."""
    if dict(sentences.dtypes).get("sentence") != "string":
        raise InputError(
            f"the rows need a column `sentence` of strings, and these are {sentences.schema.simpleString()}"
        )
    tables = _open_release(cluster, store)
    model_name = None if second_opinion is None else locate_model(second_opinion)
    # A release, a model or a `top` that will not do is refused here, and not in every task.
    advise_suggester(Suggester(tables), model_name).suggest([], top)
    sentences = sentences.drop("suggestions")

    def answer(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        suggester = advise_suggester(Suggester(tables), model_name)
        for batch in batches:
            words = pa.array(suggester.suggest_marked(batch["sentence"].to_pylist(), top), pa.list_(pa.string()))
            yield pa.record_batch([*batch.columns, words], [*batch.schema.names, "suggestions"])

    added = StructField("suggestions", ArrayType(StringType()))
    return sentences.mapInArrow(answer, StructType([*sentences.schema.fields, added]))
