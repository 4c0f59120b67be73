"""What a report shows of a release."""

import posixpath
import re
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from nearsyn_spark.language.sensitive import count_reasons
from nearsyn_spark.language.stop_words import count_function_words
from nearsyn_spark.release import changes
from nearsyn_spark.release.export.examples import find_examples
from nearsyn_spark.release.export.pairs import PairSelection, count_pairs
from nearsyn_spark.release.export.rulings import BlockList
from nearsyn_spark.release.release import Release
from nearsyn_spark.release.report.screen import Screen
from nearsyn_spark.release.report.sets import describe_sets
from nearsyn_spark.release.report.synonyms import describe_synonyms
from nearsyn_spark.release.report.words import word_columns
from nearsyn_spark.stages.association.tables import Contexts
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store import curation
from nearsyn_spark.store.releases import Manifest, Releases
from nearsyn_spark.store.tables import stored_table

LISTED_CHANGES = 200  # of each kind
MOVED_WORDS = 30
WORDS_WITH_EXAMPLES = 5000
LEAST_SECONDS = 0.05  # Less would be shown as 0.0.


class Content:
    """`columns` hold whole numbers, and `facts` whatever JSON can."""

    def __init__(self, releases: Releases, manifest: Manifest, most_words: int, keep_sensitive: bool) -> None:
        tables = ReleaseTables.of(releases.files, releases.store, manifest)
        release = Release(tables)
        lists = curation.saved(releases.files, releases.store)
        selection = PairSelection(tables, lists) if "synonyms" in tables.records else None
        block_list = selection.rulings.block_list if selection else BlockList(tables, lists.block)
        screen = Screen(block_list, shows_everything=keep_sensitive)

        is_shown = np.zeros(len(tables.words), bool)
        is_shown[:most_words] = [screen.may_show(word) for word in tables.words[:most_words]]
        self.columns = word_columns(release, is_shown)
        shown_words = [tables.words[id] for id in np.flatnonzero(is_shown)]
        with_letters = [word for word in shown_words[:WORDS_WITH_EXAMPLES] if any(map(str.isalpha, word))]
        self.facts: dict[str, Any] = {
            "title": f"{screen.redact(posixpath.basename(tables.store))}, release {manifest.number}",
            "created": manifest.created,
            "refusals": screen.clean(manifest.refusals),
            "versions": manifest.versions,
            "sizes": changes.measure_sizes(tables, tables.settings.export.threshold),
            "words": shown_words,
            "examples": list(find_examples(tables, with_letters, block_list).items()),
            "measure": screen.clean(tables.settings.similarity.measure),
            "isReranked": tables.settings.similarity.rerank != "none",
            "functionWords": count_function_words(len(tables.words)),
            "tokeniser": {"lowercase": tables.tokeniser.lowercase},
            "relations": tables.facts(Contexts).relations if "contexts" in tables.records else [],
            "timings": _timings(tables, manifest),
            "choice": describe_sets(release, screen) if "evaluation" in tables.records else None,
            "synonyms": describe_synonyms(selection, screen) if selection else None,
            "changes": None,
        }
        if selection:
            self.facts["sizes"]["synonyms"] = count_pairs(selection.expansions)
        if earlier := releases.before(manifest):
            compared = changes.compare(ReleaseTables.of(releases.files, releases.store, earlier), tables)
            self.facts["changes"] = _describe_changes(compared, manifest.corpus, screen)
        self.facts["leftOut"] = count_reasons(screen.left_out.values())


def _describe_changes(compared: changes.Changes, corpus: list[str], screen: Screen) -> dict[str, Any]:
    def showable(entries: list[str]) -> list[str]:
        """An entry is a word, or a pair of synonyms with a comma or an arrow between them."""
        return [entry for entry in entries if all(map(screen.may_show, re.split(", | => ", entry)))]

    lists = []
    for name, entries in compared.lists.items():
        listed = entries[:LISTED_CHANGES]
        if name.startswith("files"):
            lists.append((name, len(entries), [screen.name_file(path, corpus) for path in listed]))
        else:
            lists.append((name, len(entries), showable(listed)))
    moved = [
        changes.Moved(move.word, showable(move.lost), showable(move.gained))
        for move in compared.moved[:MOVED_WORDS]
        if screen.may_show(move.word)
    ]
    return {
        "old": compared.old,
        "sizes": compared.sizes,
        "settings": {key: screen.clean(values) for key, values in compared.settings.items()},
        "neighbours_lost": compared.neighbours_lost,
        "accuracy": compared.accuracy,
        "lists": lists,
        "moved": moved,
    }


def _timings(tables: ReleaseTables, manifest: Manifest) -> list[tuple[str, float, int]]:
    """The seconds and rows of each kind of table, the slowest first. A copy made by `pull` lacks the working tables."""
    working = (stored_table(tables.files, tables.store, key) for key in manifest.working)
    seconds: dict[str, float] = defaultdict(float)
    rows: Counter[str] = Counter()
    for table in [*filter(None, working), *manifest.tables.values()]:
        seconds[table.name] += table.seconds
        rows[table.name] += table.rows
    slowest_first = sorted(seconds, key=lambda name: -seconds[name])
    return [(name, seconds[name], rows[name]) for name in slowest_first if seconds[name] >= LEAST_SECONDS]
