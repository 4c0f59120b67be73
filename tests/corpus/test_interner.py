import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.blocks import Block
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
