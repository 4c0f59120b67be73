"""The `train` stage: examples are gathered once a word, then sets are packed into tasks and trained."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from nearsyn_spark.arrays import Array, positions_in, split_by
from nearsyn_spark.choice import discriminative
from nearsyn_spark.choice.context import NOTHING, RARE_WORD, REACH, feature_names
from nearsyn_spark.choice.cosine import initial_matrix, present_words
from nearsyn_spark.choice.examples import Members
from nearsyn_spark.corpus.segment import Segment
from nearsyn_spark.engine.cluster import pack
from nearsyn_spark.engine.flow import Flow, task_number
from nearsyn_spark.settings import ChoiceSettings

Segments = Flow[tuple[Segment, Any]]
BYTES_AN_EXAMPLE = 512


def synsets(segments: Segments, sets: Sequence[Sequence[str]], settings: ChoiceSettings) -> list[dict[str, Any]]:
    """Each set with the members that occur often enough, or the reason why it cannot be trained."""
    words = sorted({word for members in sets for word in members})
    shared, none = segments.cluster.share(Members(words)), np.zeros(len(words), np.int64)
    sums = segments.pipe(lambda items: [sum((shared.value.counts(segment) for segment, _ in items), none)])
    counts = dict(zip(words, sum(sums.collect(), none).tolist(), strict=True))
    rows = []
    for id, members in enumerate(sets):
        common = [word for word in members if counts[word] >= settings.min_examples]
        rare = ", ".join(word for word in members if word not in common)
        note = (
            "only one word" if len(members) < 2 else rare and f"fewer than {settings.min_examples} examples of {rare}"
        )
        kept = common if len(common) > 1 else list(members)
        rows.append(
            {
                "id": id,
                "words": kept,
                "counts": [counts[w] for w in kept],
                "trained": len(common) > 1,
                "note": note,
            }
        )
    return rows


def _member_counts(sets: list[dict[str, Any]]) -> dict[str, int]:
    return dict(sorted(pair for row in sets for pair in zip(row["words"], row["counts"], strict=True)))


def examples(
    segments: Segments, sets: list[dict[str, Any]], words: pa.Array, settings: ChoiceSettings
) -> Flow[pa.Table]:
    counts = _member_counts(sets)
    rates = settings.max_examples / np.array(list(counts.values()), float)
    shared = segments.cluster.share((Members(list(counts)), words, rates))
    return segments.map(lambda item: shared.value[0].examples(item[0], *shared.value[1:], settings.seed))


def classifiers(
    found: Flow[pa.Table], sets: list[dict[str, Any]], words: pa.Array, settings: ChoiceSettings
) -> Flow[pa.Table]:
    def size(row: dict[str, Any]) -> int:
        return sum(min(count, settings.max_examples) for count in row["counts"])

    tasks = pack(sets, size, found.cluster.partitions(sum(map(size, sets)), BYTES_AN_EXAMPLE))
    members = list(_member_counts(sets))
    tasks_of_word = defaultdict(set)
    for task, own in enumerate(tasks):
        for word in (word for row in own for word in row["words"]):
            tasks_of_word[word].add(task)
    shared = found.cluster.share((tasks, members, tasks_of_word, words.to_pylist()))

    def to_tasks(rows: pa.Table) -> Iterator[tuple[int, pa.Table]]:
        _, members, tasks_of_word, _ = shared.value
        for member, own in split_by(positions_in(rows["word"], members), rows):
            yield from ((task, own) for task in tasks_of_word[members[member]])

    def train(parcels: Iterable[pa.Table]) -> Iterator[pa.Table]:
        tasks, _, _, words = shared.value
        by_word = defaultdict(list)
        for parcel in parcels:
            by_word[parcel["word"][0].as_py()].append(parcel)
        for row in tasks[task_number()] if tasks else []:
            yield from _train_set(row["id"], [_distinct(by_word[word]) for word in row["words"]], words, settings)

    return found.flat_map(to_tasks).shuffle(max(len(tasks), 1)).pipe(train)


def _distinct(parcels: list[pa.Table]) -> tuple[Array, Array]:
    """A word's contexts and weights, in an order that does not depend on how they arrived."""
    if not parcels:
        return np.zeros((0, 2 * REACH), np.int32), np.zeros(0)
    rows = pa.concat_tables(parcels)
    contexts = rows["context"].combine_chunks().flatten().to_numpy().reshape(-1, 2 * REACH)
    order = np.lexsort((rows["weight"].to_numpy(), *contexts.T))
    return contexts[order], rows["weight"].to_numpy()[order]


def _train_set(
    id: int, by_class: list[tuple[Array, Array]], words: list[str], settings: ChoiceSettings
) -> Iterator[pa.Table]:
    contexts, weights = (np.concatenate(part) for part in zip(*by_class, strict=True))
    labels, classes = np.repeat(np.arange(len(by_class)), [len(own) for own, _ in by_class]), len(by_class)
    features = np.setdiff1d(contexts, [NOTHING, RARE_WORD])
    if not len(features):
        return
    rows = discriminative.Examples(present_words(contexts, features), labels, weights)
    held_back = np.random.default_rng(settings.seed).random(len(labels)) < 0.15
    trained = discriminative.train(rows, held_back, classes, settings.eta or math.inf, settings.epochs, settings.seed)
    for method, matrix in (("cosine", initial_matrix(*rows, classes)), ("discriminative", trained)):
        yield pa.table(
            {
                "synset_id": np.full(len(features), id),
                "method": [method] * len(features),
                "feature": feature_names(features, words),
                "weights": pa.FixedSizeListArray.from_arrays(matrix.astype(np.float32).ravel(), classes),
            }
        )
