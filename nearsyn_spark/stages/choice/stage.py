"""The `train` stage: examples are gathered once a word, then sets are packed into tasks by cost and trained."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from nearsyn_spark.corpus.segment import Segment
from nearsyn_spark.language.stop_words import count_function_words
from nearsyn_spark.numeric.arrays import Array, columns, positions_in, ranges, rebatch, split_by, strongest, whole_runs
from nearsyn_spark.numeric.hashing import hash_rows
from nearsyn_spark.settings.sections import ChoiceSettings
from nearsyn_spark.spark.flow import Flow, release_memory, task_number
from nearsyn_spark.stages.association.stage import contexts
from nearsyn_spark.stages.choice.context import RARE_WORD
from nearsyn_spark.stages.choice.space import WordSpace
from nearsyn_spark.stages.choice.training import synsets
from nearsyn_spark.stages.choice.training.examples import Members, contexts_of
from nearsyn_spark.stages.choice.training.expectations import learn_expectations
from nearsyn_spark.stages.choice.training.fitting import Job, fit_set
from nearsyn_spark.stages.choice.training.gathering import gather_examples
from nearsyn_spark.stages.choice.training.inputs import Background
from nearsyn_spark.stages.choice.training.links import LINKS_A_WORD, significance
from nearsyn_spark.stages.choice.training.workload import Workload, spelling_counts
from nearsyn_spark.stages.counts.stage import distances
from nearsyn_spark.store import layouts

Segments = Flow[tuple[Segment, Any]]
BYTES_PER_EXAMPLE = 700
SAMPLED_WORDS, SAMPLED_EXAMPLES = 8000, 60_000


def _sliced(segments: Segments) -> Segments:
    """With all of WordNet, most tokens are members, and each takes several 64-bit numbers."""
    return segments.flat_map(lambda item: ((own, item[1]) for own in item[0].slices(3_000_000)))


def synset_rows(segments: Segments, sets: Sequence[Sequence[str]], english: bool, settings: ChoiceSettings) -> pa.Table:
    words = synsets.all_spellings(sets, english)
    shared, none = segments.cluster.broadcast(Members(words)), np.zeros(len(words), np.int64)
    sums = _sliced(segments).pipe(lambda items: [sum((shared.value.counts(*item) for item in items), none)])
    counts = dict(zip(words, sum(sums.collect(), none).tolist(), strict=True))
    rows = synsets.synset_rows(sets, counts, english, settings.min_examples)
    return pa.Table.from_pylist(rows, layouts.SYNSETS.schema)


def member_rows(work: Workload) -> pa.Table:
    """The index from a spelling to its sets."""
    rows = [{"synset_id": own.id, **spelling._asdict()} for own in work.sets for spelling in own.spellings]
    return pa.Table.from_pylist(rows, layouts.MEMBERS.schema).sort_by("word")


def examples(segments: Segments, counts: dict[str, int], limit: float, words: pa.Array, seed: int) -> Flow[pa.Table]:
    """About `limit` occurrences of each word of `counts`, or all that there are."""
    rates = limit / np.maximum(np.array(list(counts.values()), float), 1)
    shared = segments.cluster.broadcast((Members(list(counts)), words, rates))
    return _sliced(segments).flat_map(lambda item: shared.value[0].examples(item[0], *shared.value[1:], seed))


def expectations(segments: Segments, space: WordSpace, words: pa.Array, counts: Array, seed: int) -> Array:
    """Learnt from a sample of fixed size: a few examples each of words from all over the vocabulary."""
    ranks = np.geomspace(1 + 3 * count_function_words(len(words)), max(len(words), 1), SAMPLED_WORDS)
    ids = np.unique(ranks.astype(int) - 1)[: len(words)]
    chosen = dict(zip(words.take(ids).to_pylist(), counts[ids].tolist(), strict=True))
    found = examples(segments, chosen, SAMPLED_EXAMPLES / max(len(ids), 1), words, seed).collect()
    rows = pa.concat_tables(found or [layouts.EXAMPLES.schema.empty_table()])
    sample = np.column_stack([positions_in(rows["word"], words), contexts_of(rows)])
    sample = sample[np.argsort(hash_rows(sample, seed))[:SAMPLED_EXAMPLES]]
    return learn_expectations(space, sample[:, 0], sample[:, 1:])


def feature_counts(segments: Segments, work: Workload, words: pa.Array) -> Flow[pa.Table]:
    """Sums are taken within a task only, so a word and feature may have several rows."""
    given = sorted({own.word for synset in work.sets for own in synset.spellings if own.form == 0})
    shared = segments.cluster.broadcast((Members(given), words))

    def summed(rows: pa.Table) -> pa.Table:
        sums = rows.group_by(["member", "feature"], use_threads=False).aggregate([("count", "sum")]).sort_by("member")
        spelled = shared.value[0].words.take(sums["member"])
        return pa.table({"word": spelled, "feature": sums["feature"], "count": sums["count_sum"]})

    found = _sliced(segments).flat_map(lambda item: shared.value[0].features(*item, shared.value[1]))
    return found.pipe(lambda batches: rebatch(batches, 2_000_000)).map(summed)


def network(pairs: Flow[pa.Table], rows: int, counts: Array, window: int) -> sparse.csr_array:
    """Each word's strongest links, from the cooccurrence table."""
    shared, total = pairs.cluster.broadcast(counts), counts.sum()

    def links(cells: pa.Table) -> tuple[Array, ...]:
        word, other, together = columns(cells, "word_id", "context_id", "count")
        t = significance(together, shared.value[word], shared.value[other], total, window)
        keep = np.flatnonzero(t)
        keep = keep[strongest(word[keep], t[keep], LINKS_A_WORD)]
        return word[keep], other[keep], t[keep].astype(np.float32)

    bags, _ = contexts(pairs, rows, len(counts), distances(window), "bag")
    found = bags.pipe(lambda batches: whole_runs(batches, "word_id")).map(links).collect()
    word, other, t = map(np.concatenate, zip(np.zeros((3, 0), np.int32), *found, strict=True))
    return sparse.csr_array((t, (word, other)), (len(counts), len(counts)), np.float32)


