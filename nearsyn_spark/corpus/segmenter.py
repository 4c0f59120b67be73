"""Gathers parsed rows into segments.

Tokens are numbered as raw bytes. Whatever is slow (Unicode, letter case, tags, splitting text) is then done
once for each distinct token.
"""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus.interner import CONTROLS, WHITE_SPACE, Interner
from nearsyn_spark.corpus.segment import END_ID, SENTENCES, START_ID, TREE_FRAGMENTS, UNKNOWN_ID, Segment
from nearsyn_spark.corpus.streams import Block
from nearsyn_spark.language.tokeniser import GOOGLE_TAGS, MARKERS, Tokeniser
from nearsyn_spark.numeric.arrays import Array, offsets_of, positions_in, ranges, take
from nearsyn_spark.numeric.jit import kernel

SEGMENT_TOKENS = 12_000_000
ROW_COST = 3  # in tokens: its length and weight
SEGMENT_WORDS = 1_000_000
MARKER_IDS = {"<s>": START_ID, "</s>": END_ID, "<unk>": UNKNOWN_ID, "_start_": START_ID, "_end_": END_ID}
ARRAYS = "tokens", "lengths", "weights", "records", "heads", "labels", "categories"


class SegmentBuilder:
    def __init__(self, content: str, tokeniser: Tokeniser, has_google_tags: bool = False) -> None:
        self.content, self.tokeniser, self.has_google_tags = content, tokeniser, has_google_tags
        self.records_of_piece: Counter[int] = Counter()
        self._clear()

    def _clear(self) -> None:
        self._interner = Interner()
        self._arrays: dict[str, list[Array]] = defaultdict(list)
        self._piece_rows: Counter[int] = Counter()
        self._categories: dict[str, int] = {}
        self._tokens = 0

    @property
    def is_full(self) -> bool:
        return self._tokens >= SEGMENT_TOKENS or self._interner.size >= SEGMENT_WORDS

    def add(self, piece: int, block: Block) -> None:
        is_tree = block.label_spans is not None
        separators = CONTROLS if is_tree else WHITE_SPACE
        tokens, lengths = self._interner.intern(block.data, block.starts, block.ends, separators)
        arrays: dict[str, Any] = {"tokens": tokens, "lengths": lengths, "weights": block.counts}
        if block.label_spans:
            labels, _ = self._interner.intern(block.data, *block.label_spans, separators)
            arrays |= {"lengths": block.lengths, "heads": block.heads, "labels": labels}
        elif self.content == "text":
            arrays["lengths"] = lengths[lengths > 0]
        if block.categories is not None:
            names = block.categories.filter(lengths > 0).to_pylist()
            numbers = [self._categories.setdefault(name, len(self._categories)) for name in names]
            arrays["categories"] = np.array(numbers, np.int32)
        rows = len(arrays["lengths"])
        if self.content in ("text", "trees"):
            arrays["records"] = self.records_of_piece[piece] + np.arange(rows, dtype=np.int32)
            self.records_of_piece[piece] += rows
        for name, values in arrays.items():
            self._arrays[name].append(values)
        self._piece_rows[piece] += rows
        self._tokens += len(tokens) + ROW_COST * rows

    def flush(self) -> list[Segment]:
        if not self._tokens:
            return []
        raw_words, categories = self._interner.words(), pa.array(list(self._categories), pa.string())
        raw = Segment(
            order=SENTENCES,
            words=pa.array([], pa.string()),
            pieces=np.array(list(self._piece_rows), np.int64),
            piece_rows=np.array(list(self._piece_rows.values()), np.int64),
            **{name: np.concatenate(self._arrays[name] or [np.zeros(0, np.int32)]) for name in ARRAYS},
        )
        self._clear()
        if self.content == "text":
            segments = [self._sentences(raw, raw_words, categories)]
        else:
            words, ids = _dictionary(self._spelled(raw_words), self.has_google_tags)
            if self.has_google_tags:
                raw = raw.select(self._wanted_rows(raw, raw_words))
            raw = replace(raw, words=words, tokens=take(ids, raw.tokens), labels=ids.take(raw.labels))
            segments = _by_order(raw) if self.content == "ngrams" else [self._trees(raw)]
        return [segment for segment in segments if len(segment.lengths)]

    def _spelled(self, words: pa.Array) -> pa.Array:
        """Most words are ASCII, and need no trip through Python."""
        plain = pc.ascii_lower(words) if self.tokeniser.lowercase else words
        hard = pc.or_(pc.invert(pc.string_is_ascii(words)), self.tokeniser.tagged)
        spelled = [self.tokeniser.spell(word) for word in words.filter(hard).to_pylist()]
        return pc.replace_with_mask(plain, hard, pa.array(spelled, pa.string()))

    def _sentences(self, raw: Segment, runs: pa.Array, categories: pa.Array) -> Segment:
        # A run of ASCII letters is one token. The others are split, and their tokens listed after those.
        is_simple = pc.ascii_is_alpha(runs).to_numpy(zero_copy_only=False)
        others = "".join(f"{run}\n" for run in runs.filter(~is_simple).to_pylist())
        split = pa.array(self.tokeniser.split_runs(others) if others else [], pa.string())
        ends_run = pc.equal(split, "\n").to_numpy(zero_copy_only=False)
        kept = pa.concat_arrays([self._spelled(runs.filter(is_simple)), split.filter(~ends_run)])
        words, ids = _dictionary(pa.concat_arrays([pc.if_else(pc.equal(kept, ""), MARKERS[END_ID], kept), categories]))
        category_ids = ids[len(kept) :][raw.categories]
        sizes = np.concatenate([np.ones(is_simple.sum(), np.int64), np.diff(np.flatnonzero(ends_run), prepend=-1) - 1])
        place = np.argsort(np.argsort(~is_simple, kind="stable"), kind="stable")
        run_offsets, ids = offsets_of(sizes[place]), ids[ranges(offsets_of(sizes)[place], sizes[place])]
        tokens, lengths, lines = _expand(raw.tokens, raw.lengths, run_offsets, ids)
        return replace(
            raw,
            words=words,
            tokens=tokens,
            lengths=lengths,
            weights=np.ones(len(lengths), np.int64),
            records=raw.records[lines],
            categories=category_ids[lines] if len(categories) else category_ids,
            piece_rows=np.diff(np.searchsorted(lines, offsets_of(raw.piece_rows))),
        )

    def _trees(self, raw: Segment) -> Segment:
        edges = np.repeat(raw.offsets, 2)[1:-1]
        return replace(
            raw,
            order=SENTENCES if self.content == "trees" else TREE_FRAGMENTS,
            tokens=np.insert(raw.tokens, edges, np.tile([START_ID, END_ID], len(raw.lengths))),
            heads=np.insert(raw.heads, edges, 0),
            labels=np.insert(raw.labels, edges, 0),
            lengths=raw.lengths + 2,
        )

    def _wanted_rows(self, raw: Segment, words: pa.Array) -> Array:
        """Google gives each n-gram plain, tagged, half tagged and as arcs. Only one kind may be counted."""

        def matches(pattern: str) -> Array:
            return pc.match_substring_regex(words, pattern).to_numpy(zero_copy_only=False)

        tagged, marker = matches(f"._({GOOGLE_TAGS})$"), matches("^_(START|END)_$")
        unwanted = matches(f"^_({GOOGLE_TAGS}|ROOT)_$|.=>.") | ((tagged != self.tokeniser.tagged) & ~marker)
        return ~np.logical_or.reduceat(unwanted.take(raw.tokens), raw.offsets[:-1])


