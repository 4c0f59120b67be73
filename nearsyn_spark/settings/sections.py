"""Every setting, with its default, its limits and its meaning."""

from typing import Annotated, ClassVar, Literal

import msgspec
from msgspec import Meta

from nearsyn_spark.errors import UsageError
from nearsyn_spark.settings.methods import MethodName

Context = Literal["positional", "directional", "bag", "dependency", "document"]
Positive = Annotated[int, Meta(ge=1)]
Limit = Annotated[int, Meta(ge=0)]
Share = Annotated[float, Meta(ge=0, le=1)]


def doc(description: str) -> Meta:
    return Meta(description=description)


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class CorpusSettings(Section, frozen=True):
    format: Annotated[
        str, doc("one of the [formats](corpora.md#formats); `auto` tells each file's from its name and first rows")
    ] = "auto"
    include: Annotated[tuple[str, ...], doc("read only the files that match one of these, such as `*.md`")] = ()
    exclude: Annotated[tuple[str, ...], doc("leave the files and folders that match one of these")] = ()
    language: Annotated[
        Annotated[str, Meta(pattern=r"^(auto|und|[a-z]{2}|ast|enm|grc|hbs)$")],
        doc("an ISO 639-1 code such as `de`, which picks lemmas, stop words and patterns; `auto` detects it"),
    ] = "auto"
    unit: Annotated[
        Literal["form", "lemma", "lemma-pos"],
        doc("what is counted: words as they are written, their [lemmas](corpora.md#lemmas), or those with their tags"),
    ] = "form"
    lowercase: Annotated[bool, doc("fold words to lower case")] = True
    encoding: Annotated[str, doc("the character encoding of files that have no byte-order mark")] = "utf-8"
    unwrap: Annotated[
        Literal["auto", "always", "never"], doc("whether to join the lines of [hard-wrapped](documents.md) text")
    ] = "auto"
    document: Annotated[
        Literal["line", "record", "file"], doc("what a document is; a text file's record is its line")
    ] = "record"
    category: Annotated[str, doc("what gives a document's category: `folder`, or the name of a field")] = "folder"
    years: Annotated[
        Annotated[str, Meta(pattern=r"^\d*-?\d*$")],
        doc("years of Google Books and Syntactic Ngrams to count, such as `1950-2000`; empty for all"),
    ] = ""
    period: Annotated[
        Annotated[int, Meta(ge=0, le=500)],
        doc("make [subcorpora](subcorpora.md) of so many years, from dated categories or Google Books; 0 for none"),
    ] = 0
    volumes: Annotated[bool, doc("count the volumes of Google Books in place of the occurrences")] = False
    tagged: Annotated[bool, doc("read Google's `word_TAG` rows instead of the plain ones")] = False
    order: Annotated[Limit, doc("words in a row of a COCA file; 0 tells it from the rows")] = 0
    text_field: Annotated[str, doc("the fields or columns of the text or n-gram, such as `title,data.body`")] = ""
    count_field: Annotated[str, doc("the column of a table that holds the count")] = ""
    bad_rows: Annotated[Share, doc("share of rows that may be unreadable; they go to `rejects`")] = 0.0

    @property
    def category_field(self) -> str:
        return "" if self.category == "folder" else self.category

    def year_range(self) -> tuple[int, int]:
        first, dash, last = self.years.partition("-")
        return int(first or 0), int((last if dash else first) or 9999)


class PhraseSettings(Section, frozen=True):
    file: Annotated[str, doc("a file of phrases, one a line, to count as single words")] = ""
    find: Annotated[bool, doc("also count strongly associated pairs of words as single words")] = False
    min_npmi: Annotated[Share, doc("least normalised PMI of a found phrase")] = 0.5
    min_count: Annotated[Positive, doc("least count of a found phrase")] = 20


class CountSettings(Section, frozen=True):
    window: Annotated[
        Annotated[int, Meta(ge=1, le=50)] | None,
        doc("greatest distance counted; unset, it is 2, or 1 if the n-grams are too short"),
    ] = None
    vocabulary: Annotated[
        Annotated[int, Meta(ge=1, le=20_000_000)], doc("keep this many of the most frequent words")
    ] = 50_000
    min_count: Annotated[Positive, doc("least count of a word")] = 5
    deduplicate: Annotated[bool, doc("count a paragraph once, however many documents repeat it")] = False