def classifiers(
    found: Flow[pa.Table], work: Workload, words: pa.Array, background: Background, stored_rows: int = 0
) -> Flow[pa.Table]:
    """`found` holds tables of examples and tables of feature counts; `stored_rows` is their size, if known."""
    cluster, spellings = found.cluster, pa.array(list(work.counts), pa.string())
    tasks = work.packed(cluster.partitions(work.rows_to_hold(stored_rows), BYTES_PER_EXAMPLE))
    # For each spelling, the tasks that need it: `wanted_by[firsts[spelling] : firsts[spelling + 1]]`.
    needs = [positions_in(pa.array(list(spelling_counts(own)), pa.string()), spellings) for own in tasks]
    by_spelling = np.argsort(np.concatenate(needs), kind="stable")
    wanted_by = np.repeat(np.arange(len(tasks)), list(map(len, needs)))[by_spelling]
    firsts = np.searchsorted(np.concatenate(needs)[by_spelling], np.arange(len(spellings) + 1))
    ids = positions_in(spellings, words)
    id_of = dict(zip(work.counts, np.where(ids < 0, RARE_WORD, ids).tolist(), strict=True))
    job = Job(work.methods, work.is_small, background, work.settings, id_of, work.limit)
    addresses, shared = cluster.broadcast((spellings, firsts, wanted_by)), cluster.broadcast((tasks, job))

    def to_tasks(rows: pa.Table) -> Iterator[tuple[int, pa.Table]]:
        spellings, firsts, wanted_by = addresses.value
        spelling = positions_in(rows["word"], spellings)
        rows, copies = rows.set_column(0, "word", pa.array(spelling)), np.diff(firsts)[spelling]
        places = pa.table({"row": np.repeat(np.arange(len(rows)), copies)})
        for task, own in split_by(wanted_by[ranges(firsts[spelling], copies)], places):
            yield task, rows.take(own["row"])

    def train(parcels: Iterable[pa.Table]) -> Iterator[pa.Table]:
        tasks, job = shared.value
        return _train_task(tasks[task_number()], parcels, job)

    return found.flat_map(to_tasks).shuffle(len(tasks)).pipe(train)


def _train_task(sets: list[synsets.Trainable], parcels: Iterable[pa.Table], job: Job) -> Iterator[pa.Table]:
    spellings, received = list(job.ids), defaultdict(list)
    for parcel in parcels:
        layout = layouts.CHOICE_COUNTS if "feature" in parcel.column_names else layouts.EXAMPLES
        for spelling, rows in split_by(parcel["word"].to_numpy(), parcel):
            received[layout.name, spellings[spelling]].append(rows)

    def taken(layout: layouts.Layout, word: str) -> pa.Table:
        return pa.concat_tables(received.pop((layout.name, word), None) or [layout.schema.empty_table()])

    of_word, counts_of_word = {}, {}
    for word, total in spelling_counts(sets).items():
        of_word[word] = gather_examples(taken(layouts.EXAMPLES, word), total, job.limit, job.settings.seed)
        if len(job.methods) > 1:
            features, counts = columns(taken(layouts.CHOICE_COUNTS, word), "feature", "count")
            counts_of_word[word] = features, counts
    release_memory()
    for synset in sets:
        yield pa.Table.from_pylist(list(fit_set(synset, of_word, counts_of_word, job)), layouts.CLASSIFIERS.schema)


def evaluation_rows(rows: pa.Table) -> pa.Table:
    """The `evaluation` column of `classifiers`, as a table of its own."""
    nested = rows["evaluation"].combine_chunks()
    flat = pa.Table.from_struct_array(nested.flatten())
    for name in ("synset_id", "method"):
        flat = flat.append_column(name, rows[name].take(pc.list_parent_indices(nested)))
    return flat
