"""Turns tokens into integers, straight from the bytes of a file, eight bytes at a time."""

from typing import Any

import numpy as np
import pyarrow as pa
from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import inline, kernel, prefetch

# The bytes below these separate tokens.
WHITE_SPACE, CONTROLS = 0x21, 0x20

ONES = np.uint64(0x0101010101010101)
HIGH_BITS = np.uint64(0x8080808080808080)
HASHED = np.uint64(0xFF << 56)
GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@intrinsic
def _eight_bytes(_context: Any, data: Any, position: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        base = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        pointer = builder.bitcast(builder.gep(base, [arguments[1]]), ir.IntType(64).as_pointer())
        return builder.load(pointer, align=1)

    return types.uint64(data, types.int64), generate


@inline
def _first_bytes(word: np.uint64, count: int) -> np.uint64:
    return word & ((np.uint64(1) << np.uint64(8 * count)) - np.uint64(1))


@inline
def same_bytes(left: Array, left_at: int, right: Array, right_at: int, length: int) -> bool:
    for done in range(0, length, 8):
        difference = _eight_bytes(left, left_at + done) ^ _eight_bytes(right, right_at + done)
        if difference if length - done >= 8 else _first_bytes(difference, length - done):
            return False
    return True


@inline
def _key_and_end(data: Array, start: int, end: int, separators: np.uint64) -> tuple[np.uint64, int]:
    """A token of up to seven bytes is its own key; a longer one is hashed."""
    state, at = np.uint64(0), start
    while True:
        word = _eight_bytes(data, at)
        found = (word - separators) & ~word & HIGH_BITS
        count = min(int(np.int64(trailing_zeros(found))) >> 3, end - at)
        if count < 8:
            rest = _first_bytes(word, count)
            return (rest if at == start else (state ^ rest) * GOLDEN >> np.uint64(8) | HASHED), at + count
        state = (state ^ word) * GOLDEN
        state ^= state >> np.uint64(29)
        at += 8


@inline
def _home(key: np.uint64, slots: Array) -> np.uint64:
    return (key ^ key >> np.uint64(31)) * GOLDEN >> np.uint64(36) & np.uint64(len(slots) - 1)


@kernel
def _split(data: Array, starts: Array, ends: Array, below: int) -> tuple[Array, Array, Array]:
    """Each token's key and place (its start, then 32 bits of length), and how many tokens each span holds."""
    most = (ends - starts).sum() // 2 + len(starts) + 1
    keys, places, lengths = np.empty(most, np.uint64), np.empty(most, np.int64), np.empty(len(starts), np.int32)
    separators, count = ONES * np.uint64(below), np.uint64(0)
    for row in range(len(starts)):
        at, end, before = starts[row], ends[row], count
        while at < end:
            key, after = _key_and_end(data, at, end, separators)
            if after > at:
                keys[count], places[count] = key, at << 32 | after - at
                count += np.uint64(1)
            at = after + 1
        lengths[row] = count - before
    return keys[:count], places[:count], lengths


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
    """Go on from token `done` until all are numbered or the dictionary must grow. Gives both counts anew."""
    mask, last, cells = np.uint64(len(slots) - 1), np.uint64(len(keys) - 1), slots.reshape(-1)
    for index in range(np.uint64(done), np.uint64(len(keys))):
        prefetch(cells, 2 * np.int64(_home(keys[min(index + np.uint64(16), last)], slots)))
        key, at, length = keys[index], places[index] >> 32, places[index] & 0xFFFFFFFF
        slot = _home(key, slots)
        while slots[slot, 0]:
            if slots[slot, 0] == key:
                if length < 8:
                    break
                word = np.uint32(slots[slot, 1])
                if bounds[word + 1] - bounds[word] == length and same_bytes(data, at, text, bounds[word], length):
                    break
            slot = slot + np.uint64(1) & mask
        if not slots[slot, 0]:
            free = bounds[words]
            if 2 * words >= len(slots) or free + length + 8 > len(text):
                return int(np.int64(index)), words
            for offset in range(length):
                text[free + offset] = data[at + offset]
            slots[slot, 0], slots[slot, 1] = key, words
            words += 1
            bounds[words] = free + length
        tokens[index] = slots[slot, 1]
    return len(keys), words


@kernel
def _rehashed(old: Array, size: int) -> Array:
    slots = np.zeros((size, 2), np.uint64)
    for entry in range(len(old)):
        if old[entry, 0]:
            slot = _home(old[entry, 0], slots)
            while slots[slot, 0]:
                slot = slot + np.uint64(1) & np.uint64(size - 1)
            slots[slot, 0], slots[slot, 1] = old[entry, 0], old[entry, 1]
    return slots


class Interner:
    """Numbers tokens in order of first sight. Its input needs eight readable bytes after the last token."""

    def __init__(self) -> None:
        self.size = 0
        self._slots = np.zeros((1 << 14, 2), np.uint64)
        self._text = np.zeros(1 << 18, np.uint8)
        self._bounds = np.zeros(len(self._slots), np.int64)

    @property
    def text_bytes(self) -> int:
        """The summed length of the distinct tokens."""
        return int(self._bounds[self.size])

    def intern(self, data: Array, starts: Array, ends: Array, below: int = WHITE_SPACE) -> tuple[Array, Array]:
        """The tokens in each span of `data`, and how many each span holds."""
        keys, places, lengths = _split(data, starts, ends, below)
        tokens, done = np.empty(len(keys), np.int32), 0
        while True:
            done, self.size = _number(
                data, keys, places, self._slots, self._text, self._bounds, tokens, done, self.size
            )
            if done == len(keys):
                return tokens, lengths
            if 2 * self.size >= len(self._slots):
                self._slots = _rehashed(self._slots, 2 * len(self._slots))
                self._bounds = np.pad(self._bounds, (0, len(self._bounds)))
            else:
                self._text = np.pad(self._text, (0, len(self._text)))

    def words(self) -> pa.Array:
        """Every token seen."""
        bounds = pa.py_buffer(self._bounds[: self.size + 1].astype(np.int32))
        return pa.StringArray.from_buffers(self.size, bounds, pa.py_buffer(self._text))
