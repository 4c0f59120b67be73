"""All that is known of the pairs that are judged."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.synonyms.candidates import Candidates, Lists
from nearsyn_spark.stages.synonyms.contexts import Totals
from nearsyn_spark.stages.synonyms.meetings import Meetings, Partners
from nearsyn_spark.stages.synonyms.termlist import TermList


class Evidence(NamedTuple):
    terms: TermList
    pairs: Candidates
    lists: Lists
    word_lists: Lists  # the thesaurus's, which are `lists` too where no phrases were looked for
    abbreviations: pa.Table
    totals: Totals
    overlap: Array  # by pair, relation and measure
    self_overlap: Array  # likewise by term
    partners: Partners
    meetings: Meetings
    tokens: int
    is_running_text: bool  # N-grams show no more than a part of a sentence.
    language: str

    @property
    def lemma_sightings(self) -> Array:
        """For each term, the sightings of all its forms."""
        lemma_ids = self.terms.lemma_ids
        return np.bincount(lemma_ids, self.meetings.sightings, len(lemma_ids))[lemma_ids]
