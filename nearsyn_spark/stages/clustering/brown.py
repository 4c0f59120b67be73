"""Brown clusters (Brown, Della Pietra, deSouza, Lai and Mercer 1992).

Words enter one by one, the most frequent first, and each time the two classes whose merging loses least average
mutual information are merged. The words yet to enter make one more class, REST, so every loss is exact.

With f(x) = x·ln x, n the counts of class bigrams and l, r their row and column totals,

    N·AMI = Σ f(n_ij) − Σ f(l_i) − Σ f(r_j) + f(N).

With g(x, y) = f(x + y) − f(x) − f(y), merging i and j therefore loses

    −Σ_k g(n_ik, n_jk) − Σ_k g(n_ki, n_kj) + h(i, j),

where h covers their totals and the four cells between them. Changing a cell changes two rows of these sums.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import inline, kernel

TABULATED = 1 << 18  # f is looked up below this, in a table of 2 MB.
REST = 0
AS_FIRST, AS_SECOND = range(2)  # A class's side in a bigram.
HEIGHT_DECIMALS = 10


class Window(NamedTuple):
    """The present classes, each in a slot. What the arrays hold for a free slot means nothing."""

    counts: Array  # counts[AS_FIRST] is n, and counts[AS_SECOND] its transpose
    totals: Array  # totals[AS_FIRST] is l, and totals[AS_SECOND] is r
    losses: Array  # merging i and j loses losses[i, j] + losses[j, i]
    pair_terms: Array  # h(i, j), as it now stands in `losses`
    in_use: Array
    f_table: Array

    @staticmethod
    def empty(slots: int, bigrams: int) -> "Window":
        """Make a window in which every word is still in REST."""
        counts = np.zeros((2, slots, slots), np.int64)
        counts[:, REST, REST] = bigrams
        x = np.arange(TABULATED)
        return Window(
            counts,
            totals=np.zeros((2, slots), np.int64),
            losses=np.zeros((slots, slots)),
            pair_terms=np.zeros((slots, slots)),
            in_use=np.zeros(slots, bool),
            f_table=x * np.log(x.clip(1)),
        )


@inline
def _f(table: Array, x: int) -> float:
    return table[np.uint64(x)] if x < TABULATED else x * np.log(x)


@inline
def _g(table: Array, x: int, y: int) -> float:
    return _f(table, x + y) - _f(table, x) - _f(table, y)


@inline
def _update_losses(losses: Array, others: Array, table: Array, old: int, new: int) -> None:
    """A cell has gone from `old` to `new`: replace −g(old, others[j]) by −g(new, others[j]) in each losses[j]."""
    change_alone = _f(table, new) - _f(table, old)
    for at in range(len(others)):
        losses[at] += change_alone - _f(table, new + others[at]) + _f(table, old + others[at])


@inline
def _add(window: Window, first: int, second: int, amount: int, leaving: int) -> None:
    """Add to one cell of n. REST and the class that is `leaving` will never merge, so their losses are not kept up."""
    counts = window.counts
    old = counts[AS_FIRST, first, second]
    new = old + amount
    if first != REST and first != leaving:
        _update_losses(window.losses[first], counts[AS_SECOND, second], window.f_table, old, new)
    if second != REST and second != leaving:
        _update_losses(window.losses[second], counts[AS_FIRST, first], window.f_table, old, new)
    counts[AS_FIRST, first, second] = new
    counts[AS_SECOND, second, first] = new


@inline
def _update_pair_terms(window: Window, i: int) -> None:
    """For every j, set h(i, j) = g(l_i, l_j) + g(r_i, r_j) + g(a, c) + g(b, d) − g(a + b, c + d)."""
    n = window.counts[AS_FIRST]
    totals = window.totals
    table = window.f_table
    for j in range(len(n)):
        a, b = n[i, i], n[i, j]
        c, d = window.counts[AS_SECOND, i, j], n[j, j]  # c is n[j, i], read along a row.
        h = _g(table, totals[AS_FIRST, i], totals[AS_FIRST, j]) + _g(table, totals[AS_SECOND, i], totals[AS_SECOND, j])
        h += _g(table, a, c) + _g(table, b, d) - _g(table, a + b, c + d)
        window.losses[i, j] += h - window.pair_terms[i, j]
        window.pair_terms[i, j] = h
        window.pair_terms[j, i] = h


@kernel
def _enter(window: Window, slot: int, before: Array, after: Array, repeats: int) -> None:
    """Move a word from REST to a free slot. It occurs so often `before` and `after` each class, and after itself."""
    for matrix in (window.losses, window.pair_terms):
        matrix[slot] = 0
        matrix[:, slot] = 0
    for other in range(len(window.in_use)):
        if before[other]:
            _add(window, slot, other, before[other], REST)
            _add(window, REST, other, -(before[other] if other != REST else 0), REST)
        if after[other]:
            _add(window, other, slot, after[other], REST)
            _add(window, other, REST, -(after[other] if other != REST else 0), REST)
    _add(window, slot, slot, repeats, REST)
    _add(window, REST, REST, -(repeats + before[REST] + after[REST]), REST)
    window.totals[AS_FIRST, slot] = before.sum() + repeats
    window.totals[AS_SECOND, slot] = after.sum() + repeats
    window.in_use[slot] = True
    _update_pair_terms(window, slot)


@kernel
def _merge(window: Window, kept: int, leaving: int) -> None:
    """Move every bigram of the class `leaving` to the class `kept`, and free its slot."""
    for other in range(len(window.in_use)):
        other_after_merge = kept if other == leaving else other
        amount = window.counts[AS_FIRST, leaving, other]
        if amount > 0:
            _add(window, leaving, other, -amount, leaving)
            _add(window, kept, other_after_merge, amount, leaving)
        amount = window.counts[AS_SECOND, leaving, other]
        if amount > 0:
            _add(window, other, leaving, -amount, leaving)
            _add(window, other_after_merge, kept, amount, leaving)
    for totals in window.totals:
        totals[kept] += totals[leaving]
        totals[leaving] = 0
    window.in_use[leaving] = False
    _update_pair_terms(window, kept)


@kernel
def _find_cheapest_merge(window: Window) -> tuple[int, int, float]:
    """Return two slots and their loss. The heavier class comes first, since it is the other's cells that must move."""
    losses = window.losses
    least = np.inf
    first = second = 0
    for i in range(len(losses)):
        if window.in_use[i]:
            for j in range(i):
                loss = losses[i, j] + losses[j, i]
                if loss < least and window.in_use[j]:
                    least = loss
                    first, second = i, j
    if window.totals[:, first].sum() > window.totals[:, second].sum():
        return first, second, least
    return second, first, least


