"""How poor an example a sentence is. A good one is whole and short, and has common words and few names or marks.

Nothing here is peculiar to one language. The weights were set by reading the examples that they choose.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.numeric.arrays import Array, columns, offsets_of, positions_in

FEWEST_TOKENS = 9
MOST_TOKENS = 18
TOKEN_TOO_FEW = 1.0
TOKEN_TOO_MANY = 0.25
NOT_A_SENTENCE = 5.0  # For each of a beginning in lower case and an end without a full stop.
QUESTION = 1.0
TERM_IN_A_NAME = 3.0
# Each kind of token outside the match, with what it adds.
TOKEN_FAULTS = {
    r"\pN": 1.0,
    r"^[,;:]$": 0.4,
    r"^[^\pL\pN,.?!。]+$": 1.2,  # brackets, quotation marks and symbols
    r"\pL[._/\\@=]\pL|\p{Ll}\p{Lu}": 1.5,  # code and addresses
}
NAME = 0.6
RARE_WORD = 0.5
COMMON_WORDS = 10_000
CAPITAL = r"^\p{Lu}"
OPENS_SENTENCE = r"^[\p{Lu}\p{Lt}\p{Lo}]"
ENDS_SENTENCE = r"^[.?!。？！।۔։።]$"


def rate_faults(excerpts: pa.Table, common_words: pa.Array) -> Array:
    """Return a number for each excerpt, which is 0 for a flawless example."""
    sentences = excerpts["tokens"].combine_chunks()
    lengths = sentences.value_lengths().to_numpy()
    offsets = offsets_of(lengths)
    sentence_starts: Array = offsets[:-1]
    encoded = sentences.flatten().dictionary_encode()
    distinct = pc.utf8_ltrim(encoded.dictionary, " ")
    tokens = encoded.indices.to_numpy()

    def match(pattern: str) -> Array:
        return pc.match_substring_regex(distinct, pattern).to_numpy(zero_copy_only=False)

    is_rare = match(r"\pL") & (positions_in(pc.utf8_lower(distinct), pc.utf8_lower(common_words)) < 0)
    word_faults = RARE_WORD * is_rare + sum(fault * match(pattern) for pattern, fault in TOKEN_FAULTS.items())
    is_name = match(CAPITAL)[tokens]
    is_name[sentence_starts] = False
    starts, ends = columns(excerpts, "start", "end")

    def sum_up(values: Array, firsts: Array, lasts: Array) -> Array:
        sums = np.concatenate([[0], np.cumsum(values)])
        return sums[np.add(sentence_starts, lasts)] - sums[np.add(sentence_starts, firsts)]

    token_faults = word_faults[tokens] + NAME * is_name
    faults = sum_up(token_faults, np.zeros_like(starts), starts) + sum_up(token_faults, ends, lengths)
    faults += TERM_IN_A_NAME * (sum_up(is_name, starts, ends) > 0)
    faults += TOKEN_TOO_FEW * np.maximum(FEWEST_TOKENS - lengths, 0)
    faults += TOKEN_TOO_MANY * np.maximum(lengths - MOST_TOKENS, 0)
    last_tokens = tokens[offsets[1:] - 1]
    faults += NOT_A_SENTENCE * ~match(OPENS_SENTENCE)[tokens[sentence_starts]]
    faults += NOT_A_SENTENCE * ~match(ENDS_SENTENCE)[last_tokens]
    faults += QUESTION * match("^[?!？！]$")[last_tokens]
    return faults.round(3)  # Running sums leave noise, which must not break ties.
