"""The `train` stage: the sets, their members' examples, and a classifier for each set."""

import logging
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.errors import UsageError
from nearsyn_spark.language import wordlists
from nearsyn_spark.language.languages import ENGLISH
from nearsyn_spark.language.stop_words import count_function_words
from nearsyn_spark.language.wordnet import read_wordnet
from nearsyn_spark.settings.sections import ChoiceSettings, Context
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.stages import CLUSTERS_AS_SETS
from nearsyn_spark.stages.choice.build import gathering, training
from nearsyn_spark.stages.choice.space import WordSpace
from nearsyn_spark.stages.choice.tables import ClassifierFacts, Classifiers, SynsetFacts, Synsets
from nearsyn_spark.stages.choice.training import synsets as set_making
from nearsyn_spark.stages.choice.training.inputs import Background
from nearsyn_spark.stages.choice.training.workload import Workload
from nearsyn_spark.stages.counts.build.supply import Segments, Supply
from nearsyn_spark.stages.counts.tables import Cooccurrence, Vocabulary
from nearsyn_spark.stages.nodes import Built, Option, argument, derived, setting, switch, table, value
from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store import layouts

log = logging.getLogger("nearsyn")
Sets = Sequence[Sequence[str]]
LEAST_INDUCED_COUNT = 30
LONGEST_COUNTED_SPAN = 9  # A member, which may be a phrase, with the words that its features count.
WIDEST_NETWORK_WINDOW = 4  # The features of a context reach no further.
FEATURE_COUNTS_PER_EXAMPLE = 4  # So many take as much memory as an example.


@argument
def listed_sets(
    cluster: Cluster, given_synsets: str | None, cluster_items: str = setting("cluster.items")
) -> list[list[str]] | None:
    """The user's sets, from a file or from WordNet's folder."""
    if given_synsets == CLUSTERS_AS_SETS and cluster_items != "words":
        raise UsageError("--synsets clusters needs clusters of words, and cluster.items is documents")
    if given_synsets in (None, CLUSTERS_AS_SETS):
        return None
    path = cluster.resolve(given_synsets)
    files = cluster.files(path)
    if files.list(path) and all(entry.is_folder for entry in files.match(path)):
        return [synset.words for synset in read_wordnet(files, path).values() if len(synset.words) > 1]
    return wordlists.read_sets(cluster.read_text(given_synsets), given_synsets)


@derived
def spelled_sets(listed_sets: list[list[str]], vocabulary: Vocabulary) -> Sets:
    return wordlists.spelled_sets(listed_sets, vocabulary.facts.tokeniser)


@derived
def cluster_sets(clusters: BuiltTable) -> Sets:
    return set_making.of_clusters(clusters.read())


@derived
def induced_sets(thesaurus: BuiltTable, vocabulary: Vocabulary, limit: int = setting("choice.induced_sets")) -> Sets:
    nearest = thesaurus.scan().map(lambda rows: rows.filter(pc.field("rank") <= set_making.INDUCED_RANK))
    first_word = 2 * count_function_words(vocabulary.rows)
    counts = dict(zip(vocabulary.words[first_word:].to_pylist(), vocabulary.counts[first_word:], strict=True))
    return set_making.induced(nearest.to_table(layouts.THESAURUS.schema), counts, LEAST_INDUCED_COUNT, limit)


@value
def are_induced(listed_sets: list[list[str]] | None) -> bool:
    return listed_sets is None


@switch
def word_sets(
    are_induced: bool, given_synsets: str | None, spelled_sets: Option, cluster_sets: Option, induced_sets: Option
) -> Option:
    if not are_induced:
        return spelled_sets
    return cluster_sets if given_synsets == CLUSTERS_AS_SETS else induced_sets


@table(Synsets)
def synsets(
    supply: Supply,
    language: str,
    word_sets: Sets,
    are_induced: bool,
    min_examples: int = setting("choice.min_examples"),
) -> Built:
    english = language == ENGLISH
    counts = gathering.count_spellings(_each_occurrence_once(supply), set_making.all_spellings(word_sets, english))
    rows = set_making.synset_rows(word_sets, counts, english, min_examples)
    if untrained := [row for row in rows if not row["trained"]]:
        example = f"{'/'.join(untrained[0]['words'])}: {untrained[0]['note']}"
        message = "%d of %d sets cannot be trained, such as %s. The table synsets gives each reason"
        log.warning(message, len(untrained), len(rows), example)
    return Built(pa.Table.from_pylist(rows, layouts.SYNSETS.schema), SynsetFacts(are_induced))


