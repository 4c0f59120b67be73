"""Where sets of near-synonyms come from, and which spellings stand for their members."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from nearsyn_spark.language.english import inflections

LARGEST_INDUCED, INDUCED_RANK = 4, 3
LARGEST_FROM_CLUSTER = 10


class Spelling(NamedTuple):
    """`form` 0 is the member as it was given. The set numbers its other forms from 1."""

    word: str
    member: int
    form: int
    count: int  # type: ignore[assignment]


class Trainable(NamedTuple):
    id: int
    members: int
    spellings: list[Spelling]
    sets_a_word: float  # how many sets its typical occurrence is checked against


def induced(neighbours: pa.Table, counts: Mapping[str, int], least_count: int, limit: int) -> list[tuple[str, ...]]:
    """Groups of words that are all among each other's very nearest, and not opposites. The most frequent first."""
    near: dict[str, list[str]] = defaultdict(list)
    for row in neighbours.sort_by("rank").to_pylist():
        if not row["antonym"] and min(counts.get(row[side], 0) for side in ("word", "neighbour")) >= least_count:
            near[row["word"]].append(row["neighbour"])
    sets: list[tuple[str, ...]] = []
    for word in counts:
        group = [word]
        for other in near.get(word, []):
            if len(group) < LARGEST_INDUCED and all(other in near[own] and own in near.get(other, ()) for own in group):
                group.append(other)
        if len(group) > 1 and len(sets) < limit and not any(set(group) <= set(known) for known in sets):
            sets.append(tuple(group))
    return sets


def of_clusters(clusters: pa.Table) -> list[tuple[str, ...]]:
    """The first words of each cluster, which are its surest and most frequent."""
    members = defaultdict(list)
    for cluster, word in zip(clusters["cluster"].to_pylist(), clusters["item"].to_pylist(), strict=True):
        members[cluster].append(word)
    return [tuple(words[:LARGEST_FROM_CLUSTER]) for words in members.values() if len(words) > 1]


def all_spellings(sets: Iterable[Sequence[str]], english: bool) -> list[str]:
    words = {word for members in sets for word in members}
    if english:
        words |= {spelling for word in words for own in inflections(word).values() for spelling in own}
    return sorted(words)


def _forms(members: Sequence[str], counts: Mapping[str, int], least: int) -> list[tuple[str, list[tuple[str, ...]]]]:
    """The inflections that every member has, each with the members' spellings."""
    own = [inflections(word) for word in members]
    found: dict[tuple[tuple[str, ...], ...], str] = {}
    for form in own[0]:
        spellings = [word.get(form, ()) for word in own]
        flat = [word for some in spellings for word in some]
        distinct = len(set(flat)) == len(flat) and not set(flat) & set(members)
        if all(spellings) and distinct and sum(counts[word] for word in flat) >= least:
            found.setdefault(tuple(spellings), form)
    return [(form, list(spellings)) for spellings, form in found.items()]


def synset_rows(
    sets: Sequence[Sequence[str]], counts: Mapping[str, int], english: bool, least: int
) -> list[dict[str, Any]]:
    """Each set with the members that occur often enough, or with the reason why it cannot be trained."""
    rows: list[dict[str, Any]] = []
    first_with: dict[frozenset[str], int] = {}
    for id, given in enumerate(sets):
        common = [word for word in given if counts[word] >= least]
        rare = ", ".join(word for word in given if word not in common)
        note = "only one word" if len(given) < 2 else rare and f"fewer than {least} examples of {rare}"
        if trained := len(common) > 1:
            twin = first_with.setdefault(frozenset(common), id)
            trained, note = twin == id, note if twin == id else f"{note}, which leaves set {twin}".lstrip(", ")
        words = common if trained else list(given)
        forms: list[tuple[str, list[tuple[str, ...]]]] = [("base", [(word,) for word in words])]
        forms += _forms(words, counts, least) if english and trained else []
        spellings = [
            {"word": word, "member": member, "form": number, "count": counts[word]}
            for number, (_, own) in enumerate(forms)
            for member, some in enumerate(own)
            for word in some
        ]
        rows.append(
            {
                "id": id,
                "words": words,
                "trained": trained,
                "note": note,
                "forms": [form for form, _ in forms],
                "spellings": spellings,
            }
        )
    return rows


def trainable(rows: Iterable[dict[str, Any]]) -> list[Trainable]:
    sets = {
        row["id"]: (len(row["words"]), [Spelling(**own) for own in row["spellings"]]) for row in rows if row["trained"]
    }
    sets_of = Counter(own.word for _, spellings in sets.values() for own in spellings)
    return [
        Trainable(
            id,
            members,
            spellings,
            sum(sets_of[own.word] * own.count for own in spellings) / sum(own.count for own in spellings),
        )
        for id, (members, spellings) in sets.items()
    ]
