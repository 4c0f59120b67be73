"""The `train` stage: examples are gathered once a word, then sets are packed into tasks by cost and trained."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.arrays import Array, columns, gathered, positions_in, ranges, split_by
from nearsyn_spark.choice import synsets
from nearsyn_spark.choice.context import RARE_WORD
from nearsyn_spark.choice.examples import Members, contexts_of, gathered_examples
from nearsyn_spark.choice.fitting import Job, fit_set
from nearsyn_spark.choice.links import Links
from nearsyn_spark.choice.methods import combined
from nearsyn_spark.choice.model import DEFAULT_METHOD, KEYS, WordSpace
from nearsyn_spark.choice.synsets import Trainable
from nearsyn_spark.choice.training import Background
from nearsyn_spark.corpus.hashing import hash_rows
from nearsyn_spark.corpus.segment import Segment
from nearsyn_spark.engine.flow import Flow, task_number
from nearsyn_spark.settings import ChoiceSettings
from nearsyn_spark.store import layouts
from nearsyn_spark.vectors.classes import function_words

Segments = Flow[tuple[Segment, Any]]
BYTES_AN_EXAMPLE = 1000
# Beyond this many sets, only the default method is trained unless others are asked for.
FEW_SETS = 500
SAMPLED_WORDS, SAMPLED_EXAMPLES = 8000, 60_000
SET_OVERHEAD = 300  # in examples


def _sliced(segments: Segments) -> Segments:
    """With all of WordNet, most tokens are members, and each takes several 64-bit numbers."""
    return segments.flat_map(lambda item: ((own, item[1]) for own in item[0].slices(3_000_000)))


def synset_rows(segments: Segments, sets: Sequence[Sequence[str]], english: bool, settings: ChoiceSettings) -> pa.Table:
    words = synsets.all_spellings(sets, english)
    shared, none = segments.cluster.share(Members(words)), np.zeros(len(words), np.int64)
    sums = _sliced(segments).pipe(lambda items: [sum((shared.value.counts(*item) for item in items), none)])
    counts = dict(zip(words, sum(sums.collect(), none).tolist(), strict=True))
    return pa.Table.from_pylist(
        synsets.synset_rows(sets, counts, english, settings.min_examples), layouts.SYNSETS.schema
    )


def member_rows(sets: Sequence[Trainable]) -> pa.Table:
    """The index from a spelling to its sets."""
    rows = [{"synset_id": own.id, **spelling._asdict()} for own in sets for spelling in own.spellings]
    return pa.Table.from_pylist(rows, layouts.MEMBERS.schema).sort_by(
        [("word", "ascending"), ("synset_id", "ascending")]
    )


def methods_for(sets: Sequence[Trainable], settings: ChoiceSettings) -> list[str]:
    chosen = settings.methods or (KEYS if len(sets) <= FEW_SETS else ())
    return [method for method in KEYS if method == DEFAULT_METHOD or method in chosen]


def example_limit(sets: Sequence[Trainable], settings: ChoiceSettings) -> int:
    """The cap on a word's examples, lowered if need be so that all sets together keep to their budget."""
    counts, limit = np.array([own.count for synset in sets for own in synset.spellings]), settings.max_examples
    while limit > 200 and np.minimum(counts, limit).sum() > settings.total_examples:
        limit = limit * 9 // 10
    return limit


def _counts(sets: Iterable[Trainable], only_base: bool = False) -> dict[str, int]:
    return dict(
        sorted({(own.word, own.count) for synset in sets for own in synset.spellings if not (only_base and own.form)})
    )


def examples(
    segments: Segments, sets: Sequence[Trainable], words: pa.Array, settings: ChoiceSettings
) -> Flow[pa.Table]:
    counts = _counts(sets)
    rates = example_limit(sets, settings) / np.maximum(np.array(list(counts.values()), float), 1)
    shared = segments.cluster.share((Members(list(counts)), words, rates))
    return _sliced(segments).flat_map(lambda item: shared.value[0].examples(item[0], *shared.value[1:], settings.seed))


def expectations(segments: Segments, space: WordSpace, words: pa.Array, counts: Array, seed: int) -> Array:
    """Learnt from a sample of fixed size: a few examples each of words from all over the vocabulary."""
    ids = np.unique(
        np.geomspace(1 + 3 * function_words(len(words)), max(len(words), 1), SAMPLED_WORDS).astype(int) - 1
    )[: len(words)]
    shared = segments.cluster.share(
        (Members(words.take(ids).to_pylist()), words, SAMPLED_EXAMPLES / max(len(ids), 1) / counts[ids])
    )
    found = (
        _sliced(segments).flat_map(lambda item: shared.value[0].examples(item[0], *shared.value[1:], seed)).collect()
    )
    rows = pa.concat_tables(found or [layouts.EXAMPLES.schema.empty_table()])
    sample = np.column_stack([positions_in(rows["word"], words), contexts_of(rows)])
    sample = sample[np.argsort(hash_rows(sample, seed))[:SAMPLED_EXAMPLES]]
    return combined.expectations(space, sample[:, 0], sample[:, 1:])


