"""The context of a gap: the ids of the REACH tokens on each side, as far as its sentence goes.

Many contexts are a matrix with a row each, in the order of the sentence, and with no column for the gap itself.
"""

from array import array
from collections.abc import Iterable, Mapping
from itertools import filterfalse, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.errors import UsageError
from nearsyn_spark.forks import cached_property
from nearsyn_spark.language.tokeniser import END, START, UNKNOWN, Tokeniser, mark_text
from nearsyn_spark.numeric.arrays import Array, ranges
from nearsyn_spark.stages.choice.runs import RunReader, split_into_runs

REACH = 16

# A place that holds no word of the vocabulary holds one of these.
NOTHING = -1
SENTENCE_START = -2
SENTENCE_END = -3
RARE_WORD = -4
MARKER_IDS = {START: SENTENCE_START, END: SENTENCE_END, UNKNOWN: RARE_WORD}

NGRAM_VIEW_ORDER = 5  # Published results on Web 1T see one 5-gram at a time.
MOST_RUNS_REMEMBERED = 500_000  # about 100 MB
MANY_SENTENCES = 4096  # For fewer, remembering their runs saves more than Arrow does.
SENTENCES_AT_A_TIME = 1 << 16  # Their runs take about 100 MB.

# These stand among the runs of characters between spaces, from which `mark_text` has taken such control codes.
_GAP_RUN = "\x04"
_SENTENCE_BREAK_RUN = "\x05"
_ID_OF_SPECIAL_RUN = {_GAP_RUN: NOTHING, _SENTENCE_BREAK_RUN: SENTENCE_END}
_STEPS = np.arange(REACH)


def column(distance: int) -> int:
    """Return the column of the token that far from the gap: -1 is just before it and 1 just after."""
    return REACH + distance if distance < 0 else REACH + distance - 1


def within(contexts: Array, reach: int) -> Array:
    """Return the columns that are at most `reach` places from the gap."""
    return contexts[:, REACH - reach : REACH + reach]


def contexts_at(tokens: Array, starts: Array, ends: Array, lows: Array | int, highs: Array | int) -> Array:
    """Return the contexts of the gaps `tokens[start:end]`, each of which sees only `tokens[low:high]`."""
    before = _read_side(tokens, starts[:, None] - 1 - _STEPS, starts - lows, SENTENCE_START)
    after = _read_side(tokens, ends[:, None] + _STEPS, highs - ends, SENTENCE_END)
    return np.hstack([before[:, ::-1], after])


def _read_side(tokens: Array, places: Array, room: Array, edge_marker: int) -> Array:
    """Read outwards from each gap, for at most `room` tokens and no further than the edge of the sentence."""
    side = tokens.take(places, mode="clip")
    is_edge = (side == SENTENCE_START) | (side == SENTENCE_END)
    side[is_edge] = edge_marker
    first_edge = np.where(is_edge.any(axis=1), is_edge.argmax(axis=1), REACH)
    lengths = np.minimum(room, first_edge + 1)
    side[lengths[:, None] <= _STEPS] = NOTHING
    return side


def views(contexts: Array, ngram_view: bool = True) -> dict[str, list[Array]]:
    """Return the ways of showing examples to a model: whole, and through each of the 5-grams that hold the gap."""
    if not ngram_view:
        return {"whole": [contexts]}
    distances = np.concatenate([-1 - _STEPS[::-1], 1 + _STEPS])
    ngrams = []
    for before in range(NGRAM_VIEW_ORDER):
        after = NGRAM_VIEW_ORDER - 1 - before
        is_seen = (distances >= -before) & (distances <= after)
        ngrams.append(np.where(is_seen, contexts, NOTHING))
    return {"whole": [contexts], "5-gram": ngrams}


def split_at_gap(sentence: str) -> tuple[str, str] | None:
    """Return the text before and after the gap, or None unless there is exactly one."""
    before, gap, after = sentence.partition("___")
    after = after.lstrip("_")
    if not gap or "___" in after:
        return None
    return before, after


