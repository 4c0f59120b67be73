"""Splitting many distinct runs into tokens at once. Most are so plain that Arrow can do what the tokeniser would."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.language.tokeniser import END, Tokeniser, split_as_written
from nearsyn_spark.numeric.arrays import Array, offsets_of

LETTERS = "[0-9A-Za-zÀ-ÖØ-öø-ɏЀ-ҁ]+"  # Latin and Cyrillic, with their accents composed
# One word, such as `king's` or `well-known`, with nothing around it but quotes, brackets and one mark.
PLAIN_RUN = rf"""^[("]*{LETTERS}(?:-{LETTERS})*(?:'s)?[")]*[,;:.]?[")]?$"""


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


def _split_plain(runs: pa.Array) -> pa.ListArray:
    """Put spaces around the marks of runs that match PLAIN_RUN, and split at them."""
    spaced = runs
    for mark in '(",;:.)':
        spaced = pc.replace_substring(spaced, mark, f" {mark} ")
    ending = pc.if_else(pc.match_substring(runs, "."), END, "")
    spaced = pc.binary_join_element_wise(spaced, ending, " ")
    return pc.ascii_split_whitespace(pc.ascii_trim_whitespace(spaced))


def _split_by_tokeniser(runs: pa.Array) -> pa.ListArray:
    tokens = pa.array(split_as_written(runs.to_pylist()), pa.string())
    closes_run = pc.equal(tokens, "\n").to_numpy(zero_copy_only=False)
    lengths = np.diff(np.flatnonzero(closes_run), prepend=-1) - 1
    words = tokens.filter(~closes_run)
    return pa.ListArray.from_arrays(offsets_of(lengths).astype(np.int32), pc.if_else(pc.equal(words, ""), END, words))


def split_runs(runs: pa.Array) -> tuple[pa.Array, Array]:
    """Return the runs' tokens as written, each with any space before it, and how many each run has.

    The runs have their full stops' marks. END stands where a sentence ends.
    """
    is_plain = pc.match_substring_regex(runs, PLAIN_RUN).to_numpy(zero_copy_only=False)
    plain = _split_plain(runs.filter(is_plain))
    others = _split_by_tokeniser(runs.filter(~is_plain))
    place_of_run = np.where(is_plain, np.cumsum(is_plain), len(plain) + np.cumsum(~is_plain)) - 1
    tokens_of_run = pa.concat_arrays([plain, others]).take(place_of_run)
    tokens_a_run = tokens_of_run.value_lengths().to_numpy()
    tokens = tokens_of_run.flatten()
    opens_run = np.zeros(len(tokens) + 1, bool)
    opens_run[offsets_of(tokens_a_run)] = True
    spaced = pc.binary_join_element_wise("", pc.ascii_ltrim(tokens, " "), " ")
    return pc.if_else(opens_run[:-1], spaced, tokens), tokens_a_run
