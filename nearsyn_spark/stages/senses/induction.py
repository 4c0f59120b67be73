"""Clustering one word's neighbours by the links among them (Widdows and Dorow 2002; Biemann 2006).

Two neighbours are linked where one lists the other. The neighbours of one sense list each other, while those of
different senses have only the word itself in common, and that is left out. There are three steps:

1. Chinese Whispers: each neighbour in turn joins the cluster to which its links weigh most.
2. Two clusters are merged while the links between them are over MERGING_SHARE of all the links of one of them.
3. A cluster is a sense if it is large enough, and its members are tied closely enough.

Weights are integers and neighbours are visited nearest first, so the result is the same everywhere.
"""

from typing import NamedTuple

import numpy as np

from nearsyn_spark.numeric.arrays import Array, check_indexes, place_in_run, run_starts
from nearsyn_spark.numeric.jit import in_place, inline

NO_WORD = -1
# These were tuned on pseudo-words of another seed than the one that benchmarks/senses.py reports.
LINKS_A_WORD = 50
RANK_OFFSET = 10  # The neighbour at place p, from 0, weighs in proportion to 1 / (RANK_OFFSET + p).
MERGING_SHARE = 0.12
LEAST_WORDS = 3
# A link to a word's nearest neighbour weighs this, and so must the links within a sense, for each of its members.
NEAREST_WEIGHT = 100
LINK_WEIGHTS = NEAREST_WEIGHT * RANK_OFFSET // (RANK_OFFSET + np.arange(LINKS_A_WORD))
MOST_ROUNDS = 10  # Chinese Whispers nearly always settles in a few.
TYPICALITY_STEPS = 1 << 20
TYPICALITY_BITS = 32  # A typicality is far below 2¹², so its steps fit in these.


class Graph(NamedTuple):
    """The links of node i are from `offsets[i]` to `offsets[i + 1]`. Each is listed at both of its ends."""

    offsets: Array
    targets: Array
    weights: Array


class Senses(NamedTuple):
    """A row for each sense. A word's greatest sense comes first, and so does a sense's most typical member."""

    words: Array
    shares: Array  # of the weight of all the word's neighbours
    sizes: Array
    members: Array  # those of all the senses, end to end


class Room(NamedTuple):
    """The arrays in which one list after another is clustered. Kernels that allocate take twice as long to compile."""

    node_of_word: Array  # NO_WORD for every word, but while a graph is being made
    listed: Array  # the nodes that each node lists, end to end
    places: Array  # their places in its list
    ends: Array  # where each node's listed nodes end
    square: Array  # a cell for each two nodes or clusters
    totals: Array  # a cell for each cluster


def _make_room(most_nodes: int, words: int) -> tuple[Room, Graph]:
    most_links = most_nodes * LINKS_A_WORD
    room = Room(
        node_of_word=np.full(words + 1, NO_WORD, np.int32),  # A list's padding indexes the last cell.
        listed=np.zeros(most_links + 1, np.int32),
        places=np.zeros(most_links + 1, np.uint8),
        ends=np.zeros(most_nodes + 1, np.int64),
        square=np.zeros((most_nodes, most_nodes), np.int32),
        totals=np.zeros(most_nodes, np.int32),
    )
    targets = np.zeros(2 * most_links, np.uint32)  # An index without a sign needs no test for wrapping around.
    return room, Graph(np.zeros(most_nodes + 1, np.int64), targets, np.zeros(2 * most_links, np.int32))


@inline
def _clear(cells: Array, size: int) -> None:
    for cell in range(size):
        cells[cell] = 0


@inline
def _link(nodes: Array, lists: Array, room: Room, graph: Graph) -> None:
    """Fill in the graph among some words."""
    node_of_word, listed, places, ends, _, _ = room
    offsets, targets, weights = graph
    for node in range(len(nodes)):
        node_of_word[nodes[node]] = node
    size = 0
    for node in range(len(nodes)):
        for place in range(LINKS_A_WORD):
            other = node_of_word[lists[nodes[node], place]]
            listed[size] = other
            places[size] = place
            size += other != NO_WORD  # A branch here would often be mispredicted.
        ends[node + 1] = size
    for node in range(len(nodes)):
        node_of_word[nodes[node]] = NO_WORD

    # Each node's offset starts at the end of its links, and moves back as they are filled in.
    _clear(offsets, len(nodes))
    for link in range(size):
        offsets[listed[link]] += 1
    total = 0
    for node in range(len(nodes)):
        total += offsets[node] + ends[node + 1] - ends[node]
        offsets[node] = total
    offsets[len(nodes)] = total
    for node in range(len(nodes)):
        for link in range(ends[node], ends[node + 1]):
            other = listed[link]
            offsets[node] -= 1
            targets[offsets[node]] = other
            weights[offsets[node]] = LINK_WEIGHTS[places[link]]
            offsets[other] -= 1
            targets[offsets[other]] = node
            weights[offsets[other]] = LINK_WEIGHTS[places[link]]


@inline
def _whisper(graph: Graph, labels: Array, votes: Array) -> None:
    """Fill in each node's cluster. votes[node, cluster] is the weight of the node's links into that cluster."""
    nodes = len(labels)
    for node in range(nodes):
        _clear(votes[node], nodes)
        labels[node] = node
        for link in range(graph.offsets[node], graph.offsets[node + 1]):
            votes[node, graph.targets[link]] += graph.weights[link]
    for _ in range(MOST_ROUNDS):
        has_changed = False
        for node in range(nodes):
            most = np.int32(0)
            for cluster in range(nodes):
                most = max(most, votes[node, cluster])
            old = labels[node]
            if votes[node, old] == most:
                continue
            new = 0
            while votes[node, new] != most:
                new += 1
            for link in range(graph.offsets[node], graph.offsets[node + 1]):
                votes[graph.targets[link], old] -= graph.weights[link]
                votes[graph.targets[link], new] += graph.weights[link]
            labels[node] = new
            has_changed = True
        if not has_changed:
            return


