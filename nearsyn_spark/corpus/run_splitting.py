"""Splitting many distinct runs into tokens at once. Most are so plain that they need only be cut at their marks."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus.cells import split_strings
from nearsyn_spark.language.tokeniser import END, Tokeniser, split_as_written
from nearsyn_spark.numeric.arrays import Array, offsets_of
from nearsyn_spark.numeric.jit import kernel

LETTERS = "[0-9A-Za-zÀ-ÖØ-öø-ɏЀ-ҁ]+"  # Latin and Cyrillic, with their accents composed
# One word, such as `king's` or `well-known`, with nothing around it but quotes, brackets and one mark.
PLAIN_RUN = rf"""^[("]*{LETTERS}(?:-{LETTERS})*(?:'s)?[")]*[,;:.]?[")]?$"""
IS_MARK = np.isin(np.arange(256), list(b'(",;:.)'))  # for each byte, whether it is a token by itself in such a run
SPACE, FULL_STOP = b" ."
END_BYTES = np.frombuffer(END.encode(), np.uint8)


def _spell_in_python(words: pa.Array, tokeniser: Tokeniser) -> pa.Array:
    spelled = tokeniser.spell("\n".join(words.to_pylist())).split("\n") if len(words) else []
    return pa.array(spelled, pa.string())


def spell_words(words: pa.Array, tokeniser: Tokeniser) -> pa.Array:
    """Spell each word as the tables do. Most are ASCII, and need no trip through Python."""
    if tokeniser.tagged or tokeniser.dotless_i:
        return _spell_in_python(words, tokeniser)
    is_wide = pc.invert(pc.string_is_ascii(words))
    spelled_ascii = pc.ascii_lower(words) if tokeniser.lowercase else words
    return pc.replace_with_mask(spelled_ascii, is_wide, _spell_in_python(words.filter(is_wide), tokeniser))


@kernel
def _cut_at_marks(lengths: Array, text: Array) -> tuple[Array, Array, Array]:
    """Copy the runs, each after a space and with END after it if it has a full stop.

    Return the copy, the bounds of its tokens, and the bounds of each run among those tokens.
    """
    copy = np.empty(len(text) + len(lengths) * (1 + len(END_BYTES)), np.uint8)
    token_bounds = np.zeros(len(text) + len(lengths) + 1, np.int32)
    run_bounds = np.zeros(len(lengths) + 1, np.int32)
    size = 0
    tokens = 0
    start = 0
    for run, length in enumerate(lengths):
        copy[size] = SPACE
        size += 1
        has_full_stop = False
        for at in range(start, start + length):
            copy[size] = text[at]
            size += 1
            has_full_stop |= text[at] == FULL_STOP
            if at + 1 == start + length or IS_MARK[text[at]] or IS_MARK[text[at + 1]]:
                tokens += 1
                token_bounds[tokens] = size
        if has_full_stop:
            for byte in END_BYTES:
                copy[size] = byte
                size += 1
            tokens += 1
            token_bounds[tokens] = size
        run_bounds[run + 1] = tokens
        start += length
    return copy, token_bounds[: tokens + 1], run_bounds


def _split_plain(runs: pa.Array) -> pa.ListArray:
    text, token_bounds, run_bounds = _cut_at_marks(*split_strings(runs))
    tokens = pa.StringArray.from_buffers(len(token_bounds) - 1, pa.py_buffer(token_bounds), pa.py_buffer(text))
    return pa.ListArray.from_arrays(run_bounds, tokens)


def _split_by_tokeniser(runs: pa.Array) -> pa.ListArray:
    tokens = pa.array(split_as_written(runs.to_pylist()), pa.string())
    closes_run = pc.equal(tokens, "\n").to_numpy(zero_copy_only=False)
    run_bounds = offsets_of(np.diff(np.flatnonzero(closes_run), prepend=-1) - 1)
    tokens = pc.if_else(pc.equal(tokens, ""), END, tokens).filter(~closes_run)
    opens_run = np.zeros(len(tokens) + 1, bool)
    opens_run[run_bounds] = True
    spaced = pc.binary_join_element_wise("", pc.ascii_ltrim(tokens, " "), " ")
    return pa.ListArray.from_arrays(run_bounds.astype(np.int32), pc.if_else(opens_run[:-1], spaced, tokens))


def split_runs(runs: pa.Array) -> tuple[pa.Array, Array]:
    """Return the runs' tokens as written, each with any space before it, and how many each run has.

    The runs have their full stops' marks. END stands where a sentence ends.
    """
    is_plain = pc.match_substring_regex(runs, PLAIN_RUN).to_numpy(zero_copy_only=False)
    plain = _split_plain(runs.filter(is_plain))
    others = _split_by_tokeniser(runs.filter(~is_plain))
    place_of_run = np.where(is_plain, np.cumsum(is_plain), len(plain) + np.cumsum(~is_plain)) - 1
    tokens_of_run = pa.concat_arrays([plain, others]).take(place_of_run)
    return tokens_of_run.flatten(), tokens_of_run.value_lengths().to_numpy()
