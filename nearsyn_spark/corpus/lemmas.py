"""Turning tokens into lemmas, with or without their parts of speech, as `corpus.unit` asks.

A reader of tagged files joins each token to its lemma and its tag by ANNOTATION_MARK. Google writes `token_TAG`.
Where a file gives no lemma, a dictionary does.
"""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus.blocks import Block
from nearsyn_spark.corpus.segment import ANNOTATION_MARK
from nearsyn_spark.language.morphology import choose_lemma
from nearsyn_spark.language.parts_of_speech import UNKNOWN_TAG, split_tag, universal_tag
from nearsyn_spark.language.tokeniser import MARKERS

# What treebanks and taggers write in place of a lemma.
NO_LEMMA = {"", "_", "<unknown>", "@card@", "@ord@", "|"}
NOT_WORDS = {*MARKERS, "_start_", "_end_"}


@dataclass(frozen=True)
class Lemmatiser:
    language: str
    keeps_tags: bool
    reads_tagged_rows: bool  # Of Google's, which gives each n-gram both with tags and without.

    def lemmatise(self, tokens: pa.Array, have_google_tags: bool = False) -> pa.Array:
        """Return each token's unit, which is yet to be spelled."""
        return pa.array([self._make_unit(token, have_google_tags) for token in tokens.to_pylist()], pa.string())

    def _make_unit(self, token: str, has_google_tag: bool) -> str:
        if token.lower() in NOT_WORDS:
            return token
        form, lemma, tag = split_annotation(token)
        if has_google_tag:
            form, tag = split_tag(form)
        part_of_speech = universal_tag(tag) if tag not in ("", "_") else ""
        if lemma in NO_LEMMA:
            lemma = choose_lemma(form, self.language, part_of_speech)
        elif "|" not in form:  # Some taggers list several lemmas so.
            lemma = lemma.strip("|").partition("|")[0] or form
        return f"{lemma}_{part_of_speech or UNKNOWN_TAG}" if self.keeps_tags else lemma


def split_annotation(token: str) -> tuple[str, str, str]:
    """Return a token's form, lemma and tag. The last two are empty if it has none."""
    parts = token.rsplit(ANNOTATION_MARK, 2)
    return (parts[0], parts[1], parts[2]) if len(parts) == 3 else (token, "", "")


def annotate(words: pa.Array, lemmas: pa.Array | None, tags: pa.Array | None) -> pa.Array:
    """Join each word to its lemma and its tag."""
    nothing = pa.scalar("", words.type)
    # A control character would cut the token in two.
    notes = [
        nothing if cells is None else pc.replace_substring_regex(cells, r"[\x00-\x1f]", "") for cells in (lemmas, tags)
    ]
    return pc.binary_join_element_wise(words, *notes, pa.scalar(ANNOTATION_MARK, words.type))


def annotate_trees(trees: Block, lemmas: pa.Array | None, tags: pa.Array | None) -> Block:
    """Return the trees with their words annotated. The new words are put after the old data, which has the labels."""
    words = Block.of_values(annotate(trees.to_strings(), lemmas, tags), trees.numbers)
    shift = len(trees.data)
    data = np.concatenate([trees.data, words.data])
    return replace(trees, data=data, starts=words.starts + shift, ends=words.ends + shift)
