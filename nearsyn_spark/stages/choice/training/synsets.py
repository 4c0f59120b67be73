"""Where sets of near-synonyms come from, and which spellings stand for their members."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from nearsyn_spark.language.english import inflections
from nearsyn_spark.numeric.arrays import Array

INDUCED_RANK = 3  # The words of an induced set are all among each other's this many nearest.
LARGEST_FROM_CLUSTER = 10
BASE_FORM = 0
NO_WORD = -1

SpellingsByMember = tuple[tuple[str, ...], ...]


class Spelling(NamedTuple):
    """One way to write a member. BASE_FORM is the member as it was given; the set numbers its other forms from 1."""

    word: str
    member: int
    form: int
    count: int  # type: ignore[assignment]


class Trainable(NamedTuple):
    """A set that has enough examples to be trained."""

    id: int
    members: int
    spellings: list[Spelling]
    sets_a_word: float  # how many sets its typical occurrence is checked against

    @property
    def words(self) -> list[str]:
        """The members as they were given."""
        return [spelling.word for spelling in self.spellings if spelling.form == BASE_FORM]


def induce_sets(nearest: Array, limit: int) -> list[tuple[int, ...]]:
    """Return at most `limit` groups of words that are all among each other's nearest, the most frequent first.

    `nearest` has a row for each word, with the ids of the neighbours that it may be grouped with, or NO_WORD.
    """
    ids = np.arange(len(nearest))[:, None]
    is_mutual = np.zeros(nearest.shape, bool)
    for neighbours_of_rank in nearest.T:
        is_mutual |= (neighbours_of_rank[nearest] == ids) & (nearest != NO_WORD)
    sets: list[tuple[int, ...]] = []
    sets_of_word: dict[int, list[set[int]]] = defaultdict(list)
    for word in np.flatnonzero(is_mutual.any(axis=1)):
        group = _grow_group(int(word), nearest)
        if any(earlier.issuperset(group) for earlier in sets_of_word[group[0]]):
            continue
        sets.append(group)
        if len(sets) == limit:
            break
        for member in group:
            sets_of_word[member].append(set(group))
    return sets


def _grow_group(word: int, nearest: Array) -> tuple[int, ...]:
    """Add to a word each of its neighbours, the nearest first, that is a mutual neighbour of all so far."""
    group = [word]
    for other in nearest[word].tolist():
        if other != NO_WORD and all(other in nearest[member] and member in nearest[other] for member in group):
            group.append(other)
    return tuple(group)


def of_clusters(clusters: pa.Table) -> list[tuple[str, ...]]:
    """Return the first words of each cluster, which are its surest and most frequent."""
    words_of_cluster = defaultdict(list)
    for cluster, word in zip(clusters["cluster"].to_pylist(), clusters["item"].to_pylist(), strict=True):
        words_of_cluster[cluster].append(word)
    return [tuple(words[:LARGEST_FROM_CLUSTER]) for words in words_of_cluster.values() if len(words) > 1]


def all_spellings(sets: Iterable[Sequence[str]], english: bool) -> list[str]:
    """Return the members of the sets and, in English, their inflections."""
    members = {word for words in sets for word in words}
    spellings = set(members)
    if english:
        for word in members:
            spellings.update(*inflections(word).values())
    return sorted(spellings)


def _find_shared_forms(members: Sequence[str], counts: Mapping[str, int], least: int) -> dict[str, SpellingsByMember]:
    """Return the inflections that every member has, that tell the members apart, and that occur often enough."""
    inflections_by_member = [inflections(word) for word in members]
    forms: dict[str, SpellingsByMember] = {}
    for form in inflections_by_member[0]:
        by_member = tuple(member_inflections.get(form, ()) for member_inflections in inflections_by_member)
        spellings = [word for member_spellings in by_member for word in member_spellings]
        are_distinct = len(set(spellings)) == len(spellings) and set(spellings).isdisjoint(members)
        is_common = sum(counts[word] for word in spellings) >= least
        if all(by_member) and are_distinct and is_common and by_member not in forms.values():
            forms[form] = by_member
    return forms


def _list_spellings(forms: Iterable[SpellingsByMember], counts: Mapping[str, int]) -> list[dict[str, Any]]:
    return [
        {"word": word, "member": member, "form": form, "count": counts[word]}
        for form, by_member in enumerate(forms)
        for member, member_spellings in enumerate(by_member)
        for word in member_spellings
    ]


def synset_rows(
    sets: Sequence[Sequence[str]], counts: Mapping[str, int], english: bool, least: int
) -> list[dict[str, Any]]:
    """Return each set with its members that occur `least` times, or with the reason why it cannot be trained."""
    rows = []
    first_set_with: dict[frozenset[str], int] = {}
    for synset_id, given in enumerate(sets):
        common = [word for word in given if counts[word] >= least]
        rare = [word for word in given if counts[word] < least]
        notes = []
        if len(given) < 2:
            notes.append("only one word")
        elif rare:
            notes.append(f"fewer than {least} examples of {', '.join(rare)}")
        trained = len(common) > 1
        if trained:
            twin = first_set_with.setdefault(frozenset(common), synset_id)
            if twin != synset_id:
                trained = False
                notes.append(f"which leaves set {twin}")
        words = common if trained else list(given)
        forms: dict[str, SpellingsByMember] = {"base": tuple((word,) for word in words)}
        if english and trained:
            forms |= _find_shared_forms(words, counts, least)
        row = {"id": synset_id, "words": words, "trained": trained, "note": ", ".join(notes)}
        rows.append(row | {"forms": list(forms), "spellings": _list_spellings(forms.values(), counts)})
    return rows


def trainable(rows: Iterable[dict[str, Any]]) -> list[Trainable]:
    """Read the sets to train from rows of `synsets`."""
    trained_rows = [row for row in rows if row["trained"]]
    sets_of_word = Counter(spelling["word"] for row in trained_rows for spelling in row["spellings"])
    sets = []
    for row in trained_rows:
        spellings = [Spelling(**spelling) for spelling in row["spellings"]]
        occurrences = sum(spelling.count for spelling in spellings)
        checks = sum(sets_of_word[spelling.word] * spelling.count for spelling in spellings)
        sets.append(Trainable(row["id"], len(row["words"]), spellings, checks / occurrences))
    return sets
