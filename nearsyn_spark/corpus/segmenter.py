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

from nearsyn_spark.corpus.blocks import Block
from nearsyn_spark.corpus.full_stops import mark_full_stops
from nearsyn_spark.corpus.interner import CONTROLS, WHITE_SPACE, Interner
from nearsyn_spark.corpus.lemmas import Lemmatiser
from nearsyn_spark.corpus.run_splitting import spell_words, split_runs
from nearsyn_spark.corpus.segment import ARRAYS, END_ID, SENTENCES, START_ID, TREE_FRAGMENTS, UNKNOWN_ID, Segment
from nearsyn_spark.corpus.sentences import expand_runs
from nearsyn_spark.language.tokeniser import GOOGLE_TAGS, MARKERS, Tokeniser
from nearsyn_spark.numeric.arrays import Array, offsets_of, positions_in, take

# A segment is full at any of these sizes, which keep a worker that holds one within its memory.
SEGMENT_TOKENS = 12_000_000
SEGMENT_WORDS = 1_000_000
SEGMENT_WORD_BYTES = 16 << 20  # Only text without spaces, whose runs are long and never recur, gets this far.
ROW_COST = 3  # In tokens, for its length and its weight.

MARKER_IDS = {"<s>": START_ID, "</s>": END_ID, "<unk>": UNKNOWN_ID}
GOOGLE_MARKER_IDS = MARKER_IDS | {"_start_": START_ID, "_end_": END_ID}


