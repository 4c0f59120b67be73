"""Which order of which n-gram corpus supplies each distance, so that every occurrence counts once.

A pair at distance d spans d + 1 tokens, and a word spans one. Each span comes from the corpus's lowest
trustworthy order that is at least that long.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise

from nearsyn_spark.corpus.inputs import ORDER_IN_NAME, Input, group_inputs
from nearsyn_spark.corpus.shards import SKETCH_SIZE, StoredSegment

# A set of spans is a mask in which bit s stands for span s.
ALL_SPANS = -1
LONGEST_SPAN = 61  # Its mask still fits a signed 64-bit integer.

ONE_ORDER_A_FILE = re.compile(r"/\dgms/[^/]*$|/\dgm-\d+[^/]*$")
FILE_NUMBER = re.compile(r"(?:gm-|/\d-)(?P<number>\d{4,5})(?:-of-(?P<total>\d+))?[^/]*$")
# Of the words that begin longer rows, a whole list of words has the first share; an order with the second is a scrap.
WHOLE_COVERAGE = 0.95
POOR_COVERAGE = 0.5
STRAY_SHARE = 1 / 1000  # Fewer longer rows than this among those of one order are words with a space in them.

SegmentsByFile = Mapping[str, list[StoredSegment]]


def span_mask(shortest: int, longest: int) -> int:
    """Return the mask of the spans from `shortest` to `longest`."""
    return (2 << min(longest, LONGEST_SPAN)) - (1 << min(shortest, LONGEST_SPAN + 1))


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
        """The lowest hashes of the words that begin a row, which are an even sample of those words."""
        return sorted({word for segment in self.segments for word in segment.first_words})[:SKETCH_SIZE]

    def coverage_of(self, longer: "Order") -> float:
        """Estimate the share of the words that begin a longer row which begin one of ours. In a whole corpus all do."""
        ours = self.first_words
        comparable = [word for word in longer.first_words if len(ours) < SKETCH_SIZE or word <= ours[-1]]
        return len(set(comparable) & set(ours)) / len(comparable) if comparable else 1.0

    @property
    def lacks_files(self) -> bool:
        """Whether the numbers in the files' names show that some are missing."""
        numbered = filter(None, map(FILE_NUMBER.search, self.files))
        due = [max(int(name["number"]) + 1, int(name["total"] or 0)) for name in numbered]
        return max(due, default=0) > len(self.files)


@dataclass
class NgramCorpus:
    name: str
    orders: dict[int, Order]
    strays: Counter[str]  # The rows of each file that are of another order than the file.

    def is_displaced(self, length: int) -> bool:
        """Tell whether a longer order shows that this one is only part of what it should be."""
        order = self.orders[length]
        for longer in (other for size, other in self.orders.items() if size > length):
            coverage = order.coverage_of(longer)
            # Lists of words are often counted on another scale than the n-grams that they come with.
            is_whole_word_list = length == 1 and coverage >= WHOLE_COVERAGE and not order.lacks_files
            if order.mass < longer.mass and not is_whole_word_list:
                return True
            if coverage <= POOR_COVERAGE and order.rows <= longer.rows:
                return True
        return False

    @property
    def trusted(self) -> list[int]:
        return [length for length in sorted(self.orders) if not self.is_displaced(length)]

    def spans(self) -> dict[int, int]:
        """Return for each trusted order the spans that it supplies: those that no shorter one reaches."""
        return {length: span_mask(shorter + 1, length) for shorter, length in pairwise([0, *self.trusted])}

    def notes(self) -> list[str]:
        trusted = self.trusted
        notes = [f"{n}-grams are partial, so longer rows are counted instead" for n in self.orders if n not in trusted]
        notes += [f"{n}-grams are partial: some files are missing" for n in trusted if self.orders[n].lacks_files]
        if self.strays:
            notes.append(f"{self.strays.total():,} stray rows, of another order than their file's, are not counted")
        return notes


def ngram_corpora(segments: Iterable[StoredSegment], inputs: Mapping[int, Input]) -> list[NgramCorpus]:
    """Group n-grams into corpora: the files of one format in one home, unless their names or words say otherwise.

    A file's home is the folder of the corpus that it is part of. `inputs` has the file of each piece, by its key.
    """
    segments_by_file = defaultdict(list)
    files = {}
    for segment in segments:
        if segment.order > 0:  # Running text has order 0.
            item = inputs[segment.pieces[0]]  # A segment of n-grams comes from one file.
            segments_by_file[item.source.name].append(segment)
            files[item.source.name] = item
    by_home = group_inputs(files.values(), lambda item: (item.home, _kind_of(item)))
    return [
        corpus
        for (home, _), members in sorted(by_home.items())
        for corpus in _corpora_of_home(home, members, segments_by_file)
    ]


def _corpora_of_home(home: str, files: list[Input], segments: SegmentsByFile) -> Iterator[NgramCorpus]:
    families = group_inputs(files, _family_of)
    if len(families.keys() - {None}) <= 1:
        families = {None: files}
    for family, members in families.items():
        corpus = _gather(f"{home}/{family}*" if family else home, members, segments)
        are_named_alone = all(item.is_named and _family_of(item) is None for item in members)
        if are_named_alone and len(corpus.trusted) < len(corpus.orders):  # They do not fit together.
            yield from (_gather(item.source.name, [item], segments) for item in members)
        else:
            yield corpus


def _kind_of(item: Input) -> str:
    """Return the file's format. Web 1T's is that of counts, with one order a file."""
    assert item.reader
    return "counts" if item.reader.format == "web1t" else item.reader.format


def _family_of(item: Input) -> str | None:
    """Return `news-` for `news-2grams.tsv`, and None if the name shows no order."""
    if mark := ORDER_IN_NAME.search(item.basename):
        return item.basename[: mark.start()]
    return "" if ONE_ORDER_A_FILE.search(item.source.name) else None


def _gather(name: str, files: list[Input], segments: SegmentsByFile) -> NgramCorpus:
    orders: dict[int, Order] = defaultdict(Order)
    strays: Counter[str] = Counter()
    for item in files:
        file = item.source.name
        stray_orders = _find_stray_orders(item, segments[file])
        for segment in segments[file]:
            if segment.order in stray_orders:
                strays[file] += segment.rows
            else:
                orders[segment.order].segments.append(segment)
                orders[segment.order].files.add(file)
    return NgramCorpus(name, dict(sorted(orders.items())), strays)


def _find_stray_orders(item: Input, segments: list[StoredSegment]) -> set[int]:
    rows: Counter[int] = Counter()
    for segment in segments:
        rows[segment.order] += segment.rows
    usual = max(rows, key=lambda length: (rows[length], length))
    others = rows.keys() - {usual}
    if _kind_of(item) == "google-books" or ONE_ORDER_A_FILE.search(item.source.name):
        return others
    if len(others) == 1:
        return {length for length in others if length > usual and rows[length] < STRAY_SHARE * rows.total()}
    return set()
