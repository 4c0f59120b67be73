"""The `train` stage: the sets, their members' examples, and a classifier for each set."""

import logging
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.language.languages import ENGLISH
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.settings.sections import ChoiceSettings, Context
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.stages.association.contexts import WINDOW_CONTEXTS
from nearsyn_spark.stages.choice.build import gathering, training
from nearsyn_spark.stages.choice.build.sets import Sets
from nearsyn_spark.stages.choice.space import WordSpace
from nearsyn_spark.stages.choice.tables import ClassifierFacts, Classifiers, SynsetFacts, Synsets
from nearsyn_spark.stages.choice.training import synsets as set_making
from nearsyn_spark.stages.choice.training.expectations import BACKGROUND_EXAMPLES, pick_background_words
from nearsyn_spark.stages.choice.training.inputs import Background
from nearsyn_spark.stages.choice.training.workload import Workload
from nearsyn_spark.stages.counts.build.supply import Selection, Supply
from nearsyn_spark.stages.counts.tables import Vocabulary
from nearsyn_spark.stages.nodes import Built, Option, derived, setting, switch, table, value
from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store import layouts

log = logging.getLogger("nearsyn")
TELLING_FRACTION = 0.01  # A word hints at a phrase that holds this much of its occurrences: `cream`, but not `of`.
LONGEST_COUNTED_SPAN = 9  # A member, which may be a phrase, with the words that its features count.
WIDEST_NETWORK_WINDOW = 4  # The features of a context reach no further.
FEATURE_COUNTS_PER_EXAMPLE = 4  # So many take as much memory as an example.


@table(Synsets)
def synsets(
    supply: Supply,
    language: str,
    word_sets: Sets,
    are_induced: bool,
    min_examples: int = setting("choice.min_examples"),
) -> Built:
    english = language == ENGLISH
    spellings = set_making.all_spellings(word_sets, english)
    counts = gathering.count_spellings(_each_occurrence_once(supply).read(), spellings)
    rows = set_making.synset_rows(word_sets, counts, english, min_examples)
    if untrained := [row for row in rows if not row["trained"]]:
        example = f"{'/'.join(untrained[0]['words'])}: {untrained[0]['note']}"
        message = "%d of %d sets cannot be trained, such as %s. The table synsets gives each reason"
        log.warning(message, len(untrained), len(rows), example)
    return Built(pa.Table.from_pylist(rows, layouts.SYNSETS.schema), SynsetFacts(are_induced))


@derived
def workload(synsets: Synsets, supply: Supply, settings: ChoiceSettings) -> Workload:
    rows = synsets.read()
    sets = set_making.trainable(rows.filter(rows["trained"]).to_pylist())
    return Workload(sets, settings, _each_occurrence_once(supply).tokens)


@table(layouts.MEMBERS)
def members(synsets: Synsets) -> pa.Table:
    """The index from a spelling to its sets."""
    trained = [row for row in synsets.read("id", "trained", "spellings").to_pylist() if row["trained"]]
    rows = [{"synset_id": row["id"], **spelling} for row in trained for spelling in row["spellings"]]
    return pa.Table.from_pylist(rows, layouts.MEMBERS.schema).sort_by("word")


@value
def hidden_members(members: BuiltTable, vocabulary: Vocabulary) -> list[int] | None:
    """The ids of the words that give a member away: the members, and the telling words of those that are phrases.

    They are not counted as contexts when the vectors are made. A vector that showed which members its word stood by
    would hold the answers to the held-out examples.
    """
    spellings = members.read("word", "count")
    words = spellings["word"].combine_chunks()
    words_and_parts = pa.concat_arrays([words, pc.split_pattern(words, " ").flatten()])
    # Every job works this out, and any NumPy array would make Arrow load pandas first.
    entries = vocabulary.read().filter(pc.is_in(vocabulary.words, words_and_parts)).to_pylist()
    entry_of = {entry["word"]: entry for entry in entries}
    hidden = set()
    for spelling in spellings.to_pylist():
        if spelling["word"] in entry_of:
            hidden.add(entry_of[spelling["word"]]["id"])
        for part in spelling["word"].split(" "):
            if part in entry_of and spelling["count"] >= TELLING_FRACTION * entry_of[part]["count"]:
                hidden.add(entry_of[part]["id"])
    return sorted(hidden) or None