def feature_counts(segments: Segments, sets: Sequence[Trainable], words: pa.Array) -> Flow[pa.Table]:
    """Sums are taken within a task only, so a word and feature may have several rows."""
    shared = segments.cluster.share((Members(list(_counts(sets, only_base=True))), words))

    def summed(rows: pa.Table) -> pa.Table:
        sums = rows.group_by(["member", "feature"], use_threads=False).aggregate([("count", "sum")]).sort_by("member")
        return pa.table(
            {"word": shared.value[0].words.take(sums["member"]), "feature": sums["feature"], "count": sums["count_sum"]}
        )

    found = _sliced(segments).flat_map(lambda item: shared.value[0].features(*item, shared.value[1]))
    return found.pipe(lambda batches: gathered(batches, 2_000_000)).map(summed)


def _packed(sets: Sequence[Trainable], limit: int, partitions: int) -> list[list[Trainable]]:
    """Runs of sets of equal cost. Neighbours in a file often share words, and the table comes out sorted."""
    costs = np.array([SET_OVERHEAD + sum(min(own.count, limit) for own in synset.spellings) for synset in sets])
    tasks: list[list[Trainable]] = [[] for _ in range(partitions)]
    for synset, task in zip(sets, (np.cumsum(costs) - costs // 2) * partitions // max(costs.sum(), 1), strict=True):
        tasks[task].append(synset)
    return tasks


def classifiers(
    found: Flow[pa.Table], sets: Sequence[Trainable], words: pa.Array, background: Background, settings: ChoiceSettings
) -> Flow[pa.Table]:
    """`found` holds tables of examples and tables of feature counts."""
    cluster, methods, limit, counts = (
        found.cluster,
        methods_for(sets, settings),
        example_limit(sets, settings),
        _counts(sets),
    )
    few = len(sets) <= FEW_SETS
    size = sum(min(own.count, limit) for synset in sets for own in synset.spellings)
    tasks = _packed(sets, limit, max(cluster.partitions(size, BYTES_AN_EXAMPLE), min(len(sets), cluster.cores)))
    numbers = {word: number for number, word in enumerate(counts)}
    wanted = sorted(
        {(numbers[own.word], task) for task, some in enumerate(tasks) for synset in some for own in synset.spellings}
    )
    word_of_pair, task_of_pair = np.array(wanted, np.int64).reshape(-1, 2).T
    firsts = np.searchsorted(word_of_pair, np.arange(len(counts) + 1))
    spellings = pa.array(list(counts), pa.string())
    ids = {
        word: id if id >= 0 else RARE_WORD
        for word, id in zip(counts, positions_in(spellings, words).tolist(), strict=True)
    }
    shared = cluster.share((tasks, spellings, ids, background))

    def to_tasks(rows: pa.Table) -> Iterator[tuple[int, pa.Table]]:
        word = positions_in(rows["word"], shared.value[1])
        rows, copies = rows.set_column(0, "word", pa.array(word)), np.diff(firsts)[word]
        places = pa.table({"row": np.repeat(np.arange(len(rows)), copies)})
        return (
            (task, rows.take(own["row"])) for task, own in split_by(task_of_pair[ranges(firsts[word], copies)], places)
        )

    def train(parcels: Iterable[pa.Table]) -> Iterator[pa.Table]:
        tasks, words, ids, background = shared.value
        by_word: dict[tuple[bool, str], list[pa.Table]] = defaultdict(list)
        for parcel in parcels:
            for word, rows in split_by(parcel["word"].to_numpy(), parcel):
                by_word["feature" in parcel.column_names, words[word].as_py()].append(rows.drop_columns("word"))
        yield from _train_task(
            tasks[task_number()],
            by_word,
            limit,
            Job(
                methods,
                few,
                background,
                Links(background.pairs, background.word_counts, background.window),
                settings,
                ids,
            ),
        )

    return found.flat_map(to_tasks).shuffle(len(tasks)).pipe(train)


def _train_task(
    sets: list[Trainable],
    by_word: dict[tuple[bool, str], list[pa.Table]],
    limit: int,
    job: Job,
) -> Iterator[pa.Table]:
    def taken(is_counts: bool, word: str) -> pa.Table:
        layout = layouts.CHOICE_COUNTS if is_counts else layouts.EXAMPLES
        return pa.concat_tables(by_word.pop((is_counts, word), None) or [layout.schema.empty_table()])

    totals = _counts(sets)
    of_word = {
        word: gathered_examples(taken(False, word), total, limit, job.settings.seed) for word, total in totals.items()
    }
    counts_of_word: dict[str, Any] = {
        word: columns(taken(True, word), "feature", "count") for word in totals if len(job.methods) > 1
    }
    for synset in sets:
        rows = list(fit_set(synset, of_word, counts_of_word, job))
        yield pa.Table.from_pylist(rows, layouts.CLASSIFIERS.schema)


def evaluation_rows(rows: pa.Table) -> pa.Table:
    """The `evaluation` column of `classifiers`, as a table of its own."""
    nested = rows["evaluation"].combine_chunks()
    owners: Array = pc.list_parent_indices(nested)
    flat = pa.Table.from_struct_array(nested.flatten())
    return flat.append_column("synset_id", rows["synset_id"].take(owners)).append_column(
        "method", rows["method"].take(owners)
    )
