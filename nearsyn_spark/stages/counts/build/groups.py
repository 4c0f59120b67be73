"""The documents and categories of a corpus, and how often each word occurs in each."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.segment import Segment
from nearsyn_spark.errors import UsageError
from nearsyn_spark.numeric.arrays import Array, offsets_of
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.stages.counts.build.counting import sum_by_key, unpacker
from nearsyn_spark.stages.counts.build.supply import StoredSupply
from nearsyn_spark.stages.counts.cells import KeyCounts, KeyPacking
from nearsyn_spark.stages.counts.tables import OccurrenceFacts, Occurrences, Vocabulary
from nearsyn_spark.stages.nodes import Built, derived, setting, table, value
from nearsyn_spark.store import layouts

MOST_DOCUMENTS = 20_000_000  # The driver holds a few numbers for each.
TOKENS_PER_BATCH = 1 << 19


class Groups(Protocol):
    def __len__(self) -> int: ...

    def of_rows(self, segment: Segment) -> Array:
        """The number of each row's group."""


def _by_piece(segment: Segment, numbers: dict[int, int]) -> Array:
    return np.repeat([numbers.get(piece, 0) for piece in segment.pieces.tolist()], segment.piece_rows)


@dataclass(frozen=True)
class DocumentGroups:
    first_of_piece: dict[int, int]  # the id of each piece's first document
    per_file: Counter[str]
    are_files: bool

    def __len__(self) -> int:
        return self.per_file.total()

    def of_rows(self, segment: Segment) -> Array:
        firsts = _by_piece(segment, self.first_of_piece)
        return firsts if self.are_files else firsts + segment.records


@dataclass(frozen=True)
class CategoryGroups:
    names: pa.Array
    of_piece: dict[int, int] | None = None  # This is None where each record names its category.

    def __len__(self) -> int:
        return len(self.names)

    def of_rows(self, segment: Segment) -> Array:
        if self.of_piece is not None:
            return _by_piece(segment, self.of_piece)
        if not len(segment.categories):  # Rows without the field come under "", which sorts first.
            return np.zeros_like(segment.lengths)
        return segment.ids_in(self.names)[segment.categories]


@value
def documents_are_files(document: str = setting("corpus.document")) -> bool:
    return document == "file"


@derived
def document_groups(supply: StoredSupply, documents_are_files: bool) -> DocumentGroups:
    groups = DocumentGroups({}, Counter(), documents_are_files)
    total = 0
    for key, item in supply.corpus.pieces.items():
        name = item.source.name
        if item.content not in ("text", "trees"):
            raise UsageError(f"{name} holds {item.content}, which have no documents")
        if documents_are_files and name in groups.per_file:  # It is a further piece of the same file.
            groups.first_of_piece[key] = total - 1
            continue
        count = 1 if documents_are_files else supply.corpus.reports[key].records
        groups.first_of_piece[key] = total
        groups.per_file[name] += count
        total += count
    if total > MOST_DOCUMENTS:
        raise UsageError(f"the corpus has {total:,} documents, and the limit is {MOST_DOCUMENTS:,} (corpus.document)")
    return groups


@derived
def category_groups(supply: StoredSupply, category: str = setting("corpus.category")) -> CategoryGroups:
    if category == "folder":
        folders = {key: posixpath.dirname(path) or "." for key, path in paths_of_pieces(supply).items()}
        numbers = {name: number for number, name in enumerate(sorted(set(folders.values())))}
        return CategoryGroups(pa.array(list(numbers), pa.string()), {key: numbers[folders[key]] for key in folders})
    return CategoryGroups(pa.array(categories_of_records(supply), pa.string()))


def categories_of_records(supply: StoredSupply) -> list[str]:
    """List the categories that rows name for themselves, with "" if some name none."""

    def categories_in(item: tuple[Segment, int]) -> list[str]:
        segment, _ = item
        return segment.words.take(np.unique(segment.categories)).to_pylist() or [""]

    names = supply.select().read().flat_map(categories_in).pipe(set).collect()
    return sorted(set(names))


def paths_of_pieces(supply: StoredSupply) -> dict[int, str]:
    """Each piece's file, within the folder that holds them all."""
    paths = {key: item.source.name for key, item in supply.corpus.pieces.items()}
    common_text = posixpath.commonprefix([f"{posixpath.dirname(path)}/" for path in paths.values()])
    start = common_text.rfind("/") + 1
    return {key: path[start:] for key, path in paths.items()}


@table(layouts.DOCUMENTS)
def documents(document_groups: DocumentGroups) -> pa.Table:
    sizes = list(document_groups.per_file.values())
    first_ids = offsets_of(np.array(sizes))[:-1]
    return pa.table({"first_id": first_ids, "documents": sizes, "file": list(document_groups.per_file)})


@table(Occurrences)
def document_occurrences(
    supply: StoredSupply, vocabulary: Vocabulary, phrase_list: list[str], document_groups: DocumentGroups
) -> Built:
    rows = count_in_groups(supply, vocabulary, phrase_list, document_groups, group_first=True)
    return Built(rows, OccurrenceFacts(len(document_groups)))


@table(Occurrences)
def category_occurrences(
    supply: StoredSupply, vocabulary: Vocabulary, phrase_list: list[str], category_groups: CategoryGroups
) -> Built:
    rows = count_in_groups(supply, vocabulary, phrase_list, category_groups, group_first=True)
    return Built(rows, OccurrenceFacts(len(category_groups)))


def count_in_groups(
    supply: StoredSupply, vocabulary: Vocabulary, phrases: Sequence[str], groups: Groups, group_first: bool
) -> Flow[pa.Table]:
    """Rows of `group_id`, `word_id` and `count`, sorted by the group or else by the word."""
    selection = supply.select()
    segments = selection.read(phrases)
    words = segments.cluster.broadcast(vocabulary.words)
    shared_groups = segments.cluster.broadcast(groups)
    if group_first:
        packing = KeyPacking(len(groups), vocabulary.rows, 1, by_frequency=False)
        unpack = unpacker(packing, ["document"], "group_id", "word_id")
    else:
        packing = KeyPacking(vocabulary.rows, len(groups), 1)
        unpack = unpacker(packing, ["document"], "word_id", "group_id")

    def occurrences(item: tuple[Segment, int]) -> Iterator[KeyCounts]:
        segment, _ = item
        ids_of_dictionary = segment.ids_in(words.value)
        groups_of_tokens = np.repeat(shared_groups.value.of_rows(segment).astype(np.int32), segment.lengths)
        for start in range(0, len(segment.tokens), TOKENS_PER_BATCH):
            batch = slice(start, start + TOKENS_PER_BATCH)
            word_ids = ids_of_dictionary[segment.tokens[batch]]
            group_ids = groups_of_tokens[batch]
            keys = packing.keys(group_ids, word_ids, 0) if group_first else packing.keys(word_ids, group_ids, 0)
            keys = keys[word_ids >= 0]
            yield keys, np.ones(len(keys), np.int8)

    return sum_by_key([segments.flat_map(occurrences)], packing, selection.tokens).map(unpack)