class AssociationSettings(Section, frozen=True):
    context: Annotated[
        Context | None, doc("what a word's attributes are; unset, `positional`, or `dependency` for Syntactic Ngrams")
    ] = None
    measure: Annotated[str, doc("the weight of an attribute: a name, or `module:function`")] = "ppmi"
    min_count: Annotated[Positive, doc("least count of a pair")] = 1
    smoothing: Annotated[Annotated[float, Meta(gt=0, le=1)], doc("`ppmi` raises attribute counts to this power")] = 0.75
    shift: Annotated[Annotated[float, Meta(gt=0)], doc("`ppmi` subtracts the logarithm of this")] = 2.0
    max_attributes: Annotated[Limit, doc("keep only each word's strongest attributes; 0 keeps all")] = 0
    max_words: Annotated[Limit, doc("keep only each attribute's strongest words; 0 keeps all")] = 0


class SimilaritySettings(Section, frozen=True):
    measure: Annotated[str, doc("a name, or `module:object` for your own")] = "cosine"
    neighbours: Annotated[Annotated[int, Meta(ge=1, le=1000)], doc("neighbours kept a word")] = 50
    rerank: Annotated[
        Literal["synonyms", "none"], doc("`none` gives the measure's exact top neighbours and values")
    ] = "synonyms"
    longest_term: Annotated[
        Annotated[int, Meta(ge=1, le=4)], doc("most words of a [search term](synonyms.md#terms), but for long forms")
    ] = 1
    queries: Annotated[str, doc("a file of words, one a line: find neighbours only for these")] = ""
    blocks: Annotated[Limit, doc("blocks to cut the words into; 0 fits them to the workers")] = 0


Pattern = Annotated[str, Meta(pattern=r"^(\S+ )*X( \S+)+ Y( \S+)*$")]


class PatternSettings(Section, frozen=True):
    gloss: Annotated[
        tuple[Pattern, ...] | None,
        doc("word patterns in which Y explains X, with spaces between tokens; unset, those of `corpus.language`"),
    ] = None
    opposite: Annotated[
        tuple[Pattern, ...] | None, doc("word patterns that set X against Y; unset, those of `corpus.language`")
    ] = None


class SenseSettings(Section, frozen=True):
    words: Annotated[Annotated[int, Meta(ge=1, le=200)], doc("words kept for each sense")] = 30


class VectorSettings(Section, frozen=True):
    dimensions: Annotated[Annotated[int, Meta(ge=1, le=1024)], doc("length of a word vector")] = 128


class ChoiceSettings(Section, frozen=True):
    max_examples: Annotated[Positive, doc("a more frequent word is sampled down to about this many")] = 50_000
    total_examples: Annotated[Positive, doc("`max_examples` is lowered until all sets together have no more")] = (
        50_000_000
    )
    methods: Annotated[
        tuple[MethodName, ...], doc("methods to train beside `combined`; empty, all that cost little")
    ] = ()
    induced_sets: Annotated[Positive, doc("the most sets to take from the thesaurus when none are given")] = 200
    false_alarm_rate: Annotated[
        Annotated[float, Meta(gt=0, lt=1)], doc("share of rightly used words that `check` may flag")
    ] = 0.004
    min_examples: Annotated[Positive, doc("a word with fewer is left out of its sets")] = 5
    epochs: Annotated[Positive, doc("passes of discriminative training")] = 10
    eta: Annotated[Annotated[float, Meta(gt=0)] | None, doc("η of discriminative training; unset, it is infinite")] = (
        None
    )
    seed: Annotated[Limit, doc("seeds sampling and shuffling")] = 1


class ClusterSettings(Section, frozen=True):
    USUAL_WORDS: ClassVar = 2000
    # These methods hold dense matrices on the driver, whose memory sets their limits.
    MOST_FOR_LINKAGE: ClassVar = 8000
    MOST_SOFT_WORDS: ClassVar = 20_000
    MOST_SOFT_CLUSTERS: ClassVar = 500
    MOST_CLASSES: ClassVar = 3000

    method: Annotated[
        Literal["graph", "single", "complete", "average", "centroid", "ward", "brown", "soft"],
        doc("`graph` is average linkage over the nearest neighbours"),
    ] = "graph"
    items: Annotated[Literal["words", "documents"], doc("what to cluster")] = "words"
    words: Annotated[
        Limit, doc("take this many of the most frequent; 0 is all for `graph` and `brown`, else 2,000")
    ] = 0
    count: Annotated[Limit, doc("clusters to make; 0 leaves it to the method")] = 0

    def check(self) -> None:
        if self.items == "documents" and self.method in ("brown", "soft"):
            raise UsageError(f"cluster.method={self.method} is for words: cluster documents by `graph` or a linkage")
        if self.method == "brown":
            self._check_limit("count", self.MOST_CLASSES)
        elif self.method == "soft":
            self._check_limit("words", self.MOST_SOFT_WORDS)
            self._check_limit("count", self.MOST_SOFT_CLUSTERS)
        elif self.method != "graph":
            self._check_limit("words", self.MOST_FOR_LINKAGE)

    def _check_limit(self, name: str, limit: int) -> None:
        if getattr(self, name) > limit:
            raise UsageError(
                f"cluster.{name} can be at most {limit:,} with cluster.method={self.method}, or memory would run "
                "out; cluster.method=graph has no limit"
            )


