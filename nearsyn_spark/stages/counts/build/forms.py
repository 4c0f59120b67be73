"""The forms of each lemma, by which a look-up takes any of them."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus.lemmas import split_annotation
from nearsyn_spark.corpus.run_splitting import spell_words
from nearsyn_spark.corpus.segment import ANNOTATION_MARK, UNKNOWN_ID, Segment
from nearsyn_spark.language.parts_of_speech import split_tag
from nearsyn_spark.language.tokeniser import Tokeniser
from nearsyn_spark.stages.counts.build.counting import count_words
from nearsyn_spark.stages.counts.build.supply import StoredSupply, count_segments
from nearsyn_spark.stages.counts.tables import Vocabulary
from nearsyn_spark.stages.nodes import setting, table, value
from nearsyn_spark.store import layouts

FORMS_A_LEMMA = 20  # On average. Beyond that, the rarest forms are left out.


@value
def counts_lemmas(unit: str = setting("corpus.unit")) -> bool:
    return unit != "form"


@table(layouts.FORMS, when=counts_lemmas)
def forms(supply: StoredSupply, vocabulary: Vocabulary) -> pa.Table:
    selection = supply.select(1, 1)
    segments = supply.corpus.read(selection.stored, with_forms=True)
    words = segments.cluster.broadcast(vocabulary.words)
    tokeniser = vocabulary.facts.tokeniser
    paired = count_segments(segments.map(lambda item: (_pair_with_forms(item[0], words.value, tokeniser), item[1])))
    counted = count_words(paired, selection.dictionary_words, FORMS_A_LEMMA * vocabulary.rows, 1, selection.word_order)
    pairs = pc.split_pattern(counted["word"], ANNOTATION_MARK, max_splits=1)
    return pa.table({"form": pc.list_element(pairs, 0), "word": pc.list_element(pairs, 1), "count": counted["count"]})


def _pair_with_forms(segment: Segment, vocabulary: pa.Array, tokeniser: Tokeniser) -> Segment:
    """Return a segment whose words are each a form and its lemma. A lemma outside the vocabulary is unknown."""
    word_of_form = np.full(len(segment.written), UNKNOWN_ID)
    word_of_form[segment.forms] = segment.tokens
    bare = [split_tag(split_annotation(token.lstrip(" "))[0])[0] for token in segment.written.to_pylist()]
    spelled = spell_words(pa.array(bare, pa.string()), tokeniser)
    pairs = pc.binary_join_element_wise(spelled, segment.words.take(word_of_form), ANNOTATION_MARK)
    is_known = segment.ids_in(vocabulary)[word_of_form] >= 0
    new_ids = np.where(is_known, np.arange(len(pairs)), UNKNOWN_ID).astype(np.int32)
    new_ids[:UNKNOWN_ID] = range(UNKNOWN_ID)
    return replace(segment, words=pairs, tokens=new_ids[segment.forms])
