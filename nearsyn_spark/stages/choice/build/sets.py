"""Where the sets to train come from: the user's list, the clusters, or the thesaurus."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from nearsyn_spark.errors import UsageError
from nearsyn_spark.language import wordlists
from nearsyn_spark.language.stop_words import count_function_words
from nearsyn_spark.language.wordnet import WordNet, read_sense_orders, read_wordnet
from nearsyn_spark.numeric.arrays import Array, positions_in, rebatch
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.stages import CLUSTERS_AS_SETS
from nearsyn_spark.stages.choice.training import synsets as set_making
from nearsyn_spark.stages.counts.tables import Vocabulary
from nearsyn_spark.stages.nodes import Option, argument, derived, setting, switch, value
from nearsyn_spark.stages.tables import BuiltTable

Sets = Sequence[Sequence[str]]
LEAST_INDUCED_COUNT = 30  # A rarer word's nearest neighbours are mostly chance.
NEAREST_PER_BATCH = 1 << 20  # Looking a batch up costs as much as the vocabulary is long.


@argument
def wordnet(cluster: Cluster, given_synsets: str | None) -> WordNet | None:
    """WordNet, if the user's sets are a folder."""
    if given_synsets in (None, CLUSTERS_AS_SETS):
        return None
    path = cluster.resolve(given_synsets)
    files = cluster.files(path)
    if files.list(path) and all(entry.is_folder for entry in files.match(path)):
        return WordNet(read_wordnet(files, path), read_sense_orders(files, path))
    return None


@argument
def listed_sets(
    cluster: Cluster, given_synsets: str | None, wordnet: WordNet | None, cluster_items: str = setting("cluster.items")
) -> list[list[str]] | None:
    """The user's sets, from a file or from WordNet's folder."""
    if given_synsets == CLUSTERS_AS_SETS and cluster_items != "words":
        raise UsageError("--synsets clusters needs clusters of words, and cluster.items is documents")
    if given_synsets in (None, CLUSTERS_AS_SETS):
        return None
    if wordnet:
        return [synset.words for synset in wordnet.synsets.values() if len(synset.words) > 1]
    return wordlists.read_sets(cluster.read_text(given_synsets), given_synsets)


@derived
def spelled_sets(listed_sets: list[list[str]], vocabulary: Vocabulary) -> Sets:
    return wordlists.spelled_sets(listed_sets, vocabulary.facts.tokeniser)


@derived
def cluster_sets(clusters: BuiltTable) -> Sets:
    return set_making.of_clusters(clusters.read())


@derived
def induced_sets(thesaurus: BuiltTable, vocabulary: Vocabulary, limit: int = setting("choice.induced_sets")) -> Sets:
    """Only words that are fairly frequent, yet no function words, are grouped."""
    first_word = 2 * count_function_words(vocabulary.rows)
    last_word = int(np.count_nonzero(vocabulary.counts >= LEAST_INDUCED_COUNT))
    words = vocabulary.words[first_word:last_word]
    groups = set_making.induce_sets(_read_nearest(thesaurus, words), limit)
    return [words.take(group).to_pylist() for group in groups]


def _read_nearest(thesaurus: BuiltTable, words: pa.Array) -> Array:
    """Return for each of these words the places among them of its very nearest, but for opposites."""
    rows = thesaurus.scan("word", "neighbour", "rank", "antonym")
    shared_words = rows.cluster.broadcast(words)

    def keep_nearest(batch: pa.Table) -> pa.Table:
        is_near = batch["rank"].to_numpy() <= set_making.INDUCED_RANK
        return batch.filter(is_near & ~batch["antonym"].fill_null(False).to_numpy())

    def number_words(batch: pa.Table) -> Array:
        word = positions_in(batch["word"], shared_words.value)
        neighbour = positions_in(batch["neighbour"], shared_words.value)
        return np.stack([word, batch["rank"].to_numpy(), neighbour])[:, (word >= 0) & (neighbour >= 0)]

    nearest = np.full((len(words), set_making.INDUCED_RANK), set_making.NO_WORD, np.int32)
    batches = rows.map(keep_nearest).pipe(lambda batches: rebatch(batches, NEAREST_PER_BATCH))
    for word, rank, neighbour in batches.map(number_words).collect():
        nearest[word, rank - 1] = neighbour
    return nearest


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