def _mark_and_split(sentence: str) -> tuple[str, str]:
    sides = split_at_gap(mark_text(sentence))
    if sides is None:
        raise UsageError(f"mark the gap with ___, once: {sentence[:60]!r} does not")
    return sides


def _keep_runs_in_reach(runs: pa.Array) -> pa.Array:
    """Drop the runs that are more than REACH from their sentence's gap."""
    gaps = pc.indices_nonzero(pc.equal(runs, _GAP_RUN)).to_numpy().astype(np.int64)
    is_kept = pc.equal(runs, _SENTENCE_BREAK_RUN).to_numpy(zero_copy_only=False)
    breaks = np.flatnonzero(is_kept)
    starts = np.maximum(gaps - REACH, breaks[:-1])
    ends = np.minimum(gaps + 1 + REACH, breaks[1:])
    is_kept[ranges(starts, ends - starts)] = True
    return runs.filter(is_kept)


class GapReader:
    """Turns sentences with a gap into contexts. It remembers the ids of each run of characters between spaces."""

    def __init__(self, tokeniser: Tokeniser, ids: Mapping[str, int]) -> None:
        self.tokeniser = tokeniser
        self.ids = {**MARKER_IDS, **ids}
        self._ids_of_run: dict[str, bytes] = {}  # Bytes are joined far sooner than tuples.

    def id_of(self, word: str) -> int:
        return self.ids.get(word, RARE_WORD)

    def contexts(self, sentences: Iterable[str]) -> Array:
        remaining = map(_mark_and_split, sentences)
        batches = []
        while sides := list(islice(remaining, SENTENCES_AT_A_TIME)):
            tokens = self._read_many(sides) if len(sides) >= MANY_SENTENCES else self._read_few(sides)
            gaps = np.flatnonzero(tokens == NOTHING)
            batches.append(contexts_at(tokens, gaps, gaps + 1, 0, len(tokens)))
        return np.concatenate(batches) if batches else np.zeros((0, 2 * REACH), np.int32)

    def _read_few(self, sides: list[tuple[str, str]]) -> Array:
        """Return the ids in the REACH runs on each side of each gap, with NOTHING for it and an end after them."""
        runs = [_SENTENCE_BREAK_RUN]
        for before, after in sides:
            runs += before.rsplit(None, REACH)[-REACH:]
            runs.append(_GAP_RUN)
            runs += after.split(None, REACH)[:REACH]
            runs.append(_SENTENCE_BREAK_RUN)
        return self._tokenise(runs)

    def _read_many(self, sides: list[tuple[str, str]]) -> Array:
        """Return what `_read_few` would, without making a Python object of each run."""
        sentences = [f"{_SENTENCE_BREAK_RUN} {before} {_GAP_RUN} {after}" for before, after in sides]
        runs = _keep_runs_in_reach(split_into_runs([*sentences, _SENTENCE_BREAK_RUN]))
        return self._run_reader.read(runs)

    @cached_property
    def _run_reader(self) -> RunReader:
        return RunReader(self.tokeniser, self.ids, RARE_WORD, _ID_OF_SPECIAL_RUN)

    def _tokenise(self, runs: list[str]) -> Array:
        ids_of_run = self._ids_of_run  # Another thread may start a new dictionary meanwhile.
        if not 0 < len(ids_of_run) < MOST_RUNS_REMEMBERED:
            ids_of_run = self._ids_of_run = {run: _pack([marker]) for run, marker in _ID_OF_SPECIAL_RUN.items()}
        try:
            packed = b"".join(map(ids_of_run.__getitem__, runs))
        except KeyError:
            new_runs = filterfalse(ids_of_run.__contains__, runs)
            for run, ids in self.tokeniser.ids_of_runs(new_runs, self.ids, RARE_WORD).items():
                ids_of_run[run] = _pack(ids)
            packed = b"".join(map(ids_of_run.__getitem__, runs))
        return np.frombuffer(packed, np.int32)


def _pack(ids: Iterable[int]) -> bytes:
    return array("i", ids).tobytes()
