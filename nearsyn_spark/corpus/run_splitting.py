"""Splitting many distinct runs into tokens at once. Most are so plain that they need only be cut at their marks."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus.cells import join_strings, split_strings
from nearsyn_spark.language.tokeniser import END, Tokeniser, split_as_written
from nearsyn_spark.numeric.arrays import Array, offsets_of, take

LETTERS = "[0-9A-Za-zÀ-ÖØ-öø-ɏЀ-ҁ]+"  # Latin and Cyrillic, with their accents composed
NUMBER = "[0-9]+(?:[.,][0-9]+)+"
WORD = f"(?:{NUMBER}|{LETTERS})(?:-{LETTERS})*(?:'[st])?"  # as are `king's`, `well-known` and `1,000.5`
CLOSERS = "\"')]”"
ENCLOSED_WORD = rf"""[("'\[“$]*{WORD}%?["')\]”]*"""
# Words with dashes between them, nothing around them but quotes and brackets, and at most one mark at the end.
PLAIN_RUN = rf"""^{ENCLOSED_WORD}(?:[–—]{ENCLOSED_WORD})*[,;:.]?["')\]”]?$"""

# In a plain run each of these bytes is a token, but for a joint inside a word.
ASCII_MARKS = b"""("'[$%)],;:."""
JOINTS = b"',."
WIDE_MARK_START = "—".encode()[0]  # The dashes and curly quotes all begin with this byte, and no letter does.
WIDE_MARK_BYTES = len("—".encode())
IN_WORD, SPACE, MARK, JOINT, WIDE_MARK = range(5)
KIND_OF_BYTE = np.full(256, IN_WORD, np.uint8)
KIND_OF_BYTE[list(ASCII_MARKS)] = MARK
KIND_OF_BYTE[list(JOINTS)] = JOINT
KIND_OF_BYTE[ord(" ")] = SPACE
KIND_OF_BYTE[WIDE_MARK_START] = WIDE_MARK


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


def are_plain(runs: pa.Array) -> Array:
    return pc.match_substring_regex(runs, PLAIN_RUN).to_numpy(zero_copy_only=False)


def _find_token_starts(text: Array) -> Array:
    """Tell for each byte whether a token begins there. The text is plain runs, each after a space, and END markers."""
    kinds = np.append(take(KIND_OF_BYTE, text), np.uint8(SPACE))
    wide_marks = np.flatnonzero(kinds == WIDE_MARK)
    for offset in range(1, WIDE_MARK_BYTES):
        kinds[wide_marks + offset] = WIDE_MARK
    joints = np.flatnonzero(kinds == JOINT)
    is_inside_word = (kinds[joints - 1] == IN_WORD) & (kinds[joints + 1] == IN_WORD)
    is_before_end = text.take(joints + 1, mode="clip") == ord(END[0])
    kinds[joints] = np.where(is_inside_word & ~is_before_end, IN_WORD, MARK)

    starts_token = (kinds == SPACE) | (kinds == MARK)
    starts_token[wide_marks] = True
    starts_token[1:] |= (kinds[1:] == IN_WORD) & (kinds[:-1] != IN_WORD)
    starts_token[1:] &= kinds[:-1] != SPACE  # A run's first token begins with the space.
    return starts_token


def split_plain_runs(runs: pa.Array) -> pa.ListArray:
    """Return the tokens of each plain run, the first with a space before it, and END after any full stop."""
    ends_sentence = pc.ends_with(pc.utf8_rtrim(runs, CLOSERS), ".")
    _, text = split_strings(pc.binary_join_element_wise(" ", runs, pc.if_else(ends_sentence, END, ""), ""))
    token_bounds = np.flatnonzero(_find_token_starts(text))  # The last is the end of the text.
    run_bounds = np.flatnonzero(np.append(text[token_bounds[:-1]] == ord(" "), True))
    return pa.ListArray.from_arrays(run_bounds.astype(np.int32), join_strings(np.diff(token_bounds), text))


def interleave(is_first: Array, first: pa.Array, second: pa.Array) -> pa.Array:
    """Undo the parting of one array into the elements where `is_first` holds and the others."""
    places = np.where(is_first, np.cumsum(is_first), len(first) + np.cumsum(~is_first)) - 1
    return pa.concat_arrays([first, second]).take(places)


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
    is_plain = are_plain(runs)
    plain = split_plain_runs(runs.filter(is_plain))
    others = _split_by_tokeniser(runs.filter(~is_plain))
    tokens_of_run = interleave(is_plain, plain, others)
    return tokens_of_run.flatten(), tokens_of_run.value_lengths().to_numpy()
