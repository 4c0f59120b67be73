import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus import cells
from nearsyn_spark.corpus.blocks import PADDING, Block
from nearsyn_spark.corpus.interner import Interner


def test_the_interner_agrees_with_split_while_it_grows():
    random = np.random.default_rng(0)
    words = [f"{'é' * (number % 11)}{number}" for number in random.integers(0, 60_000, 150_000)]
    lines = [" ".join(words[:100_000]), "", "  ".join(words[100_000:])]
    interner, block = Interner(), Block.of_values(pa.array(lines), np.arange(3))
    tokens, lengths = interner.intern(block.data, block.starts, block.ends)
    dictionary = interner.words().to_pylist()
    assert [dictionary[token] for token in tokens] == words
    assert lengths.tolist() == [100_000, 0, 50_000] and len(dictionary) == len(set(words))


def test_tokens_of_every_length_are_told_apart_wherever_they_stand():
    """Keys hold 12 bytes and masks cover 64, so the words differ in one byte around each of those limits."""
    random = np.random.default_rng(1)
    words = ["a" * before + letter + "a" * after for before in range(70) for letter in "ab" for after in (0, 1, 9)]
    lines = [" ".join(random.choice([*words, ""], random.integers(0, 6))) for _ in range(3000)]
    interner = Interner()
    # Nothing parts the values of an array, and a line feed parts the lines of a file.
    in_array = Block.of_values(pa.array(lines), np.arange(len(lines)))
    in_file = Block.of_lines("\n".join([*lines, ""]).encode() + PADDING, 1)
    for block in (in_array, in_file):
        tokens, lengths = interner.intern(block.data, block.starts, block.ends)
        assert interner.words().take(tokens).to_pylist() == " ".join(lines).split()
        assert lengths.tolist() == [len(line.split()) for line in lines]
    assert interner.size == len(set(" ".join(lines).split()))


def test_a_cell_gives_back_numbers_of_every_width():
    limits = [2**bits + step for bits in (8, 16, 24, 31) for step in (-1, 0)]
    arrays = [np.array([0, greatest // 3, greatest, 7, 1]) for greatest in [*limits, -70_000]]
    unpacked = cells.unpack(pa.py_buffer(cells.pack(arrays)))
    assert [array.tolist() for array in unpacked] == [array.tolist() for array in arrays]