def _dictionary(spelled: pa.Array, has_google_markers: bool = False) -> tuple[pa.Array, Array]:
    """The distinct words, after the markers, and the id of each word given."""
    words = pa.concat_arrays([pa.array(MARKERS), spelled])
    markers = list(MARKER_IDS)[: None if has_google_markers else len(MARKERS)]
    marker = positions_in(pc.ascii_lower(words), markers)
    canonical = np.where(marker >= 0, np.array(list(MARKER_IDS.values()))[marker], np.arange(len(words)))
    encoded = words.take(canonical).dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy()[len(MARKERS) :]


def _by_order(rows: Segment) -> list[Segment]:
    orders = np.flatnonzero(np.bincount(rows.lengths))
    return [replace(rows.select(rows.lengths == order), order=int(order)) for order in orders]


@kernel
def _expand(runs: Array, runs_a_line: Array, offsets: Array, words: Array) -> tuple[Array, Array, Array]:
    """Replace each run with its words and mark the sentences: tokens, sentence lengths, and their lines."""
    most_words, most_sentences = 0, len(runs_a_line)
    for run in runs:
        most_words += offsets[run + 1] - offsets[run]
        for at in range(offsets[run], offsets[run + 1]):
            most_sentences += words[at] <= END_ID
    tokens = np.empty(most_words + 2 * most_sentences, np.int32)
    lengths, lines = np.empty(most_sentences, np.int32), np.empty(most_sentences, np.int32)
    size = sentences = opened = done = 0
    for line, count in enumerate(runs_a_line):
        for index in range(count + 1):
            # After its last run, a line ends like a sentence.
            first, last = (offsets[runs[done + index]], offsets[runs[done + index] + 1]) if index < count else (-1, 0)
            for at in range(first, last):
                word = words[at] if at >= 0 else END_ID
                if word > END_ID:
                    if size == opened:
                        tokens[size] = START_ID
                        size += 1
                    tokens[size] = word
                    size += 1
                elif size > opened:
                    tokens[size] = END_ID
                    size += 1
                    lengths[sentences], lines[sentences] = size - opened, line
                    sentences, opened = sentences + 1, size
        done += count
    return tokens[:size], lengths[:sentences], lines[:sentences]
