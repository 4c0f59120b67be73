"""The columns of every table. docs/tables.md says what they mean."""

import pyarrow as pa

from nearsyn_spark.store.tables import Layout

ID, COUNT, REAL, TEXT = pa.int32(), pa.int64(), pa.float64(), pa.string()


def _layout(name: str, sorted_by: str | None = None, row_group: int = 1 << 16, /, **columns: pa.DataType) -> Layout:
    return Layout(name, pa.schema(columns), sorted_by, row_group)


INPUTS = _layout(
    "inputs",
    file=TEXT,
    bytes=COUNT,
    modified=COUNT,
    read=pa.bool_(),
    format=TEXT,
    corpus=TEXT,
    orders=pa.list_(ID),
    rows=COUNT,
    bad_rows=COUNT,
    note=TEXT,
)
REJECTS = _layout("rejects", file=TEXT, row=COUNT, reason=TEXT, text=TEXT)
PIECES = _layout("pieces", file=TEXT, piece=COUNT, order=ID, spans=COUNT, shard=TEXT)
COUNTED = _layout("counted", piece=COUNT, order=ID, spans=COUNT)
REPEATS = _layout("repeats", "piece", 1 << 8, piece=COUNT, count=COUNT, digest=COUNT, paragraphs=pa.list_(ID))
PHRASES = _layout("phrases", phrase=TEXT, count=COUNT, npmi=REAL)
VOCABULARY = _layout("vocabulary", id=ID, word=TEXT, count=COUNT)
FORMS = _layout("forms", form=TEXT, word=TEXT, count=COUNT)
COOCCURRENCE = _layout("cooccurrence", "first_id", 1 << 14, first_id=ID, second_id=ID, relation=TEXT, count=COUNT)
PATTERNS = _layout("patterns", "first_id", 1 << 13, first_id=ID, second_id=ID, relation=TEXT, count=COUNT)
VECTORS = _layout("vectors", id=ID, word=TEXT, vector=pa.list_(pa.float32()), fine=ID, broad=ID)
DOCUMENTS = _layout("documents", first_id=ID, documents=ID, file=TEXT)
CONTEXTS = _layout("contexts", "word_id", 1 << 14, word_id=ID, context_id=ID, relation=TEXT, count=COUNT)
ATTRIBUTES = _layout("attributes", context_id=ID, relation=TEXT, count=COUNT, words=COUNT, entropy=REAL)
ASSOCIATIONS = _layout(
    "associations", "word_id", 1 << 14, word_id=ID, context_id=ID, relation=TEXT, count=COUNT, weight=REAL
)
CANDIDATES = _layout("candidates", word_id=ID, neighbour_id=ID, rank=ID, similarity=REAL)
PASSAGES = _layout("passages", "id", 1 << 6, id=ID, lemma_id=ID, passages=pa.list_(ID))
WEIGHT_TOTALS = _layout("weight_totals", context_id=ID, relation=TEXT, total=REAL)
THESAURUS = _layout(
    "thesaurus", "word", 1 << 12, word=TEXT, neighbour=TEXT, rank=ID, similarity=REAL, antonym=pa.bool_()
)
ABBREVIATIONS = _layout("abbreviations", short=TEXT, long=TEXT, count=COUNT, cost=REAL, share=REAL)
SEARCH_TERMS = _layout("search_terms", id=ID, term=TEXT, lemma=TEXT, count=COUNT, cohesion=REAL)
TERM_CONTEXTS = _layout("term_contexts", "word_id", 1 << 18, word_id=ID, context_id=ID, relation=TEXT, count=COUNT)
TERM_NEIGHBOURS = _layout("term_neighbours", "word", 1 << 14, word=TEXT, neighbour=TEXT, rank=ID, similarity=REAL)
_FORMS = {"word_count": COUNT, "synonym_count": COUNT, "word_lemma": TEXT, "synonym_lemma": TEXT}
TERM_PAIRS = _layout(
    "term_pairs",
    "word",
    1 << 13,
    word=TEXT,
    synonym=TEXT,
    probability=REAL,
    kind=TEXT,
    one_way=pa.bool_(),
    veto=TEXT,
    **_FORMS,
    rank=ID,
    rank_back=ID,
    **dict.fromkeys(["listed", "bracketed", "in_one_sentence", "definitions"], COUNT),
    share=REAL,
)
SYNONYMS = _layout(
    "synonyms",
    word=TEXT,
    synonym=TEXT,
    probability=REAL,
    evidence=TEXT,
    kind=TEXT,
    one_way=pa.bool_(),
    **_FORMS,
)
SENSES = _layout("senses", "word", 1 << 10, word=TEXT, sense=ID, share=REAL, words=pa.list_(TEXT))
TOPICS = _layout(
    "topics", stem=TEXT, word=TEXT, documents=COUNT, idf=REAL, topicality=REAL, vector=pa.list_(pa.float32())
)
CLUSTERS = _layout("clusters", cluster=ID, path=TEXT, item=TEXT, id=ID, leaf=ID, probability=REAL)
DENDROGRAM = _layout("dendrogram", left=ID, right=ID, height=REAL, size=ID)
CLASSES = _layout("classes", id=ID, class_id=ID)
OCCURRENCES = _layout("occurrences", "group_id", group_id=ID, word_id=ID, count=COUNT)
_TOPICALITY = dict.fromkeys(
    ["idf", "residual_idf", "burstiness", "ratio", "llr", "context_entropy", "document_entropy"], REAL
)
TERMS = _layout("terms", word=TEXT, count=COUNT, documents=COUNT, **_TOPICALITY)
_KEYWORD = {"rank": ID, "word": TEXT, "count": COUNT, "weight": REAL}
DOCUMENT_TERMS = _layout("document_terms", "document_id", 1 << 14, document_id=ID, **_KEYWORD)
CATEGORY_TERMS = _layout("category_terms", "category", category=TEXT, **_KEYWORD)
SUBCORPORA = _layout("subcorpora", id=ID, name=TEXT, year=ID, tokens=COUNT)
SUBCORPUS_WORDS = _layout("subcorpus_words", "subcorpus", subcorpus=ID, word_id=ID, count=COUNT)
FREQUENCIES = _layout("frequencies", "word_id", 1 << 14, word_id=ID, subcorpus=ID, count=COUNT)
SUBCORPUS_CONTEXTS = _layout(
    "subcorpus_contexts", "key", 1 << 14, key=ID, subcorpus=ID, word_id=ID, context_id=ID, relation=TEXT, count=COUNT
)
SUBCORPUS_ATTRIBUTES = _layout(
    "subcorpus_attributes",
    "subcorpus",
    subcorpus=ID,
    context_id=ID,
    relation=TEXT,
    count=COUNT,
    words=COUNT,
    entropy=REAL,
)
SUBCORPUS_THESAURUS = _layout(
    "subcorpus_thesaurus", "key", 1 << 12, key=ID, subcorpus=ID, word=TEXT, neighbour=TEXT, rank=ID, similarity=REAL
)
BIGRAMS = _layout("bigrams", "second_id", 1 << 14, first_id=ID, second_id=ID, count=COUNT)
SMOOTHING = _layout(
    "smoothing",
    "id",
    1 << 8,
    id=ID,
    total=REAL,
    as_context=REAL,
    kinds=COUNT,
    discounted_total=REAL,
    unseen=REAL,
    class_id=ID,
    neighbours=pa.list_(ID),
    weights=pa.list_(pa.float32()),
    similar=pa.list_(ID),
    **dict.fromkeys(["unseen_katz", "unseen_similarity", "unseen_frequency"], REAL),
)
_SPELLING = {"word": TEXT, "member": ID, "form": ID, "count": COUNT}
SYNSETS = _layout(
    "synsets",
    "id",
    1 << 10,
    id=ID,
    words=pa.list_(TEXT),
    trained=pa.bool_(),
    note=TEXT,
    forms=pa.list_(TEXT),
    spellings=pa.list_(pa.struct(_SPELLING)),
)
MEMBERS = _layout("members", "word", 1 << 12, **_SPELLING, synset_id=ID)
EXAMPLES = _layout("examples", None, 1 << 14, word=TEXT, context=pa.list_(ID), order=ID, count=COUNT, weight=REAL)
CHOICE_COUNTS = _layout("choice_counts", word=TEXT, feature=COUNT, count=COUNT)
_MEASURES = {
    "view": TEXT,
    "examples": ID,
    **dict.fromkeys(["accuracy", "low", "high", "top_two", "baseline"], REAL),
    **dict.fromkeys(["confusion", "calibration"], pa.list_(REAL)),
}
CLASSIFIERS = _layout(
    "classifiers",
    "synset_id",
    1,
    synset_id=ID,
    method=TEXT,
    features=pa.list_(COUNT),
    **dict.fromkeys(["weights", "dense", "bias", "prior"], pa.list_(pa.float32())),
    threshold=REAL,
    evaluation=pa.list_(pa.struct(_MEASURES)),
)
WORD_FORMS = _layout(
    "word_forms",
    id=ID,
    word=TEXT,
    count=COUNT,
    tags=pa.list_(ID),
    lemmas=pa.list_(ID),
    **dict.fromkeys(["shares", "lift_after", "lift_before"], pa.list_(pa.float32())),
)
FREQUENT_BIGRAMS = _layout("frequent_bigrams", None, 1 << 21, first_id=ID, second_id=ID, count=COUNT)
LINKS = _layout("links", first_id=ID, second_id=ID, relation=ID, count=COUNT)
COLLOCATIONS = _layout("collocations", None, 1 << 21, first_id=ID, second_id=ID, relation=ID, count=COUNT)
SUBSTITUTES = _layout("substitutes", None, 1 << 21, word_id=ID, part=ID, substitute_id=ID, likeness=pa.float32())
EVALUATION = _layout("evaluation", synset_id=ID, method=TEXT, **_MEASURES)
