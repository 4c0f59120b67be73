"""Turns tokens into integers, straight from the bytes of a file.

A token's key is its head and its tail: its first eight bytes and its next four. No token holds a zero byte, so a key
tells its length too. A longer token has a hash for its head and HASHED for its tail, and is compared with the stored
text. A hash table with linear probing, in which a head of 0 marks an empty slot, gives each key's number.
"""

import numpy as np
import pyarrow as pa
from numba.cpython.unsafe.numbers import trailing_zeros

from nearsyn_spark.corpus.byte_scans import WINDOW, bytes_below, first_bytes, same_bytes
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import inline, kernel, prefetch

# The bytes below one of these separate tokens.
WHITE_SPACE = 0x21
CONTROLS = 0x20

HEAD_BYTES = 8
KEY_BYTES = 12
HASHED = 1  # No short token has this tail, since the byte 1 separates tokens.
GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio, for Fibonacci hashing.
LOOK_AHEAD = 16  # So many tokens are numbered while a slot is fetched from memory.
HEAD, TAIL_AND_NUMBER = range(2)  # The columns of a slot. The tail is in the high half of the second.
HALF = np.uint64(32)  # bits
SLOTS_A_WORD = 2  # at least
FIRST_SLOTS = 1 << 14
FIRST_TEXT_BYTES = 1 << 18


@inline
def _key(data: Array, start: int, length: int) -> tuple[np.uint64, np.uint32]:
    if length <= KEY_BYTES:
        tail = first_bytes(data, start + HEAD_BYTES, max(length - HEAD_BYTES, 0))
        return first_bytes(data, start, length), np.uint32(tail)
    state = np.uint64(0)
    for done in range(0, length, 8):
        state = (state ^ first_bytes(data, start + done, length - done)) * GOLDEN
        state ^= state >> np.uint64(29)
    return state | np.uint64(1), np.uint32(HASHED)


@inline
def _first_slot(head: np.uint64, tail: np.uint32, slots: Array) -> np.uint64:
    mixed = (head ^ (head >> np.uint64(31)) ^ (np.uint64(tail) * GOLDEN)) * GOLDEN
    return (mixed >> np.uint64(36)) & np.uint64(len(slots) - 1)


@kernel
def _split(
    data: Array, starts: Array, ends: Array, below: int, heads: Array, tails: Array, places: Array, tokens_a_span: Array
) -> None:
    """Fill in each token's head, tail and place (its start, then 32 bits of length), and how many each span holds."""
    count = np.uint64(0)
    for span in range(len(starts)):
        start = starts[span]
        end = ends[span]
        count_before = count
        for window in range(start, end + 1, WINDOW):
            separators = bytes_below(data, window, below)
            if end - window < WINDOW:  # The span's end is its last separator.
                end_bit = np.uint64(1) << np.uint64(end - window)
                separators = (separators & (end_bit - np.uint64(1))) | end_bit
            while separators:
                length = window + np.int64(trailing_zeros(separators)) - start
                if length:
                    heads[count], tails[count] = _key(data, start, length)
                    places[count] = (start << 32) | length
                    count += np.uint64(1)
                start += length + 1
                separators &= separators - np.uint64(1)  # Clears the lowest bit.
        tokens_a_span[span] = count - count_before


