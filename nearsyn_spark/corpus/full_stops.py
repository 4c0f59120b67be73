"""Marking the full stops that end no sentence, in text that is held as numbered runs.

It gives what `language.full_stops.mark_full_stops` gives for a string, but judges only the few doubtful places.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.language.abbreviations import TITLES
from nearsyn_spark.language.full_stops import LINE_END, LONGEST_ABBREVIATION, is_starter, judge_full_stop
from nearsyn_spark.numeric.arrays import Array, offsets_of, take

# These patterns only spare `judge_full_stop` the plain cases, which are nine in ten.
MAY_END_IN_FULL_STOP = r"\.[^0-9A-Za-z]{0,4}$"
TOO_LONG_TO_ABBREVIATE = rf"[A-Za-z]{{{LONGEST_ABBREVIATION + 1}}}\.$|[0-9]{{4}}\.$"
ORDINARY_WORD = r"^(?:[a-z]+[aeiouy][a-z]*|[aeiouy][a-z]+)\.$"
NOT_ONLY_CONSONANTS = r"""(?:[AEIOUYaeiouy][a-z]*|[0-9])[")]?\.[")]?$"""
CAPITALISED = r"^[A-Z](?:[a-z]+,?)?$"


def _matching(runs: pa.Array, pattern: str) -> Array:
    return pc.match_substring_regex(runs, pattern).to_numpy(zero_copy_only=False)


def _doubtful_places(runs: pa.Array, sequence: Array) -> Array:
    """Find the places in `sequence`, but for its last, of the runs whose full stop may not end a sentence."""
    dotted_ids = np.flatnonzero(pc.match_substring(runs, ".").to_numpy(zero_copy_only=False))
    dotted = runs.take(dotted_ids)
    is_doubtful = np.zeros(len(runs), np.uint8)
    is_doubtful[dotted_ids] = _matching(dotted, MAY_END_IN_FULL_STOP) & ~_matching(dotted, TOO_LONG_TO_ABBREVIATE)
    is_title = pc.is_in(dotted, pa.array([f"{title}." for title in TITLES], runs.type)).to_numpy(zero_copy_only=False)
    is_ordinary = np.zeros(len(runs), bool)
    is_ordinary[dotted_ids] = _matching(dotted, ORDINARY_WORD) & ~is_title

    places = np.flatnonzero(take(is_doubtful, sequence[:-1]))
    capital_follows = _matching(runs.take(sequence[places + 1]), CAPITALISED)
    places = places[~(is_ordinary[sequence[places]] & capital_follows)]

    following = runs.take(sequence[places + 1]).dictionary_encode()
    are_starters = np.array([is_starter(run) for run in following.dictionary.to_pylist()], bool)
    starter_follows = are_starters[following.indices.to_numpy()]
    return places[~(starter_follows & _matching(runs.take(sequence[places]), NOT_ONLY_CONSONANTS))]


def _line_starts(runs: pa.Array, sequence: Array, runs_per_row: Array) -> Array:
    """List the places where a row begins or follows a line break, and then the end of the last."""
    starts = offsets_of(runs_per_row)
    line_end = pc.index(runs, LINE_END).as_py()
    return starts if line_end < 0 else np.union1d(starts, np.flatnonzero(sequence == line_end) + 1)


def mark_full_stops(runs: pa.Array, sequence: Array, runs_per_row: Array) -> pa.Array:
    """Point each place of `sequence` whose full stop needs a mark at a marked copy of its run.

    `sequence` holds the text as numbers into `runs`, and is changed. The result is `runs` with the copies after them.
    """
    places = _doubtful_places(runs, sequence)
    line_starts = _line_starts(runs, sequence, runs_per_row)
    lines = np.searchsorted(line_starts, places, side="right") - 1
    is_inside_line = places + 1 < line_starts[lines + 1]
    places = places[is_inside_line]
    starts = line_starts[lines[is_inside_line]]

    def runs_at(where: Array) -> pa.Array:
        return runs.take(sequence[where])

    previous = pc.if_else(places > starts, runs_at(np.maximum(places - 1, 0)), "")
    stopped = runs_at(places).to_pylist()
    marks = map(
        judge_full_stop, runs_at(starts).to_pylist(), previous.to_pylist(), stopped, runs_at(places + 1).to_pylist()
    )
    copies: dict[str, int] = {}
    for place, run, mark in zip(places.tolist(), stopped, marks, strict=True):
        if mark:
            sequence[place] = copies.setdefault(run + mark, len(runs) + len(copies))
    return pa.concat_arrays([runs, pa.array(list(copies), runs.type)])
