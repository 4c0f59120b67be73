"""Brown clusters (Brown, Della Pietra, deSouza, Lai and Mercer 1992).

Words enter one by one, the most frequent first, and each time the two classes whose merging loses least average
mutual information are merged. The words yet to enter make one more class, REST, so every loss is exact.

With f(x) = x·ln x, n the counts of class bigrams and l, r their row and column totals,

    N·AMI = Σ f(n_ij) − Σ f(l_i) − Σ f(r_j) + f(N).

With g(x, y) = f(x + y) − f(x) − f(y), merging i and j therefore loses

    −Σ_k g(n_ik, n_jk) − Σ_k g(n_ki, n_kj) + own(i, j),

where `own` covers their totals and the four cells between them. Changing a cell changes two rows of these sums.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import inline, kernel

TABULATED = 1 << 18
REST = 0


class Window(NamedTuple):
    counts: Array  # [0] is n, and [1] its transpose
    totals: Array  # l and r
    losses: Array  # losses[i, j] + losses[j, i] is the loss; unused slots hold anything
    own: Array  # own(i, j), as it now stands in `losses`
    in_use: Array
    table: Array  # f


@inline
def _f(table: Array, x: int) -> float:
    return table[np.uint64(x)] if x < TABULATED else x * np.log(x)


@inline
def _g(table: Array, x: int, y: int) -> float:
    return _f(table, x + y) - _f(table, x) - _f(table, y)


@inline
def _shift(losses: Array, others: Array, table: Array, old: int, new: int) -> None:
    alone = _f(table, new) - _f(table, old)
    for at in range(len(others)):
        losses[at] += alone - _f(table, new + others[at]) + _f(table, old + others[at])


@inline
def _add(window: Window, first: int, second: int, amount: int, leaving: int) -> None:
    """Add to one cell. REST and the class that is `leaving` will never merge, so their losses are not kept up."""
    counts, old = window.counts, window.counts[0, first, second]
    if first != REST and first != leaving:
        _shift(window.losses[first], counts[1, second], window.table, old, old + amount)
    if second != REST and second != leaving:
        _shift(window.losses[second], counts[0, first], window.table, old, old + amount)
    counts[0, first, second] = counts[1, second, first] = old + amount


@inline
def _renew_own(window: Window, slot: int) -> None:
    n, totals, table = window.counts[0], window.totals, window.table
    for other in range(len(n)):
        a, b, c, d = n[slot, slot], n[slot, other], window.counts[1, slot, other], n[other, other]
        own = _g(table, totals[0, slot], totals[0, other]) + _g(table, totals[1, slot], totals[1, other])
        own += _g(table, a, c) + _g(table, b, d) - _g(table, a + b, c + d)
        window.losses[slot, other] += own - window.own[slot, other]
        window.own[slot, other] = window.own[other, slot] = own


@kernel
def _enter(window: Window, slot: int, gathered: Array, repeats: int) -> None:
    """Move a word from REST to a free slot. `gathered` has its bigrams with each class, before and after it."""
    for matrix in (window.losses, window.own):
        matrix[slot] = 0
        matrix[:, slot] = 0
    from_rest = repeats + gathered[0, REST] + gathered[1, REST]
    for other in range(len(window.in_use)):
        if gathered[0, other]:
            _add(window, slot, other, gathered[0, other], REST)
            _add(window, REST, other, -(gathered[0, other] if other != REST else 0), REST)
        if gathered[1, other]:
            _add(window, other, slot, gathered[1, other], REST)
            _add(window, other, REST, -(gathered[1, other] if other != REST else 0), REST)
    _add(window, slot, slot, repeats, REST)
    _add(window, REST, REST, -from_rest, REST)
    window.totals[0, slot], window.totals[1, slot] = gathered[0].sum() + repeats, gathered[1].sum() + repeats
    window.in_use[slot] = True
    _renew_own(window, slot)


@kernel
def _merge(window: Window, kept: int, leaving: int) -> None:
    for other in range(len(window.in_use)):
        joined = kept if other == leaving else other
        amount = window.counts[0, leaving, other]
        if amount > 0:
            _add(window, leaving, other, -amount, leaving)
            _add(window, kept, joined, amount, leaving)
        amount = window.counts[1, leaving, other]
        if amount > 0:
            _add(window, other, leaving, -amount, leaving)
            _add(window, joined, kept, amount, leaving)
    for totals in window.totals:
        totals[kept], totals[leaving] = totals[kept] + totals[leaving], 0
    window.in_use[leaving] = False
    _renew_own(window, kept)


@kernel
def _cheapest(window: Window) -> tuple[int, int, float]:
    """The heavier class of the pair comes first, since the other's cells must move."""
    least, first, second, losses = np.inf, 0, 0, window.losses
    for row in range(len(losses)):
        if window.in_use[row]:
            for other in range(row):
                loss = losses[row, other] + losses[other, row]
                if loss < least and window.in_use[other]:
                    least, first, second = loss, row, other
    if window.totals[:, first].sum() > window.totals[:, second].sum():
        return first, second, least
    return second, first, least


def brown(bigrams: sparse.csr_array, classes: int) -> tuple[Array, Array]:
    """Each word's class, and the linkage matrix of the classes. A height is the information lost so far, in bits."""
    words, classes = bigrams.shape[0], min(classes, bigrams.shape[0])
    slots, sides, total = classes + 2, (bigrams, bigrams.T.tocsr()), int(bigrams.sum())
    values = np.arange(TABULATED)
    window = Window(
        np.zeros((2, slots, slots), np.int64),
        np.zeros((2, slots), np.int64),
        np.zeros((slots, slots)),
        np.zeros((slots, slots)),
        np.zeros(slots, bool),
        values * np.log(values.clip(1)),
    )
    window.counts[:, REST, REST] = total
    slot_of, members, repeats, free = np.full(words, REST), {}, bigrams.diagonal(), 0
    for word in range(words):
        slot = word + 1 if word <= classes else free
        slot_of[word], members[slot], gathered = slot, [word], np.zeros((2, slots), np.int64)
        for sums, side in zip(gathered, sides, strict=True):
            own = slice(side.indptr[word], side.indptr[word + 1])
            np.add.at(sums, slot_of[side.indices[own]], side.data[own])
        gathered[:, slot] = 0
        _enter(window, slot, gathered, int(repeats[word]))
        if word >= classes:
            kept, free, _ = _cheapest(window)
            _merge(window, kept, free)
            slot_of[members[free]] = kept
            members[kept] += members.pop(free)

    node_of = {slot: node for node, slot in enumerate(sorted(members, key=lambda slot: min(members[slot])))}
    labels, sizes, tree, lost = np.array([node_of[slot] for slot in slot_of.tolist()], np.int32), [1] * classes, [], 0.0
    for node in range(classes, 2 * classes - 1):
        kept, free, loss = _cheapest(window)
        _merge(window, kept, free)
        lost += max(loss, 0) / max(total, 1) / np.log(2)
        sizes.append(sizes[node_of[kept]] + sizes[node_of[free]])
        tree.append([*sorted([node_of[kept], node_of[free]]), round(lost, 10), sizes[-1]])
        node_of[kept] = node
    return labels, np.array(tree, float).reshape(-1, 4)