@kernel
def _number(
    data: Array,
    heads: Array,
    tails: Array,
    places: Array,
    slots: Array,
    text: Array,
    bounds: Array,
    tokens: Array,
    done: int,
    words: int,
) -> tuple[int, int]:
    """Fill `tokens` from `done` on, until all are numbered or the dictionary must grow. Return both counts anew."""
    mask = np.uint64(len(slots) - 1)
    last = np.uint64(len(tokens) - 1)
    for index in range(np.uint64(done), np.uint64(len(tokens))):
        coming = min(index + np.uint64(LOOK_AHEAD), last)
        prefetch(slots, 2 * np.int64(_first_slot(heads[coming], tails[coming], slots)))  # It takes a flat index.
        head = heads[index]
        tail = tails[index]
        start = places[index] >> 32
        length = places[index] & 0xFFFFFFFF
        slot = _first_slot(head, tail, slots)
        while slots[slot, HEAD]:
            if slots[slot, HEAD] == head and slots[slot, TAIL_AND_NUMBER] >> HALF == tail:
                if tail != HASHED:
                    break
                word = np.uint32(slots[slot, TAIL_AND_NUMBER])
                if bounds[word + 1] - bounds[word] == length and same_bytes(data, start, text, bounds[word], length):
                    break
            slot = (slot + np.uint64(1)) & mask
        if not slots[slot, HEAD]:
            text_end = bounds[words]
            if SLOTS_A_WORD * words >= len(slots) or text_end + length + 8 > len(text):
                return int(np.int64(index)), words
            for offset in range(length):
                text[text_end + offset] = data[start + offset]
            slots[slot, HEAD] = head
            slots[slot, TAIL_AND_NUMBER] = (np.uint64(tail) << HALF) | np.uint64(words)
            words += 1
            bounds[words] = text_end + length
        tokens[index] = np.uint32(slots[slot, TAIL_AND_NUMBER])
    return len(tokens), words


@kernel
def _rehash(old: Array, slots: Array) -> None:
    """Put the entries of one table into another, which is empty."""
    for entry in range(len(old)):
        if old[entry, HEAD]:
            slot = _first_slot(old[entry, HEAD], np.uint32(old[entry, TAIL_AND_NUMBER] >> HALF), slots)
            while slots[slot, HEAD]:
                slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
            slots[slot, HEAD] = old[entry, HEAD]
            slots[slot, TAIL_AND_NUMBER] = old[entry, TAIL_AND_NUMBER]


class Interner:
    """Numbers tokens in order of first sight. Its input needs WINDOW readable bytes after the last span."""

    def __init__(self) -> None:
        self.size = 0
        self._slots = np.zeros((FIRST_SLOTS, 2), np.uint64)
        self._text = np.zeros(FIRST_TEXT_BYTES, np.uint8)
        self._bounds = np.zeros(FIRST_SLOTS, np.int64)  # Of each token in `_text`.

    @property
    def text_bytes(self) -> int:
        """The summed length of the distinct tokens."""
        return int(self._bounds[self.size])

    def intern(self, data: Array, starts: Array, ends: Array, below: int = WHITE_SPACE) -> tuple[Array, Array]:
        """Return the numbers of the tokens in the spans of `data`, and how many each span holds."""
        most_tokens = int((ends - starts).sum()) // 2 + len(starts) + 1
        heads = np.empty(most_tokens, np.uint64)
        tails = np.empty(most_tokens, np.uint32)
        places = np.empty(most_tokens, np.int64)
        tokens_a_span = np.empty(len(starts), np.int32)
        _split(data, starts, ends, below, heads, tails, places, tokens_a_span)
        tokens = np.empty(tokens_a_span.sum(), np.int32)
        done = 0
        while True:
            dictionary = self._slots, self._text, self._bounds
            done, self.size = _number(data, heads, tails, places, *dictionary, tokens, done, self.size)
            if done == len(tokens):
                return tokens, tokens_a_span
            self._grow()

    def _grow(self) -> None:
        """Double the table if it is half full, or else the room for text."""
        if SLOTS_A_WORD * self.size >= len(self._slots):
            old_slots = self._slots
            self._slots = np.zeros((2 * len(old_slots), 2), np.uint64)
            _rehash(old_slots, self._slots)
            self._bounds = np.pad(self._bounds, (0, len(self._bounds)))
        else:
            self._text = np.pad(self._text, (0, len(self._text)))

    def words(self) -> pa.Array:
        """Return every token seen, in the order of their numbers."""
        bounds = pa.py_buffer(self._bounds[: self.size + 1].astype(np.int32))
        return pa.StringArray.from_buffers(self.size, bounds, pa.py_buffer(self._text))