@derived
def workload(synsets: Synsets, settings: ChoiceSettings) -> Workload:
    rows = synsets.read()
    return Workload(set_making.trainable(rows.filter(rows["trained"]).to_pylist()), settings)


@table(layouts.MEMBERS)
def members(synsets: Synsets) -> pa.Table:
    """The index from a spelling to its sets."""
    trained = [row for row in synsets.read("id", "trained", "spellings").to_pylist() if row["trained"]]
    rows = [{"synset_id": row["id"], **spelling} for row in trained for spelling in row["spellings"]]
    return pa.Table.from_pylist(rows, layouts.MEMBERS.schema).sort_by("word")


@value
def hidden_members(workload: Workload, vocabulary: Vocabulary) -> list[int] | None:
    return workload.hidden_from_vectors(vocabulary.words) or None


@switch
def hidden_contexts(given_stages: Sequence[str], context: Context, hidden_members: Option) -> Option | None:
    return hidden_members if "train" in given_stages and context != "document" else None


@value
def example_limit(workload: Workload) -> int:
    return workload.limit


@table(layouts.EXAMPLES)
def examples(
    supply: Supply, vocabulary: Vocabulary, members: BuiltTable, example_limit: int, seed: int = setting("choice.seed")
) -> Flow[pa.Table]:
    rows = members.read("word", "count").to_pydict()
    counts = dict(zip(rows["word"], rows["count"], strict=True))
    return gathering.sample_examples(supply.longest_rows().read(), counts, example_limit, vocabulary.words, seed)


@value
def needs_counts(workload: Workload) -> bool:
    return workload.needs_counts


@table(layouts.CHOICE_COUNTS, when=needs_counts)
def choice_counts(supply: Supply, vocabulary: Vocabulary, members: BuiltTable) -> Flow[pa.Table]:
    base_forms = members.read("word", "form").filter(pc.field("form") == 0)["word"].to_pylist()
    return gathering.count_features(_each_occurrence_once(supply), sorted(set(base_forms)), vocabulary.words)


@switch
def network_pairs(workload: Workload, window: int, window_pairs: Option) -> Option | None:
    if window and workload.sets and workload.needs_links:
        return window_pairs.given(window=min(window, WIDEST_NETWORK_WINDOW))
    return None


@table(Classifiers)
def classifiers(
    supply: Supply,
    vocabulary: Vocabulary,
    workload: Workload,
    vectors: BuiltTable,
    examples: BuiltTable,
    choice_counts: BuiltTable | None,
    network_pairs: Cooccurrence | None,
) -> Built:
    space = WordSpace.of(vectors.read(), vocabulary.facts.language)
    counts = vocabulary.counts.astype(float)
    seed = workload.settings.seed
    expectations = training.sample_expectations(supply.longest_rows().read(), space, vocabulary.words, counts, seed)
    window = len(network_pairs.facts.relations) if network_pairs else 0
    links = training.find_links(network_pairs, counts) if network_pairs else None
    background = Background(space, expectations, counts, window, links)

    sources = {layouts.EXAMPLES.name: examples.scan()}
    stored_rows = examples.rows if supply.ngram_corpora or choice_counts else 0
    if choice_counts:
        sources[layouts.CHOICE_COUNTS.name] = choice_counts.scan()
        stored_rows += choice_counts.rows // FEATURE_COUNTS_PER_EXAMPLE
    rows = training.train_sets(sources, workload, vocabulary.words, background, stored_rows)
    return Built(rows, ClassifierFacts(workload.methods))


@table(layouts.EVALUATION)
def evaluation(classifiers: Classifiers) -> Flow[pa.Table]:
    """The `evaluation` column of `classifiers`, as a table."""

    def flatten(rows: pa.Table) -> pa.Table:
        nested = rows["evaluation"].combine_chunks()
        flat = pa.Table.from_struct_array(nested.flatten())
        for name in ("synset_id", "method"):
            flat = flat.append_column(name, rows[name].take(pc.list_parent_indices(nested)))
        return flat

    return classifiers.scan("synset_id", "method", "evaluation").map(flatten)


def _each_occurrence_once(supply: Supply) -> Segments:
    """Phrases are not joined, since `choose` will see contexts of single words."""
    return supply.select(1, LONGEST_COUNTED_SPAN, fragments=False).read()