@inline
def _renumber(labels: Array, numbers: Array) -> int:
    """Number the clusters from 0, in the order of their first nodes, and return how many there are."""
    _clear(numbers, len(labels))  # They count from 1, and are 0 until the cluster is met.
    clusters = 0
    for node in range(len(labels)):
        if not numbers[labels[node]]:
            clusters += 1
            numbers[labels[node]] = clusters
        labels[node] = numbers[labels[node]] - 1
    return clusters


@inline
def _merge(graph: Graph, labels: Array, between: Array, totals: Array) -> None:
    """Merge the two clusters with the greatest between[a, b] / min(totals[a], totals[b]), while that is enough."""
    clusters = _renumber(labels, totals)
    _clear(totals, clusters)
    for cluster in range(clusters):
        _clear(between[cluster], clusters)
    for node in range(len(labels)):
        for link in range(graph.offsets[node], graph.offsets[node + 1]):
            between[labels[node], labels[graph.targets[link]]] += graph.weights[link]
            totals[labels[node]] += graph.weights[link]
    while True:
        greatest = MERGING_SHARE
        kept = 0
        merged = 0
        for later in range(clusters):
            for earlier in range(later):
                if between[later, earlier] and totals[later] and totals[earlier]:
                    share = between[later, earlier] / min(totals[later], totals[earlier])
                    if share > greatest:
                        greatest = share
                        kept = earlier
                        merged = later
        if kept == merged:
            return
        for cluster in range(clusters):
            between[kept, cluster] += between[merged, cluster]
            between[cluster, kept] += between[cluster, merged]
        totals[kept] += totals[merged]
        totals[merged] = 0
        for node in range(len(labels)):
            if labels[node] == merged:
                labels[node] = kept


@in_place
def _cluster_lists(
    bounds: Array, neighbours: Array, lists: Array, room: Room, graph: Graph, all_labels: Array, ties: Array
) -> None:
    """Fill in each neighbour's cluster in its list, and its ties: the weight of its links within that cluster."""
    for number in range(len(bounds) - 1):
        start = bounds[number]
        labels = all_labels[start : bounds[number + 1]]
        _link(neighbours[start : bounds[number + 1]], lists, room, graph)
        _whisper(graph, labels, room.square)
        _merge(graph, labels, room.square, room.totals)
        for node in range(len(labels)):
            weight = 0
            for link in range(graph.offsets[node], graph.offsets[node + 1]):
                weight += graph.weights[link] * (labels[graph.targets[link]] == labels[node])
            ties[start + node] = weight


def induce_senses(words: Array, neighbours: Array, lists: Array) -> Senses:
    """Find the senses of some words, from a row for each of their neighbours, in runs by word and nearest first.

    `lists` has every word's LINKS_A_WORD nearest, padded with NO_WORD. A word none of whose clusters makes a sense
    gets one sense, of all its neighbours.
    """
    check_indexes(neighbours, len(lists))
    starts = run_starts(words)
    bounds = np.append(starts, len(words))
    room, graph = _make_room(np.diff(bounds).max(initial=0), len(lists))
    labels = np.zeros(len(words), np.int32)
    ties = np.zeros(len(words), np.int32)
    _cluster_lists(bounds, neighbours.astype(np.int32), lists, room, graph, labels, ties)

    # A cluster is named by its list's first row plus its label, which no cluster of another list can be.
    list_of_row = np.repeat(np.arange(len(starts)), np.diff(bounds))
    clusters = starts[list_of_row] + labels
    sizes = np.bincount(clusters, minlength=len(words))
    is_sense = (sizes >= LEAST_WORDS) & (np.bincount(clusters, ties, len(words)) >= NEAREST_WEIGHT * sizes)
    has_no_sense = np.bincount(list_of_row, is_sense) == 0
    clusters = np.where(has_no_sense[list_of_row], starts[list_of_row], clusters)
    is_sense[starts[has_no_sense]] = True

    nearness = 1 / (RANK_OFFSET + place_in_run(words))
    shares = np.bincount(clusters, nearness, len(words)) / np.bincount(list_of_row, nearness)[list_of_row]
    senses = np.flatnonzero(is_sense)
    senses = senses[np.lexsort((-shares[senses], list_of_row[senses]))]
    rows = _order_members(senses, clusters, typicality=nearness * np.sqrt(1 + ties))
    return Senses(words[senses], shares[senses], np.bincount(clusters)[senses], neighbours[rows])


def rehearse_senses() -> None:
    """Cluster one made-up list, which compiles the kernel before the workers need it."""
    word = np.zeros(1, np.int32)
    induce_senses(word, word, np.full((1, LINKS_A_WORD), NO_WORD, np.int32))


def _order_members(senses: Array, clusters: Array, typicality: Array) -> Array:
    """Return the rows of these clusters, one cluster after another, with each one's most typical row first."""
    place_of_cluster = np.full(len(clusters), -1)
    place_of_cluster[senses] = np.arange(len(senses))
    places = place_of_cluster[clusters]
    rows = np.flatnonzero(places >= 0)
    # One key sorts several times faster than two, and this one is nearly in order already.
    keys = (places[rows] << TYPICALITY_BITS) - (typicality[rows] * TYPICALITY_STEPS).astype(np.int64)
    return rows[np.argsort(keys, kind="stable")]
