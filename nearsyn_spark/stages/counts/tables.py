"""The tables of the `count` stage."""

import msgspec
import pyarrow as pa

from nearsyn_spark.forks import cached_property
from nearsyn_spark.language.languages import AUTO
from nearsyn_spark.language.tokeniser import Tokeniser
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store import layouts


class RejectFacts(msgspec.Struct):
    reasons: dict[str, int]


class Rejects(BuiltTable[RejectFacts]):
    layout = layouts.REJECTS


class VocabularyFacts(msgspec.Struct):
    tokeniser: Tokeniser  # It cuts typed words as the corpus's were cut.
    language: str = AUTO  # an ISO 639 code; store format 1 recorded none


class Vocabulary(BuiltTable[VocabularyFacts]):
    layout = layouts.VOCABULARY

    @cached_property
    def words(self) -> pa.Array:
        return self.read("word")["word"].combine_chunks()

    @cached_property
    def counts(self) -> Array:
        return self.read("count")["count"].to_numpy()


class IncrementFacts(msgspec.Struct, kw_only=True):
    """What an increment starts from: how the pairs were counted, and the fingerprints of `counted` and `vocabulary`."""

    kind: str = ""
    counted: str = ""
    words: str = ""


class CooccurrenceFacts(IncrementFacts):
    relations: list[str]
    # This is above 1 in a corpus that dropped its rare n-grams.
    least_count: int = 1
    vocabulary_size: int = 0


class Cooccurrence(BuiltTable[CooccurrenceFacts]):
    layout = layouts.COOCCURRENCE


class PatternCounts(BuiltTable[IncrementFacts]):
    layout = layouts.PATTERNS


class OccurrenceFacts(msgspec.Struct):
    groups: int


class Occurrences(BuiltTable[OccurrenceFacts]):
    """How often each word occurs in each document, or in each category."""

    layout = layouts.OCCURRENCES
