"""A folder a stage: its mathematics, `tables` (what it stores), `build` (the only Spark) and `query` (its look-ups).

To add a stage, write a module of nodes (see nodes.py) and give it a line here.
"""

from typing import NamedTuple


class Stage(NamedTuple):
    """The tables are named by their nodes, with spaces between. A node that gives nothing is passed over."""

    summary: str
    module: str
    tables: str
    # Only a release or an export has a use for these.
    export_tables: str = ""


# A job gives the tables of `count`; any other job also those of `associate`; and then its own.
STAGES = {
    "count": Stage(
        "Count words and pairs", "counts.build", "inputs rejects phrases vocabulary forms cooccurrence", "pieces"
    ),
    "associate": Stage(
        "Weigh each word's contexts", "association.build", "context_documents contexts attributes associations"
    ),
    "similar": Stage(
        "Find each word's neighbours",
        "similarity.build",
        "reranking_patterns weight_totals reranking_passages thesaurus",
        "abbreviations search_terms term_neighbours term_pairs synonyms",
    ),
    "senses": Stage("Find each word's senses", "senses.build", "senses"),
    "topics": Stage("Find the words of each topic, for `expand`", "topics.build", "topics"),
    "vectors": Stage("Make dense word vectors", "vectors.build", "vectors"),
    "train": Stage(
        "Train the classifiers", "choice.build", "synsets members vectors examples choice_counts classifiers evaluation"
    ),
    "writing": Stage(
        "Prepare `suggest` and `check`", "writing.build", "frequent_bigrams word_forms collocations substitutes"
    ),
    "cluster": Stage("Cluster words or documents", "clustering.build", "clustered_documents dendrogram clusters"),
    "terms": Stage(
        "Measure how far each word is a term", "terms.build", "terms term_documents document_terms category_terms"
    ),
    "subcorpora": Stage(
        "Count and compare words in each category or period",
        "subcorpora.build",
        "subcorpora subcorpus_words frequencies subcorpus_contexts subcorpus_attributes subcorpus_thesaurus",
    ),
    "smooth": Stage("Prepare the models of `estimate`", "estimation.build", "bigrams smoothing"),
}
# `--synsets clusters` trains on the clusters, and so gives their tables too.
CLUSTERS_AS_SETS = "clusters"
# Modules whose nodes have no job of their own.
OTHER_MODULES = [
    "concordance.build",
    "counts.build.boilerplate",
    "counts.build.forms",
    "counts.build.groups",
    "counts.build.bigrams",
    "similarity.build.reranking",
    "synonyms.build.terms",
    "synonyms.build.pairs",
    "synonyms.build.verdicts",
    "choice.build.sets",
]


def stage_of(table: str) -> str | None:
    """The first stage that gives a table of this name."""
    for name, stage in STAGES.items():
        if table in stage.tables.split() + stage.export_tables.split():
            return name
    return None