class TermSettings(Section, frozen=True):
    reference: Annotated[tuple[str, ...], doc("a general corpus to compare with, in any format")] = ()
    measure: Annotated[str, doc("the association measure between words and documents or categories")] = "llr"
    keywords: Annotated[Limit, doc("keep only so many words for each document and category; 0 keeps all")] = 0


class SubcorpusSettings(Section, frozen=True):
    min_count: Annotated[Positive, doc("least count in a subcorpus of a word that has neighbours there")] = 10


class EstimateSettings(Section, frozen=True):
    relation: Annotated[str, doc("the relation of a pair: a distance, or a dependency label")] = "1"
    measure: Annotated[Literal["jensen-shannon", "l1", "confusion"], doc("finds the neighbours that smooth")] = (
        "jensen-shannon"
    )
    neighbours: Annotated[Annotated[int, Meta(ge=1, le=1000)], doc("k, the neighbours a word")] = 200
    beta: Annotated[Annotated[float, Meta(ge=0)], doc("β: the greater, the more the nearest neighbours count")] = 20.0
    gamma: Annotated[Annotated[float, Meta(gt=0, le=1)], doc("γ, the weight of the contexts' own frequencies")] = 0.2
    classes: Annotated[Annotated[int, Meta(ge=1, le=3000)], doc("Brown classes of the class model")] = 300


class RefreshSettings(Section, frozen=True):
    stages: Annotated[
        tuple[str, ...],
        Meta(min_length=1),
        doc("the stages that `refresh` builds: `senses`, or any job's name"),
    ] = (
        "count",
        "associate",
        "similar",
        "senses",
        "train",
        "writing",
    )
    keep: Annotated[Positive, doc("published releases to keep; tables that none of them needs are deleted")] = 5
    lock_seconds: Annotated[
        Annotated[float, Meta(ge=1)], doc("how long the lock of a job that died on another host lasts")
    ] = 300.0


class GateSettings(Section, frozen=True):
    enabled: Annotated[bool, doc("whether a release must pass the quality gate to be published")] = True
    max_shrink: Annotated[Share, doc("share of the tokens, words, synonyms or trained sets that may go")] = 0.3
    max_change: Annotated[Share, doc("share of the frequent words' nearest neighbours that may leave their lists")] = (
        0.5
    )
    max_turnover: Annotated[Share, doc("share of the synonyms that may go in one night, even if others come")] = 0.7
    max_accuracy_loss: Annotated[Share, doc("how far the classifiers' accuracy may fall, beyond chance")] = 0.05


class ExportSettings(Section, frozen=True):
    files: Annotated[tuple[str, ...], doc("what `refresh` exports, each as `FORMAT=PATH`")] = ()
    allow: Annotated[
        str, doc("a file of words that are synonyms, a set a line; the store remembers it until `none` is given")
    ] = ""
    block: Annotated[str, doc("a file of words that are not, a set or a single word a line; likewise")] = ""
    threshold: Annotated[Share, doc("least probability of a pair in a search export")] = 0.67
    weights: Annotated[bool, doc("write `word|0.8`, for Solr's `delimitedBoost` filter")] = False
    inner_stop_words: Annotated[
        bool, doc("keep terms such as `quality of life`; no stop filter may then come before the synonym filter")
    ] = False
    review_rows: Annotated[Positive, doc("the most pairs that a review file asks about")] = 500
    sensitive: Annotated[bool, doc("keep slurs, addresses, personal numbers and key-like tokens")] = False
    max_rules: Annotated[Positive, doc("the most rules that your Elasticsearch takes in a synonyms set")] = 10_000


class EngineSettings(Section, frozen=True):
    worker_mb: Annotated[Annotated[int, Meta(ge=768)], doc("memory budget of one Python worker")] = 1024
    tables_at_once: Annotated[
        Annotated[int, Meta(ge=1)],
        doc("independent tables that are built at one time; one, on a machine with under 4.4 GB"),
    ] = 3
