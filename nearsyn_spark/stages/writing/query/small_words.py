"""Prepositions and determiners that the word beside them does not take: `depends of`, `this things`.

The written pair must be rarer than chance, and the other word many times as frequent there.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nearsyn_spark.language import grammar
from nearsyn_spark.language.grammar import Part, Tag
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.choice.query.chooser import Reason
from nearsyn_spark.stages.writing.forms import NO_WORD, PART_OF_TAG
from nearsyn_spark.stages.writing.links import Parse
from nearsyn_spark.stages.writing.query.alarms import Alarm, Prose
from nearsyn_spark.stages.writing.query.novelty import NOVELTY_WEIGHT, measure_novelty
from nearsyn_spark.stages.writing.query.usage import Usage

LEAST_GOVERNED_SHARE = 0.5  # A word governs a preposition that follows this share of its occurrences.
# These are the least log-odds. Another preposition may open an aside, as in `referred in my letter to`, so it needs
# far more evidence. Between them they let through about 0.04 flags in a thousand words of edited prose.
PREPOSITION_THRESHOLD = 4.2
DETERMINER_THRESHOLD = 1.5
LEAST_ODDS = 3  # at any sensitivity
MOST_VERB_SHARE = 0.1


class Rivals(NamedTuple):
    """A row for each small word that another might replace."""

    places: Array
    partners: Array
    suggestions: Array
    thresholds: Array


class SmallWords:
    def __init__(self, usage: Usage) -> None:
        self.usage = usage

    def find_alarms(self, prose: Prose, allowance: float) -> Iterator[Alarm]:
        """`allowance` lowers the thresholds by so many units of log-odds."""
        parse = prose.parse
        for rivals in self._list_prepositions(prose, parse), self._list_determiners(parse):
            yield from self._weigh(prose, parse, rivals, allowance)

    def _find_ids(self, words: list[str]) -> Array:
        return np.array([self.usage.forms.ids.get(word, NO_WORD) for word in words])

    def _list_prepositions(self, prose: Prose, parse: Parse) -> Rivals:
        """List those between a verb or adjective that governs one and the determiner of a noun."""
        forms = self.usage.forms
        [places] = np.nonzero(forms.mark(grammar.GOVERNED_PREPOSITIONS)[parse.ids])
        may_govern = np.isin(PART_OF_TAG[parse.tags[places - 1]], [Part.VERB, Part.ADJ])
        places = places[may_govern & forms.mark(grammar.DETERMINERS)[parse.ids[places + 1]]]

        prepositions = self._find_ids(sorted(grammar.GOVERNED_PREPOSITIONS))
        governors = parse.ids[places - 1]
        counts = self.usage.adjacent.count(governors[:, None], prepositions)
        governs = counts.max(axis=1) > LEAST_GOVERNED_SHARE * forms.counts[governors]
        places = places[governs]
        novelty = measure_novelty(prose, parse.ids, self.usage.adjacent, places - 1, places)
        thresholds = PREPOSITION_THRESHOLD - NOVELTY_WEIGHT * novelty
        return Rivals(places, places - 1, prepositions[counts[governs].argmax(axis=1)], thresholds)

    def _list_determiners(self, parse: Parse) -> Rivals:
        """List the singular ones before a plural that is seldom a verb, as that of `this results in` is."""
        forms = self.usage.forms
        plural_of = np.full(len(forms.counts), NO_WORD)
        singulars = self._find_ids(list(grammar.PLURAL_DETERMINERS))
        plural_of[singulars] = self._find_ids(list(grammar.PLURAL_DETERMINERS.values()))
        [places] = np.nonzero((plural_of[parse.ids] != NO_WORD) & (parse.ids != NO_WORD))
        parts = PART_OF_TAG[parse.tags]
        is_head = (parts[places + 1] == Part.NOUN) & (parts[places + 2] != Part.NOUN)
        places = places[is_head & (forms.shares[parse.ids[places + 1], Tag.VBZ] < MOST_VERB_SHARE)]
        # The lexicon takes `people` for a singular, so the corpus is asked.
        after_this, after_these = self.usage.adjacent.count(
            self._find_ids(["this", "these"])[:, None], parse.ids[places + 1]
        )
        places = places[after_these > after_this]
        return Rivals(places, places + 1, plural_of[parse.ids[places]], np.full(len(places), DETERMINER_THRESHOLD))

    def _weigh(self, prose: Prose, parse: Parse, rivals: Rivals, allowance: float) -> Iterator[Alarm]:
        table = self.usage.adjacent
        partners = parse.ids[rivals.partners]
        comes_first = rivals.places < rivals.partners

        def pair_up(words: Array) -> tuple[Array, Array]:
            return np.where(comes_first, words, partners), np.where(comes_first, partners, words)

        written_pairs = pair_up(parse.ids[rivals.places])
        written = table.count(*written_pairs)
        suggested = table.count(*pair_up(rivals.suggestions))
        odds = (suggested + 0.5) / (written.clip(table.least_count - 1) + 0.5)
        margins = np.log(odds) - rivals.thresholds + allowance
        is_suspect = (written < table.expect(*written_pairs)) & (odds >= LEAST_ODDS)
        for row in np.flatnonzero(is_suspect & (margins >= 0)).tolist():
            place = int(rivals.places[row])
            partner = int(rivals.partners[row])
            if prose.is_capitalised(place) or prose.is_capitalised(partner):
                continue
            feature = f"_ {prose.words[partner]}" if place < partner else f"{prose.words[partner]} _"
            yield Alarm(
                margin=float(margins[row]),
                start=place,
                end=place + 1,
                suggestion=self.usage.forms.words[rivals.suggestions[row]],
                partner=partner,
                written_count=int(written[row]),
                suggested_count=int(suggested[row]),
                least_count=table.least_count,
                odds=float(odds[row]),
                reasons=[Reason(feature, float(np.log(odds[row])))],
            )
