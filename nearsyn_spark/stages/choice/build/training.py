"""Training on Spark: sets are packed into tasks by cost, and each task is sent the examples of its words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from nearsyn_spark.numeric.arrays import (
    Array,
    columns,
    positions_in,
    ranges,
    run_starts,
    split_by,
    strongest,
    whole_runs,
)
from nearsyn_spark.numeric.hashing import hash_rows
from nearsyn_spark.spark.flow import Flow, KeyedFlow, release_memory
from nearsyn_spark.spark.parcels import Partition
from nearsyn_spark.stages.choice.context import RARE_WORD
from nearsyn_spark.stages.choice.space import WordSpace
from nearsyn_spark.stages.choice.training.examples import contexts_of
from nearsyn_spark.stages.choice.training.expectations import BACKGROUND_EXAMPLES, Expectations, learn_expectations
from nearsyn_spark.stages.choice.training.fitting import Job, fit_set
from nearsyn_spark.stages.choice.training.gathering import gather_examples
from nearsyn_spark.stages.choice.training.inputs import Background
from nearsyn_spark.stages.choice.training.links import LINKS_A_WORD, MOST_LINKED_WORDS, significance
from nearsyn_spark.stages.choice.training.synsets import Trainable
from nearsyn_spark.stages.choice.training.workload import Workload, spelling_counts
from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store import layouts

BYTES_PER_EXAMPLE = 700  # measured in a worker, with the copies that gathering makes
LEAST_ROOM = 0.25  # of a worker's budget, however long the vectors are


def find_expectations(
    examples: BuiltTable, background_ids: Array, words: pa.Array, space: WordSpace, seed: int
) -> Expectations:
    """They are learnt on the driver, from a sample of the background words' examples that has a fixed size."""
    background_words = words.take(background_ids)
    schema = pa.schema(map(layouts.EXAMPLES.schema.field, ["word", "context"]))
    batches = examples.scan(*schema.names)
    rows = batches.map(lambda batch: batch.filter(positions_in(batch["word"], background_words) >= 0)).to_table(schema)
    sample = np.column_stack([background_ids[positions_in(rows["word"], background_words)], contexts_of(rows)])
    sample = sample[np.argsort(hash_rows(sample, seed))[:BACKGROUND_EXAMPLES]]
    return learn_expectations(space, sample[:, 0], sample[:, 1:])


def find_links(contexts: BuiltTable, word_counts: Array, window: int) -> sparse.csr_array:
    """Return the strongest links of each frequent word, with their t-scores. `contexts` is sorted by word."""
    rows = contexts.scan("word_id", "context_id", "count", keep_order=True)
    counts = rows.cluster.broadcast(word_counts)
    tokens = word_counts.sum()

    def link_words(batch: pa.Table) -> pa.Table:
        word, other, count = columns(batch, "word_id", "context_id", "count")
        # A pair has a row for each relation, and those rows stand together.
        pair_starts = run_starts(word.astype(np.int64) << 32 | other)
        word = word[pair_starts]
        other = other[pair_starts]
        t = significance(np.add.reduceat(count, pair_starts), counts.value[word], counts.value[other], tokens, window)
        kept = np.flatnonzero((t > 0) & (word < MOST_LINKED_WORDS))
        kept = kept[strongest(word[kept], t[kept], LINKS_A_WORD)]
        return pa.table({"word": word[kept], "other": other[kept], "t": t[kept].astype(np.float32)})

    links = rows.pipe(lambda batches: whole_runs(batches, "word_id")).map(link_words)
    return links.to_matrix((len(word_counts), len(word_counts))).astype(np.float32)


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
        copies = np.where(spelling >= 0, np.diff(self.starts, append=0)[spelling], 0)  # A background word has none.
        row_numbers = pa.table({"row": np.repeat(np.arange(len(rows)), copies)})
        for task, numbers in split_by(self.tasks[ranges(self.starts[spelling], copies)], row_numbers):
            yield task, rows.take(numbers["row"])


def train_sets(
    sources: Mapping[str, Flow[pa.Table]], workload: Workload, words: pa.Array, background: Background, stored_rows: int
) -> Flow[pa.Table]:
    """`sources` has the examples and any feature counts, by their tables' names. `stored_rows` is their size, or 0."""
    cluster = sources[layouts.EXAMPLES.name].cluster
    spellings = pa.array(list(workload.counts), pa.string())
    # Every task holds the vectors too, which leaves it less room for examples.
    room = max(1 - background.space.vectors.nbytes / cluster.worker_bytes, LEAST_ROOM)
    sets_of_tasks = workload.pack(cluster.partitions(workload.rows_to_hold(stored_rows) / room, BYTES_PER_EXAMPLE))
    ids = positions_in(spellings, words)
    id_of = dict(zip(workload.counts, np.where(ids < 0, RARE_WORD, ids).tolist(), strict=True))
    job = cluster.broadcast(
        Job(workload.methods, workload.has_few_sets, background, workload.settings, id_of, workload.limit)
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