class SegmentBuilder:
    def __init__(
        self, content: str, tokeniser: Tokeniser, has_google_tags: bool = False, lemmatiser: Lemmatiser | None = None
    ) -> None:
        self.content = content
        self.tokeniser = tokeniser
        self.has_google_tags = has_google_tags
        self.lemmatiser = lemmatiser
        self.records_of_piece: Counter[int] = Counter()
        self._paragraphs_of_piece: Counter[int] = Counter()
        self._clear()

    def _clear(self) -> None:
        self._interner = Interner()
        self._arrays: dict[str, list[Array]] = defaultdict(list)
        self._piece_rows: Counter[int] = Counter()
        self._category_numbers: dict[str, int] = {}
        self._tokens = 0

    @property
    def is_full(self) -> bool:
        has_full_dictionary = self._interner.size >= SEGMENT_WORDS or self._interner.text_bytes >= SEGMENT_WORD_BYTES
        return self._tokens >= SEGMENT_TOKENS or has_full_dictionary

    def add(self, piece: int, block: Block) -> None:
        """Add a block of the piece with this key."""
        separators = WHITE_SPACE if block.lengths is None else CONTROLS  # A word of a tree may hold a space.
        tokens, tokens_a_span = self._interner.intern(block.data, block.starts, block.ends, separators)
        arrays: dict[str, Any] = {"tokens": tokens, "lengths": tokens_a_span, "weights": block.counts}
        if block.lengths is not None:
            labels = tokens  # A label is read only where there is a head, so words without arcs need none.
            if block.label_spans:
                labels, _ = self._interner.intern(block.data, *block.label_spans, separators)
            arrays |= {"lengths": block.lengths, "heads": block.heads, "labels": labels}
        elif self.content == "text":
            arrays["lengths"] = tokens_a_span[tokens_a_span > 0]
        if block.categories is not None:
            arrays["categories"] = self._number_categories(block.categories.filter(tokens_a_span > 0))
        rows = len(arrays["lengths"])
        if self.content in ("text", "trees"):
            arrays["records"] = self._number_records(piece, rows, block.continues_record)
        for name, values in arrays.items():
            self._arrays[name].append(values)
        self._piece_rows[piece] += rows
        self._tokens += len(tokens) + ROW_COST * rows

    def _number_categories(self, names: pa.Array) -> Array:
        numbers = self._category_numbers
        encoded = names.dictionary_encode(null_encoding="encode")
        distinct = [numbers.setdefault(name, len(numbers)) for name in encoded.dictionary.to_pylist()]
        return np.array(distinct, np.int32)[encoded.indices.to_numpy()]

    def _number_records(self, piece: int, rows: int, continues_record: bool) -> Array:
        first = self.records_of_piece[piece]
        if continues_record and first and rows:
            first -= 1
        self.records_of_piece[piece] = first + rows
        return np.arange(first, first + rows, dtype=np.int32)

    def flush(self) -> list[Segment]:
        """Return what has been added as segments, one for each order of n-grams, and start afresh."""
        if not self._tokens:
            return []
        categories = pa.array(list(self._category_numbers), pa.string())
        self._arrays["pieces"] = [np.array(list(self._piece_rows), np.int64)]
        self._arrays["piece_rows"] = [np.array(list(self._piece_rows.values()), np.int64)]
        arrays = {name: np.concatenate(self._arrays[name] or [np.zeros(0, np.int32)]) for name in ARRAYS}
        raw = Segment(SENTENCES, self._interner.words(), **arrays)  # Its words are as the files have them.
        self._clear()
        if self.content == "text":
            segments = [self._to_sentences(raw, categories)]
        elif self.content == "ngrams":
            segments = _split_by_order(_add_categories(self._respell(raw), categories))
        else:
            segments = [self._to_trees(self._respell(raw))]
        return [segment for segment in segments if len(segment.lengths)]

    def _spell_units(self, tokens: pa.Array) -> pa.Array:
        """Return what is counted for each distinct token: the word itself, or its lemma."""
        if self.lemmatiser:
            tokens = self.lemmatiser.lemmatise(tokens, self.has_google_tags)
        return spell_words(tokens, self.tokeniser)

    def _respell(self, raw: Segment) -> Segment:
        """Give rows that came as tokens the dictionary that the tables use."""
        markers = GOOGLE_MARKER_IDS if self.has_google_tags else MARKER_IDS
        if self.has_google_tags:
            raw = raw.select(self._is_wanted_kind(raw))
        spelled = self._spell_units(raw.words)
        # Labels are spelled as they stand, whatever the unit is.
        label_ids = np.flatnonzero(np.bincount(raw.labels[raw.heads != 0], minlength=1))
        labels = spell_words(raw.words.take(label_ids), self.tokeniser)
        words, new_ids = _make_dictionary(pa.concat_arrays([spelled, labels]), markers)
        ids = new_ids[: len(spelled)]
        new_label_ids = np.zeros(len(spelled), np.int32)
        new_label_ids[label_ids] = new_ids[len(spelled) :]
        written, form_ids = _make_forms(pc.binary_join_element_wise("", raw.words, " "), ids)
        return replace(
            raw,
            words=words,
            tokens=take(ids, raw.tokens),
            labels=new_label_ids.take(raw.labels),
            written=written,
            forms=take(form_ids, raw.tokens),
        )

    def _to_sentences(self, raw: Segment, categories: pa.Array) -> Segment:
        runs = mark_full_stops(raw.words, raw.tokens, raw.lengths)
        run_tokens, tokens_a_run = split_runs(runs)
        distinct = run_tokens.dictionary_encode()
        spelled = self._spell_units(pc.ascii_ltrim(distinct.dictionary, " "))
        words, ids = _make_dictionary(pa.concat_arrays([spelled, categories]), MARKER_IDS)
        word_ids, category_ids = np.split(ids, [len(spelled)])
        written, form_ids = _make_forms(distinct.dictionary, word_ids)
        word_of_form = np.arange(len(written), dtype=np.int32)
        word_of_form[form_ids] = word_ids
        forms, lengths, lines, opens_paragraph = expand_runs(
            raw.tokens, raw.lengths, offsets_of(tokens_a_run), form_ids[distinct.indices.to_numpy()]
        )
        piece_rows = np.diff(np.searchsorted(lines, offsets_of(raw.piece_rows)))
        return replace(
            raw,
            words=words,
            tokens=take(word_of_form, forms),
            written=written,
            forms=forms,
            lengths=lengths,
            weights=np.ones(len(lengths), np.int64),
            records=raw.records[lines],
            categories=category_ids[raw.categories[lines]] if len(categories) else category_ids,
            piece_rows=piece_rows,
            paragraphs=self._number_paragraphs(raw.pieces, piece_rows, opens_paragraph),
        )

    def _number_paragraphs(self, pieces: Array, piece_rows: Array, opens_paragraph: Array) -> Array:
        """Number each piece's paragraphs from 1, going on from any earlier segment that holds some of them."""
        numbers = []
        for piece, opens in zip(pieces.tolist(), np.split(opens_paragraph, np.cumsum(piece_rows)[:-1]), strict=True):
            numbers.append(self._paragraphs_of_piece[piece] + np.cumsum(opens, dtype=np.int32))
            self._paragraphs_of_piece[piece] += int(opens.sum())
        return np.concatenate(numbers)

    def _to_trees(self, rows: Segment) -> Segment:
        """Put each tree between the markers, which have no heads or labels."""
        starts_and_ends = np.repeat(rows.offsets, 2)[1:-1]
        markers = np.tile([START_ID, END_ID], len(rows.lengths))
        return replace(
            rows,
            order=SENTENCES if self.content == "trees" else TREE_FRAGMENTS,
            tokens=np.insert(rows.tokens, starts_and_ends, markers),
            forms=np.insert(rows.forms, starts_and_ends, markers),
            heads=np.insert(rows.heads, starts_and_ends, 0),
            labels=np.insert(rows.labels, starts_and_ends, 0),
            lengths=rows.lengths + 2,
            paragraphs=rows.records,
        )

    def _is_wanted_kind(self, raw: Segment) -> Array:
        """Pick the rows of one kind, since Google gives each n-gram plain, tagged, half tagged and as arcs."""
        may_match = pc.or_(pc.match_substring(raw.words, "_"), pc.match_substring(raw.words, "=>"))
        annotated = raw.words.filter(may_match)

        def matches(pattern: str) -> Array:
            of_annotated = pc.match_substring_regex(annotated, pattern)
            return pc.replace_with_mask(may_match, may_match, of_annotated).to_numpy(zero_copy_only=False)

        is_tagged = matches(f"._({GOOGLE_TAGS})$")
        is_marker = matches("^_(START|END)_$")
        is_bare_tag_or_arc = matches(f"^_({GOOGLE_TAGS}|ROOT)_$|.=>.")
        wants_tagged = self.lemmatiser.reads_tagged_rows if self.lemmatiser else self.tokeniser.tagged
        is_unwanted = is_bare_tag_or_arc | ((is_tagged != wants_tagged) & ~is_marker)
        if not is_unwanted.any():
            return np.ones(len(raw.lengths), bool)
        return ~np.logical_or.reduceat(is_unwanted.take(raw.tokens), raw.offsets[:-1])