def _count_by_slot(bigrams: sparse.csr_array, word: int, slot_of_word: Array, slots: int) -> Array:
    """Add up a word's row by the slot of the other word, leaving out the word itself."""
    row = slice(bigrams.indptr[word], bigrams.indptr[word + 1])
    counts = np.zeros(slots, np.int64)
    np.add.at(counts, slot_of_word[bigrams.indices[row]], bigrams.data[row])
    counts[slot_of_word[word]] = 0
    return counts


def _build_tree(window: Window, class_of_slot: dict[int, int], bigrams: int) -> Array:
    """Merge the classes down to one, and return the linkage matrix."""
    classes = len(class_of_slot)
    node_of_slot = dict(class_of_slot)
    sizes = [1] * classes
    bits_lost = 0.0
    merges = []
    for node in range(classes, 2 * classes - 1):
        kept, leaving, loss = _find_cheapest_merge(window)
        _merge(window, kept, leaving)
        bits_lost += max(loss, 0) / max(bigrams, 1) / np.log(2)
        left, right = sorted([node_of_slot[kept], node_of_slot[leaving]])
        sizes.append(sizes[left] + sizes[right])
        merges.append([left, right, round(bits_lost, HEIGHT_DECIMALS), sizes[node]])
        node_of_slot[kept] = node
    return np.array(merges, float).reshape(-1, 4)


def brown(bigrams: sparse.csr_array, classes: int) -> tuple[Array, Array]:
    """Return each word's class, and the classes' linkage matrix. A height is the information lost so far, in bits."""
    words = bigrams.shape[0]
    if bigrams.data.min(initial=0) < 0:  # It would be read as a place in the table of f.
        raise ValueError("a count of bigrams is negative")
    classes = min(classes, words)
    slots = classes + 2  # There is one for REST, and one for the word that is entering.
    total = int(bigrams.sum())
    window = Window.empty(slots, total)
    reversed_bigrams = bigrams.T.tocsr()
    repeats = bigrams.diagonal()
    slot_of_word = np.full(words, REST)
    members: dict[int, list[int]] = {}
    free_slots = list(range(slots - 1, REST, -1))
    for word in range(words):
        slot = free_slots.pop()
        slot_of_word[word] = slot
        members[slot] = [word]
        before = _count_by_slot(bigrams, word, slot_of_word, slots)
        after = _count_by_slot(reversed_bigrams, word, slot_of_word, slots)
        _enter(window, slot, before, after, int(repeats[word]))
        if not free_slots:
            kept, leaving, _ = _find_cheapest_merge(window)
            _merge(window, kept, leaving)
            slot_of_word[members[leaving]] = kept
            members[kept] += members.pop(leaving)
            free_slots.append(leaving)

    by_first_word = sorted(members, key=lambda slot: min(members[slot]))
    class_of_slot = {slot: number for number, slot in enumerate(by_first_word)}
    labels = np.array([class_of_slot[slot] for slot in slot_of_word.tolist()], np.int32)
    return labels, _build_tree(window, class_of_slot, total)
