"""Which order of which n-gram corpus supplies each distance, so that every occurrence counts once.

A pair at distance d spans d + 1 tokens, and a word spans one. Each span comes from the corpus's lowest
trustworthy order that is at least that long.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from nearsyn_spark.corpus.formats import READERS
from nearsyn_spark.corpus.inputs import ORDER_IN_NAME, Input
from nearsyn_spark.corpus.shards import SKETCH_SIZE, StoredSegment

ALL_SPANS = -1
ONE_ORDER_A_FILE = re.compile(r"/\dgms/[^/]*$|/\dgm-\d+[^/]*$")


@dataclass
class Order:
    """The rows of one length in one corpus."""

    segments: list[StoredSegment] = field(default_factory=list)
    files: set[str] = field(default_factory=set)

    @property
    def rows(self) -> int:
        return sum(segment.rows for segment in self.segments)

    @property
    def mass(self) -> float:
        return sum(segment.mass for segment in self.segments)

    @property
    def first_words(self) -> list[int]:
        return sorted({word for segment in self.segments for word in segment.first_words})[:SKETCH_SIZE]

    def covers(self, longer: "Order") -> float:
        """Of the words that begin a longer row, the share that begin one of ours. In a whole corpus, all."""
        ours, theirs = self.first_words, longer.first_words
        comparable = [word for word in theirs if len(ours) < SKETCH_SIZE or word <= ours[-1]]
        return len(set(comparable) & set(ours)) / len(comparable) if comparable else 1.0

    @property
    def lacks_files(self) -> bool:
        """Whether the files' own numbering shows that some are missing."""
        numbered = [re.search(r"(?:gm-|/\d-)(\d{4,5})(?:-of-(\d+))?[^/]*$", name) for name in self.files]
        return any(found and max(int(found[1]) + 1, int(found[2] or 0)) > len(self.files) for found in numbered)


@dataclass
class NgramCorpus:
    name: str
    orders: dict[int, Order]
    strays: Counter[str]

    def is_displaced(self, length: int) -> bool:
        """Whether a longer order shows that this one is only part of what it should be."""
        order = self.orders[length]
        for longer in (other for size, other in self.orders.items() if size > length):
            coverage = order.covers(longer)
            # Lists of words are often counted on another scale than the n-grams that they come with.
            lighter = order.mass < longer.mass and (length > 1 or coverage < 0.95 or order.lacks_files)
            if lighter or (coverage <= 0.5 and order.rows <= longer.rows):
                return True
        return False

    @property
    def trusted(self) -> list[int]:
        return [length for length in sorted(self.orders) if not self.is_displaced(length)]

    def spans(self) -> dict[int, int]:
        """For each trusted order, a mask with bit s set if it supplies span s."""
        lengths = self.trusted
        below = [0, *lengths]
        return {n: (2 << min(n, 61)) - (2 << min(low, 61)) for n, low in zip(lengths, below, strict=False)}

    def notes(self) -> list[str]:
        trusted = self.trusted
        notes = [f"{n}-grams are partial, so longer rows are counted instead" for n in self.orders if n not in trusted]
        notes += [f"{n}-grams are partial: some files are missing" for n in trusted if self.orders[n].lacks_files]
        if self.strays:
            notes.append(f"{self.strays.total():,} stray rows, of another order than their file's, are not counted")
        return notes


def ngram_corpora(segments: Iterable[StoredSegment], inputs: Mapping[int, Input]) -> list[NgramCorpus]:
    """Files of one format in one folder are one corpus, unless their names or their words say otherwise."""
    by_file: dict[str, list[StoredSegment]] = defaultdict(list)
    items: dict[str, Input] = {}
    for segment in segments:
        if segment.order > 0:
            item = inputs[segment.pieces[0]]
            by_file[item.source.name].append(segment)
            items[item.source.name] = item
    folders = _grouped(items.values(), lambda item: (item.home, _format(item).replace("web1t", "counts")))
    corpora = []
    for (home, _), members in sorted(folders.items()):
        families = _grouped(members, _family)
        for family, files in families.items() if len(families.keys() - {None}) > 1 else [("", members)]:
            corpus = _corpus(f"{home}/{family}*" if family else home, files, by_file)
            named_alone = all(item.source.name == item.argument and _family(item) is None for item in files)
            if named_alone and len(corpus.trusted) < len(corpus.orders):
                corpora += [_corpus(item.source.name, [item], by_file) for item in files]
            else:
                corpora.append(corpus)
    return corpora


def _grouped(items: Iterable[Input], key: Callable[[Input], Any]) -> dict[Any, list[Input]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _format(item: Input) -> str:
    return READERS[item.verdict.reader].format if item.verdict else ""


def _family(item: Input) -> str | None:
    """`news-` for `news-2grams.tsv`; None if the name shows no order."""
    name = posixpath.basename(item.source.name)
    mark = ORDER_IN_NAME.search(name)
    return name[: mark.start()] if mark else "" if ONE_ORDER_A_FILE.search(item.source.name) else None


def _corpus(name: str, files: list[Input], segments: Mapping[str, list[StoredSegment]]) -> NgramCorpus:
    corpus = NgramCorpus(name, defaultdict(Order), Counter())
    for item in files:
        rows: Counter[int] = Counter()
        for segment in segments[item.source.name]:
            rows[segment.order] += segment.rows
        usual = max(rows, key=lambda length: (rows[length], length))
        one_order = _format(item) == "google-books" or ONE_ORDER_A_FILE.search(item.source.name)
        for segment in segments[item.source.name]:
            rare_and_long = segment.order > usual and rows[segment.order] < rows.total() / 1000
            if segment.order != usual and (one_order or (len(rows) == 2 and rare_and_long)):
                corpus.strays[item.source.name] += segment.rows
            else:
                corpus.orders[segment.order].segments.append(segment)
                corpus.orders[segment.order].files.add(item.source.name)
    corpus.orders = dict(sorted(corpus.orders.items()))
    return corpus
