"""Adjectives, verbs and adverbs that the corpus does not use with the word that they are linked to.

A link is suspect if it is rarer than chance or all but unseen, while a substitute is surely more frequent there and
drawn to the same partner. Most such links are still good English, so the measures in `Evidence` are then weighed.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nearsyn_spark.forks import cached_property
from nearsyn_spark.language.grammar import COUNTERPARTS, GRADING_WORDS, QUANTIFIERS, Part, Tag
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.choice.query.chooser import Reason
from nearsyn_spark.stages.estimation.selection import bound
from nearsyn_spark.stages.writing.forms import BREAK, NO_WORD, PART_OF_TAG
from nearsyn_spark.stages.writing.links import Links, Parse, Relation
from nearsyn_spark.stages.writing.query.alarms import Alarm, Prose
from nearsyn_spark.stages.writing.query.novelty import NOVELTY_WEIGHT, measure_novelty
from nearsyn_spark.stages.writing.query.usage import Substitutes, Usage

# In these the first word is chosen to suit the second, and so is the one that a writer gets wrong.
CHECKED_RELATIONS = [
    Relation.ADJECTIVE_NOUN,
    Relation.VERB_NOUN,
    Relation.VERB_DETERMINER_NOUN,
    Relation.ADVERB_ADJECTIVE,
    Relation.ADVERB_VERB,
]
OTHER_FRAME = np.full(len(Relation), -1)
OTHER_FRAME[[Relation.VERB_NOUN, Relation.VERB_DETERMINER_NOUN]] = Relation.VERB_DETERMINER_NOUN, Relation.VERB_NOUN
CLOSING_QUOTES = '"', "'", "”", "’"
ALL_BUT_UNSEEN = 2  # So many occurrences may be slips of the corpus's authors, or of the tagger.
LEAST_LIKENESS = 1.5
LEAST_ATTRACTION = 1.5  # A substitute stands with the partner at least this many times as often as by chance.
LEAST_IN_FRAME = 2
LEAST_GRADED_SHARE = 0.02  # of an adjective's occurrences. `severe` has 0.11 in Wikipedia, and `foreign` 0.006.
LINKS_PER_BATCH = 4096


class Evidence(NamedTuple):
    """Each measure has a value for each pair of a link and a substitute."""

    attested: Array  # ln count of the substitute with the partner
    written: Array  # ln count of the written word with the partner
    likeness: Array
    commonness: Array  # ln of how much more frequent the written word is than the substitute
    novelty: Array  # the share of the sentence's other adjacent words that the corpus has not seen together
    gradability: Array  # 1 for two adjectives that have degrees, -1 for other adjectives, and 0 for other words
    looseness: Array  # whether it links an adverb and a verb, which combine freely, or reaches over modifiers


# These were fitted by logistic regression, to tell 80 made-up errors from 470,000 words of edited prose.
WEIGHTS = 1.35, -1.15, 0.7, 0.45, NOVELTY_WEIGHT, 1.4, -1.0
THRESHOLD = 7.85  # It keeps the flags in such prose under 0.4 in a thousand words.


class Counts(NamedTuple):
    as_written: Array
    in_all: Array  # with a noun in the singular and in the plural
    by_chance: Array  # what `in_all` would be if words met by chance


class Suspects(NamedTuple):
    """A row for each link and substitute that the counts speak for."""

    links: Links
    substitutes: Substitutes
    written_counts: Array
    suggested_counts: Array
    evidence: Evidence


class Miscollocations:
    def __init__(self, usage: Usage) -> None:
        self.usage = usage

    def find_alarms(self, prose: Prose, allowance: float) -> Iterator[Alarm]:
        """`allowance` lowers the threshold by so many units of log-odds."""
        for suspects in self.find_suspects(prose):
            scores = np.column_stack(suspects.evidence) @ WEIGHTS
            margins = scores - THRESHOLD + allowance
            for row in np.flatnonzero(margins >= 0).tolist():
                yield self._raise_alarm(prose, suspects, row, float(margins[row]))

    def find_suspects(self, prose: Prose) -> Iterator[Suspects]:
        parse = prose.parse
        links = self._choose_links(prose, parse)
        novelty = measure_novelty(prose, parse.ids, self.usage.adjacent, links.firsts, links.seconds)
        for first in range(0, len(links.firsts), LINKS_PER_BATCH):
            batch = slice(first, first + LINKS_PER_BATCH)
            yield self._weigh_links(prose, parse, links.take(batch), novelty[batch])

    def _choose_links(self, prose: Prose, parse: Parse) -> Links:
        """Return the links that are rarer than chance or all but unseen, and that hold no name."""
        links = parse.links.take(np.isin(parse.links.relations, CHECKED_RELATIONS))
        counts = self._count_with_partners(parse.entries[links.firsts], parse, links)
        links = links.take((counts.in_all <= ALL_BUT_UNSEEN) | (counts.in_all < counts.by_chance))
        places = zip(links.firsts.tolist(), links.seconds.tolist(), strict=True)
        return links.take(np.array([_may_change(prose, parse, word, partner) for word, partner in places], bool))

    def _count_with_partners(self, entries: Array, parse: Parse, links: Links) -> Counts:
        """Count each word with its link's partner. An object counts with a determiner and without."""
        forms = self.usage.forms
        tags = parse.tags[links.seconds]
        partners = parse.entries[links.seconds]
        lemmas = forms.lemmas[parse.ids[links.seconds], tags]
        other_numbers = forms.spellings[lemmas, np.where(tags == Tag.NN.value, Tag.NNS.value, Tag.NN.value)]
        other_numbers[(PART_OF_TAG[tags] != Part.NOUN) | (other_numbers == partners)] = NO_WORD
        other_frames = OTHER_FRAME[links.relations]

        # These broadcast to frames × numbers × links.
        firsts = np.stack([entries, np.where(other_frames >= 0, entries, NO_WORD)])[:, None]
        seconds = np.stack([partners, other_numbers])
        relations = np.stack([links.relations, other_frames.clip(0)])[:, None]
        counts = self.usage.collocations.count(firsts, seconds, relations)
        expected = self.usage.collocations.expect(firsts, seconds, relations)
        return Counts(counts[:, 0].sum(axis=0), counts.sum(axis=(0, 1)), expected.sum(axis=(0, 1)))

    def _weigh_links(self, prose: Prose, parse: Parse, rare_links: Links, novelty: Array) -> Suspects:
        table = self.usage.collocations
        substitutes = self.usage.list_substitutes(prose.words, parse, rare_links.firsts)
        links = rare_links.take(substitutes.targets)
        # `take place` is no reason to write `take a place`.
        in_frame = table.count(substitutes.entries, parse.entries[links.seconds], links.relations)
        is_alike = self._are_alike(parse.ids[links.firsts], substitutes)
        [rows] = np.nonzero(is_alike & (in_frame >= LEAST_IN_FRAME))

        written = self._count_with_partners(parse.entries[links.firsts[rows]], parse, links.take(rows))
        suggested = self._count_with_partners(substitutes.entries[rows], parse, links.take(rows))
        absent_count = table.least_count - 1
        bounds = list(map(bound, suggested.in_all.tolist(), written.in_all.clip(absent_count).tolist()))
        is_kept = (np.array(bounds) > 0) & (suggested.in_all >= LEAST_ATTRACTION * suggested.by_chance)
        rows = rows[is_kept]
        links = links.take(rows)
        substitutes = substitutes.take(rows)

        forms = self.usage.forms
        tags = parse.tags[links.firsts]
        written_lemmas = forms.lemmas[parse.ids[links.firsts], tags]
        written_frequencies = forms.lemma_counts[written_lemmas, PART_OF_TAG[tags]]
        suggested_frequencies = forms.lemma_counts[substitutes.lemmas, PART_OF_TAG[tags]]
        gradability = np.minimum(*map(self._measure_gradability, [written_lemmas, substitutes.lemmas]))
        evidence = Evidence(
            attested=np.log(suggested.in_all[is_kept] * in_frame[rows].astype(float)) / 2,
            written=np.log(written.as_written[is_kept].clip(absent_count) + 0.5),
            likeness=substitutes.likeness,
            commonness=np.log1p(written_frequencies) - np.log1p(suggested_frequencies),
            novelty=novelty[substitutes.targets],
            gradability=np.where(PART_OF_TAG[tags] == Part.ADJ, gradability, 0),
            looseness=(links.relations == Relation.ADVERB_VERB) | (links.seconds - links.firsts > 2),
        )
        return Suspects(links, substitutes, written.as_written[is_kept], suggested.as_written[is_kept], evidence)

    def _are_alike(self, written_ids: Array, substitutes: Substitutes) -> Array:
        """Quantifiers are near each other in any thesaurus, yet only a counterpart says the same amount."""
        words = self.usage.forms.words
        is_alike = substitutes.likeness >= LEAST_LIKENESS
        for row in np.flatnonzero(self._is_quantifier[written_ids] | self._is_quantifier[substitutes.ids]).tolist():
            is_alike[row] &= COUNTERPARTS.get(words[written_ids[row]]) == words[substitutes.ids[row]]
        return is_alike

    @cached_property
    def _is_quantifier(self) -> Array:
        return self.usage.forms.mark(QUANTIFIERS - {"little"})  # That is also an adjective of size.

    def _measure_gradability(self, adjectives: Array) -> Array:
        """Which word says a degree is a matter of habit: `heavy rain`. One that classifies, as `foreign`, is meant."""
        forms = self.usage.forms
        graded = forms.counts[forms.spellings[adjectives, Tag.JJR]] + forms.counts[forms.spellings[adjectives, Tag.JJS]]
        graders = np.array([forms.ids.get(word, NO_WORD) for word in GRADING_WORDS])
        graded += self.usage.adjacent.count(graders[:, None], adjectives).sum(axis=0)
        is_gradable = graded >= LEAST_GRADED_SHARE * forms.lemma_counts[adjectives, Part.ADJ]
        return np.where(is_gradable | self._is_quantifier[adjectives], 1, -1)

    def _raise_alarm(self, prose: Prose, suspects: Suspects, row: int, margin: float) -> Alarm:
        place = int(suspects.links.firsts[row])
        partner = int(suspects.links.seconds[row])
        written_count = int(suspects.written_counts[row])
        suggested_count = int(suspects.suggested_counts[row])
        least_count = self.usage.collocations.least_count
        odds = (suggested_count + 0.5) / (max(written_count, least_count - 1) + 0.5)
        return Alarm(
            margin=margin,
            start=place,
            end=place + 1,
            suggestion=self.usage.forms.words[suspects.substitutes.ids[row]],
            partner=partner,
            written_count=written_count,
            suggested_count=suggested_count,
            least_count=least_count,
            odds=odds,
            reasons=[Reason(" ".join(["_", *prose.words[place + 1 : partner + 1]]), float(np.log(odds)))],
        )


def _may_change(prose: Prose, parse: Parse, place: int, partner: int) -> bool:
    """Names and contractions are left, and so is the verb of `"Come," said her mother`, whose noun is its subject."""
    if prose.is_capitalised(place) or prose.is_capitalised(partner) or "'" in prose.words[place]:
        return False
    previous = place - 2 if parse.ids[place - 1] == BREAK else place - 1
    follows_speech = prose.words[previous] in CLOSING_QUOTES and prose.quote(place, place + 1).islower()
    return not (follows_speech and parse.tags[place] in (Tag.VBD, Tag.VBN, Tag.VBZ))