@switch
def hidden_contexts(given_stages: Sequence[str], context: Context, hidden_members: Option) -> Option | None:
    return hidden_members if "train" in given_stages and context != "document" else None


@value
def example_limit(workload: Workload) -> int:
    return workload.limit


@derived
def background_ids(vocabulary: Vocabulary, hidden_members: list[int] | None) -> Array:
    return pick_background_words(vocabulary.rows, hidden_members or [])


@table(layouts.EXAMPLES)
def examples(
    supply: Supply,
    vocabulary: Vocabulary,
    members: BuiltTable,
    background_ids: Array,
    example_limit: int,
    seed: int = setting("choice.seed"),
) -> Flow[pa.Table]:
    """One pass draws the examples of the members, and a few each of the background words."""
    rows = members.read("word", "count").to_pydict()
    rates = {word: example_limit / max(count, 1) for word, count in zip(rows["word"], rows["count"], strict=True)}
    background_limit = BACKGROUND_EXAMPLES / max(len(background_ids), 1)
    background_rates = background_limit / np.maximum(vocabulary.counts[background_ids], 1)
    rates.update(zip(vocabulary.words.take(background_ids).to_pylist(), background_rates.tolist(), strict=True))
    return gathering.sample_examples(supply.longest_rows().read(), rates, vocabulary.words, seed)


@value
def needs_counts(workload: Workload) -> bool:
    return workload.needs_counts


@table(layouts.CHOICE_COUNTS, when=needs_counts)
def choice_counts(supply: Supply, vocabulary: Vocabulary, members: BuiltTable) -> Flow[pa.Table]:
    base_forms = members.read("word", "form").filter(pc.field("form") == set_making.BASE_FORM)["word"].to_pylist()
    return gathering.count_features(_each_occurrence_once(supply).read(), sorted(set(base_forms)), vocabulary.words)


@value
def link_window(workload: Workload, window: int) -> int:
    """The greatest distance of two words that a link joins, or 0 if no links are wanted."""
    return min(window, WIDEST_NETWORK_WINDOW) if workload.sets and workload.needs_links else 0


@switch
def link_contexts(
    link_window: int, window: int, context: Context, word_contexts: Option, window_pairs: Option
) -> Option | None:
    """The pairs of that window from both their words. As a rule the `associate` stage has made just these."""
    if not link_window:
        return None
    if link_window == window and context in WINDOW_CONTEXTS:
        return word_contexts
    return word_contexts.given(cooccurrence=window_pairs.given(window=link_window), context="bag")


@table(Classifiers)
def classifiers(
    supply: Supply,
    vocabulary: Vocabulary,
    workload: Workload,
    vectors: BuiltTable,
    examples: BuiltTable,
    background_ids: Array,
    choice_counts: BuiltTable | None,
    link_contexts: BuiltTable | None,
    link_window: int,
) -> Built:
    read_vectors = vectors.reader()
    space = WordSpace.read(read_vectors(), vocabulary.rows, vocabulary.facts.language)
    expectations = training.find_expectations(examples, background_ids, vocabulary.words, space, workload.settings.seed)
    counts = vocabulary.counts.astype(float)
    links = training.find_links(link_contexts, counts, link_window) if link_contexts else None
    background = Background(space, expectations, counts, link_window, links)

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


def _each_occurrence_once(supply: Supply) -> Selection:
    """Phrases are not joined, since `choose` will see contexts of single words."""
    return supply.select(1, LONGEST_COUNTED_SPAN, fragments=False)
