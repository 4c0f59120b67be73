"""Training on Spark: sets are packed into tasks by cost, and each task is sent the examples of its words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from nearsyn_spark.language.stop_words import count_function_words
from nearsyn_spark.numeric.arrays import Array, columns, positions_in, ranges, split_by, strongest, whole_runs
from nearsyn_spark.numeric.hashing import hash_rows
from nearsyn_spark.spark.flow import Flow, KeyedFlow, release_memory
from nearsyn_spark.spark.parcels import Partition
from nearsyn_spark.stages.association.build.weighing import from_both_words
from nearsyn_spark.stages.choice.build.gathering import sample_examples
from nearsyn_spark.stages.choice.context import RARE_WORD
from nearsyn_spark.stages.choice.space import WordSpace
from nearsyn_spark.stages.choice.training.examples import contexts_of
from nearsyn_spark.stages.choice.training.expectations import learn_expectations
from nearsyn_spark.stages.choice.training.fitting import Job, fit_set
from nearsyn_spark.stages.choice.training.gathering import gather_examples
from nearsyn_spark.stages.choice.training.inputs import Background
from nearsyn_spark.stages.choice.training.links import LINKS_A_WORD, significance
from nearsyn_spark.stages.choice.training.synsets import Trainable
from nearsyn_spark.stages.choice.training.workload import Workload, spelling_counts
from nearsyn_spark.stages.counts.build.supply import Segments
from nearsyn_spark.stages.counts.tables import Cooccurrence
from nearsyn_spark.store import layouts

BYTES_PER_EXAMPLE = 700
SAMPLED_WORDS = 8000
SAMPLED_EXAMPLES = 60_000


def sample_expectations(segments: Segments, space: WordSpace, words: pa.Array, counts: Array, seed: int) -> Array:
    """They are learnt from a sample of fixed size: a few examples each of words from all over the vocabulary."""
    ranks = np.geomspace(1 + 3 * count_function_words(len(words)), max(len(words), 1), SAMPLED_WORDS)
    ids = np.unique(ranks.astype(int) - 1)[: len(words)]
    chosen = dict(zip(words.take(ids).to_pylist(), counts[ids].tolist(), strict=True))
    examples = sample_examples(segments, chosen, SAMPLED_EXAMPLES / max(len(ids), 1), words, seed)
    rows = examples.to_table(layouts.EXAMPLES.schema)
    sample = np.column_stack([positions_in(rows["word"], words), contexts_of(rows)])
    sample = sample[np.argsort(hash_rows(sample, seed))[:SAMPLED_EXAMPLES]]
    return learn_expectations(space, sample[:, 0], sample[:, 1:])


def find_links(pairs: Cooccurrence, word_counts: Array) -> sparse.csr_array:
    """Each word's strongest links, with their t-scores."""
    bags, _ = from_both_words(pairs, "bag")
    counts = bags.cluster.broadcast(word_counts)
    total = word_counts.sum()
    window = len(pairs.facts.relations)

    def links(rows: pa.Table) -> pa.Table:
        word, other, together = columns(rows, "word_id", "context_id", "count")
        t = significance(together, counts.value[word], counts.value[other], total, window)
        kept = np.flatnonzero(t)
        kept = kept[strongest(word[kept], t[kept], LINKS_A_WORD)]
        return pa.table({"word": word[kept], "other": other[kept], "t": t[kept].astype(np.float32)})

    strongest_links = bags.pipe(lambda batches: whole_runs(batches, "word_id")).map(links)
    return strongest_links.to_matrix((len(word_counts), len(word_counts))).astype(np.float32)


class Routes(NamedTuple):
    """The tasks that need spelling number s are `tasks[starts[s] : starts[s + 1]]`."""

    spellings: pa.Array
    starts: Array
    tasks: Array

    @staticmethod
    def of(spellings: pa.Array, sets_of_tasks: list[list[Trainable]]) -> "Routes":
        needs = [positions_in(pa.array(list(spelling_counts(sets)), pa.string()), spellings) for sets in sets_of_tasks]
        needed = np.concatenate(needs)
        order = np.argsort(needed, kind="stable")
        tasks = np.repeat(np.arange(len(needs)), list(map(len, needs)))
        return Routes(spellings, np.searchsorted(needed[order], np.arange(len(spellings) + 1)), tasks[order])

    def send(self, rows: pa.Table, table_name: str) -> Iterator[tuple[int, pa.Table]]:
        """A copy of each row for each task that needs its word. The word becomes its number."""
        spelling = positions_in(rows["word"], self.spellings)
        rows = rows.set_column(0, "word", pa.array(spelling)).replace_schema_metadata({"table": table_name})
        copies = np.diff(self.starts)[spelling]
        row_numbers = pa.table({"row": np.repeat(np.arange(len(rows)), copies)})
        for task, numbers in split_by(self.tasks[ranges(self.starts[spelling], copies)], row_numbers):
            yield task, rows.take(numbers["row"])


def train_sets(
    sources: Mapping[str, Flow[pa.Table]], workload: Workload, words: pa.Array, background: Background, stored_rows: int
) -> Flow[pa.Table]:
    """`sources` has the examples and any feature counts, by their tables' names. `stored_rows` is their size, or 0."""
    cluster = sources[layouts.EXAMPLES.name].cluster
    spellings = pa.array(list(workload.counts), pa.string())
    sets_of_tasks = workload.packed(cluster.partitions(workload.rows_to_hold(stored_rows), BYTES_PER_EXAMPLE))
    ids = positions_in(spellings, words)
    id_of = dict(zip(workload.counts, np.where(ids < 0, RARE_WORD, ids).tolist(), strict=True))
    job = cluster.broadcast(
        Job(workload.methods, workload.is_small, background, workload.settings, id_of, workload.limit)
    )
    routes = cluster.broadcast(Routes.of(spellings, sets_of_tasks))
    sets = cluster.broadcast(sets_of_tasks)

    def routed(name: str) -> KeyedFlow:
        return sources[name].flat_map(lambda rows: routes.value.send(rows, name))

    def train(partition: Partition) -> Iterator[pa.Table]:
        return _train_task(sets.value[partition.key], partition.tables, job.value)

    first, *others = map(routed, sources)
    return first.shuffle(len(sets_of_tasks), *others).flat_map(train)


def _train_task(sets: list[Trainable], tables: Iterable[pa.Table], job: Job) -> Iterator[pa.Table]:
    spellings = list(job.ids)
    received = defaultdict(list)
    for rows in tables:
        table_name = rows.schema.metadata[b"table"].decode()
        for spelling, of_spelling in split_by(rows["word"].to_numpy(), rows):
            received[table_name, spellings[spelling]].append(of_spelling)

    def take(layout: layouts.Layout, word: str) -> pa.Table:
        return pa.concat_tables(received.pop((layout.name, word), None) or [layout.schema.empty_table()])

    examples_of = {}
    feature_counts_of = {}
    for word, total in spelling_counts(sets).items():
        examples_of[word] = gather_examples(take(layouts.EXAMPLES, word), total, job.limit, job.settings.seed)
        if len(job.methods) > 1:
            features, counts = columns(take(layouts.CHOICE_COUNTS, word), "feature", "count")
            feature_counts_of[word] = features, counts
    release_memory()
    for synset in sets:
        rows = list(fit_set(synset, examples_of, feature_counts_of, job))
        yield pa.Table.from_pylist(rows, layouts.CLASSIFIERS.schema)