def _make_dictionary(spelled: pa.Array, marker_ids: dict[str, int]) -> tuple[pa.Array, Array]:
    """Return the distinct words after the markers, and the id of each word given. Markers match in either case."""
    words = pa.concat_arrays([pa.array(MARKERS), spelled])
    which_marker = positions_in(pc.ascii_lower(words), list(marker_ids))
    places = np.where(which_marker >= 0, np.array(list(marker_ids.values()))[which_marker], np.arange(len(words)))
    encoded = words.take(places).dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy()[len(MARKERS) :]


def _make_forms(tokens: pa.Array, word_ids: Array) -> tuple[pa.Array, Array]:
    """Return the forms, which are the markers and then the other distinct tokens, and each token's form."""
    is_word = word_ids > UNKNOWN_ID
    written = pa.concat_arrays([pa.array([f" {marker}" for marker in MARKERS]), tokens.filter(is_word)])
    return written, np.where(is_word, UNKNOWN_ID + np.cumsum(is_word), word_ids).astype(np.int32)


def _add_categories(rows: Segment, categories: pa.Array) -> Segment:
    """Put the categories' names at the end of the dictionary, and have the rows name them by their places in it."""
    if not len(categories):
        return rows
    encoded = pa.concat_arrays([rows.words, categories]).dictionary_encode()
    category_ids = encoded.indices.to_numpy()[len(rows.words) :]
    return replace(rows, words=encoded.dictionary, categories=category_ids[rows.categories])


def _split_by_order(rows: Segment) -> list[Segment]:
    if rows.has_one_length:
        return [replace(rows, order=int(rows.lengths[0]))]
    orders = np.flatnonzero(np.bincount(rows.lengths))
    return [replace(rows.select(rows.lengths == order), order=int(order)) for order in orders]
