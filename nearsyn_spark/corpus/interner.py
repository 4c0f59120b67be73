"""Turns tokens into integers, straight from the bytes of a file, eight bytes at a time.

Each token gets a key of 64 bits. A hash table with linear probing, in which 0 marks an empty slot, gives each key's
number. A token of up to seven bytes is its own key; a longer one is hashed, and compared with the stored text.
"""

from typing import Any

import numpy as np
import pyarrow as pa
from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import inline, kernel, prefetch

# The bytes below one of these separate tokens.
WHITE_SPACE = 0x21
CONTROLS = 0x20

ONE_IN_EACH_BYTE = np.uint64(0x0101010101010101)
HIGH_BIT_OF_EACH_BYTE = np.uint64(0x8080808080808080)
HASHED = np.uint64(0xFF << 56)  # The top byte of a long token's key. That of a short one is 0.
GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio, for Fibonacci hashing.
LOOK_AHEAD = 16  # So many tokens are numbered while a slot is fetched from memory.
KEY, NUMBER = range(2)  # The columns of a slot.
FIRST_SLOTS = 1 << 14
FIRST_TEXT_BYTES = 1 << 18


@intrinsic
def _eight_bytes(_context: Any, data: Any, position: Any) -> Any:
    """Read eight bytes from any position as one little-endian number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        base = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        pointer = builder.bitcast(builder.gep(base, [arguments[1]]), ir.IntType(64).as_pointer())
        return builder.load(pointer, align=1)

    return types.uint64(data, types.int64), generate


@inline
def _first_bytes(eight: np.uint64, count: int) -> np.uint64:
    return eight & ((np.uint64(1) << np.uint64(8 * count)) - np.uint64(1))


@inline
def same_bytes(left: Array, left_at: int, right: Array, right_at: int, length: int) -> bool:
    for done in range(0, length, 8):
        difference = _eight_bytes(left, left_at + done) ^ _eight_bytes(right, right_at + done)
        if length - done < 8:
            difference = _first_bytes(difference, length - done)
        if difference:
            return False
    return True


@inline
def _key_and_end(data: Array, start: int, end: int, limits: np.uint64) -> tuple[np.uint64, int]:
    """Return the key of the token at `start`, and where it ends. Each byte of `limits` is the least in a token."""
    state = np.uint64(0)
    at = start
    while True:
        eight = _eight_bytes(data, at)
        # Subtracting turns on the high bit of the first byte that is below the limit, and of none before it.
        separators = (eight - limits) & ~eight & HIGH_BIT_OF_EACH_BYTE
        count = min(int(np.int64(trailing_zeros(separators))) >> 3, end - at)
        if count < 8:
            rest = _first_bytes(eight, count)
            key = rest if at == start else (((state ^ rest) * GOLDEN) >> np.uint64(8)) | HASHED
            return key, at + count
        state = (state ^ eight) * GOLDEN
        state ^= state >> np.uint64(29)
        at += 8


@inline
def _first_slot(key: np.uint64, slots: Array) -> np.uint64:
    mixed = (key ^ (key >> np.uint64(31))) * GOLDEN
    return (mixed >> np.uint64(36)) & np.uint64(len(slots) - 1)


@kernel
def _split(data: Array, starts: Array, ends: Array, below: int) -> tuple[Array, Array, Array]:
    """Return each token's key and place (its start, then 32 bits of length), and how many tokens each span holds."""
    most_tokens = (ends - starts).sum() // 2 + len(starts) + 1
    keys = np.empty(most_tokens, np.uint64)
    places = np.empty(most_tokens, np.int64)
    tokens_a_span = np.empty(len(starts), np.int32)
    limits = ONE_IN_EACH_BYTE * np.uint64(below)
    count = np.uint64(0)
    for span in range(len(starts)):
        at = starts[span]
        end = ends[span]
        count_before = count
        while at < end:
            key, token_end = _key_and_end(data, at, end, limits)
            if token_end > at:
                keys[count] = key
                places[count] = (at << 32) | (token_end - at)
                count += np.uint64(1)
            at = token_end + 1
        tokens_a_span[span] = count - count_before
    return keys[:count], places[:count], tokens_a_span


@kernel
def _number(
    data: Array,
    keys: Array,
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
    last = np.uint64(len(keys) - 1)
    cells = slots.reshape(-1)
    for index in range(np.uint64(done), np.uint64(len(keys))):
        coming_key = keys[min(index + np.uint64(LOOK_AHEAD), last)]
        prefetch(cells, 2 * np.int64(_first_slot(coming_key, slots)))
        key = keys[index]
        start = places[index] >> 32
        length = places[index] & 0xFFFFFFFF
        slot = _first_slot(key, slots)
        while slots[slot, KEY]:
            if slots[slot, KEY] == key:
                if length < 8:
                    break
                word = np.uint32(slots[slot, NUMBER])
                if bounds[word + 1] - bounds[word] == length and same_bytes(data, start, text, bounds[word], length):
                    break
            slot = (slot + np.uint64(1)) & mask
        if not slots[slot, KEY]:
            text_end = bounds[words]
            if 2 * words >= len(slots) or text_end + length + 8 > len(text):
                return int(np.int64(index)), words
            for offset in range(length):
                text[text_end + offset] = data[start + offset]
            slots[slot, KEY] = key
            slots[slot, NUMBER] = words
            words += 1
            bounds[words] = text_end + length
        tokens[index] = slots[slot, NUMBER]
    return len(keys), words


@kernel
def _rehash(old: Array, size: int) -> Array:
    slots = np.zeros((size, 2), np.uint64)
    for entry in range(len(old)):
        if old[entry, KEY]:
            slot = _first_slot(old[entry, KEY], slots)
            while slots[slot, KEY]:
                slot = (slot + np.uint64(1)) & np.uint64(size - 1)
            slots[slot, KEY] = old[entry, KEY]
            slots[slot, NUMBER] = old[entry, NUMBER]
    return slots


class Interner:
    """Numbers tokens in order of first sight. Its input needs eight readable bytes after the last token."""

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
        keys, places, tokens_a_span = _split(data, starts, ends, below)
        tokens = np.empty(len(keys), np.int32)
        done = 0
        while True:
            dictionary = self._slots, self._text, self._bounds
            done, self.size = _number(data, keys, places, *dictionary, tokens, done, self.size)
            if done == len(keys):
                return tokens, tokens_a_span
            self._grow()

    def _grow(self) -> None:
        """Double the table if it is half full, or else the room for text."""
        if 2 * self.size >= len(self._slots):
            self._slots = _rehash(self._slots, 2 * len(self._slots))
            self._bounds = np.pad(self._bounds, (0, len(self._bounds)))
        else:
            self._text = np.pad(self._text, (0, len(self._text)))

    def words(self) -> pa.Array:
        """Return every token seen, in the order of their numbers."""
        bounds = pa.py_buffer(self._bounds[: self.size + 1].astype(np.int32))
        return pa.StringArray.from_buffers(self.size, bounds, pa.py_buffer(self._text))
