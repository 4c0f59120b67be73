"""How an all-pairs search is cut up: into how many blocks of words, and how long a list each block gives a word."""

import math
from typing import NamedTuple

import numpy as np
import scipy  # It loads `special` on first use, which spares every job that has no need of it.

# What a task holds at its peak, counted from the arrays in finalists.py and tile.py.
BYTES_PER_WEIGHT = 24
BYTES_PER_NEIGHBOUR = 48
BYTES_PER_ATTRIBUTE = 48
# The core-seconds of a search of text, fitted to the runs in docs/sizing.md.
SECONDS_PER_QUERY_AND_WEIGHT = 3e-11
SECONDS_PER_NEIGHBOUR = 1.5e-6
# More blocks mean more lists and more reading, so tasks are not made shorter than this,
SECONDS_PER_TASK = 6
LEAST_SECONDS_TO_SPLIT = 1  # but a search that takes this long is still split once.
# The chance that any list of a whole search is too short, if words fall into blocks at random.
CHANCE_OF_SECOND_SEARCH = 0.01


class Size(NamedTuple):
    """What a search's cost depends on."""

    words: int
    queries: int
    attributes: int
    weights: int
    neighbours: int


def shortened_depth(size: Size, blocks: int) -> int:
    """Return how many of a word's neighbours it is enough to ask each block for.

    The number that one block holds is binomial, with n = neighbours and p = 1 / blocks. This is the least depth that
    it is unlikely to reach for any word and any block.
    """
    depths = np.arange(1, size.neighbours + 1)
    chance_of_reaching = scipy.special.bdtrc(depths - 1, size.neighbours, 1 / blocks)
    is_enough = chance_of_reaching * size.queries * blocks <= CHANCE_OF_SECOND_SEARCH
    return int(depths[is_enough].min(initial=size.neighbours))


def task_bytes(size: Size, blocks: int, shortens_lists: bool) -> float:
    """Estimate the memory of a task, which holds two blocks."""
    fraction = min(1, 2 / blocks)
    depth = shortened_depth(size, blocks) if shortens_lists else size.neighbours
    weights = fraction * size.weights
    neighbours = fraction * size.queries * depth
    attributes = min(size.attributes, weights)  # Those that the blocks lack are dropped if they are many.
    return weights * BYTES_PER_WEIGHT + neighbours * BYTES_PER_NEIGHBOUR + attributes * BYTES_PER_ATTRIBUTE


def count_blocks(size: Size, worker_bytes: int, cores: int, shortens_lists: bool) -> int:
    """Return as many blocks as the work is worth and the cores can use, or more if two must fit a worker."""
    seconds = size.queries * (size.weights * SECONDS_PER_QUERY_AND_WEIGHT + size.neighbours * SECONDS_PER_NEIGHBOUR)
    # B blocks make as much work as B² / 2 tasks of two blocks each.
    worthwhile = 1 if seconds < LEAST_SECONDS_TO_SPLIT else max(2, round(math.sqrt(2 * seconds / SECONDS_PER_TASK)))
    blocks = min(worthwhile, math.ceil(math.sqrt(2 * cores)))
    while blocks < size.words and task_bytes(size, blocks, shortens_lists) > worker_bytes:
        blocks += 1
    # With an even number, the half-sized tasks of one block each pair up, and the cores finish together.
    return blocks if blocks == 1 else blocks + blocks % 2
