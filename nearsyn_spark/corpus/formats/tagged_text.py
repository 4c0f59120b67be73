"""Running text with a tag joined to every token, as in `The/DT mill/NN` or `The_AT mill_NN1`."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus.blocks import Block
from nearsyn_spark.corpus.faults import LONG_TOKEN, MAX_TOKEN_BYTES
from nearsyn_spark.corpus.formats.tags import are_tags
from nearsyn_spark.corpus.formats.text import text_block, within_limits
from nearsyn_spark.corpus.formats.vertical import SENTENCE_MARKS, make_sentences
from nearsyn_spark.corpus.lemmas import annotate
from nearsyn_spark.corpus.reading import Reader, Reading
from nearsyn_spark.corpus.samples import Layout, Sample
from nearsyn_spark.numeric.arrays import positions_in

JOINERS = "/_|"
TOKENS_SAMPLED = 1000
LEAST_TOKENS = 5
NEARLY_ALL = 0.95


def _recognise(sample: Sample) -> Layout | None:
    first_tokens = sample.text.split(maxsplit=LEAST_TOKENS)[:LEAST_TOKENS]
    for joiner in JOINERS:
        if not any(joiner in token for token in first_tokens):
            continue
        tokens = sample.text.split(maxsplit=TOKENS_SAMPLED)[:TOKENS_SAMPLED]
        pairs = [token.rsplit(joiner, 1) for token in tokens if joiner in token[1:-1]]
        if len(pairs) >= max(NEARLY_ALL * len(tokens), LEAST_TOKENS):
            words, tags = zip(*pairs, strict=True)
            # The Brown corpus marks titles and headlines, as in `Jury/nn-tl`.
            if are_tags([tag.split("-")[0] for tag in tags], words):
                return {"joiner": joiner}
    return None


def _read(reading: Reading) -> Iterator[Block]:
    joiner = reading.piece.layout["joiner"]
    for lines in reading.lines():
        texts = pc.replace_substring_regex(lines.to_strings(), rf"[{joiner}][^\s{joiner}]+(?:\s|$)", " ")
        yield from within_limits(reading, text_block(texts, lines.numbers))


def _recognise_for_lemmas(sample: Sample) -> Layout | None:
    layout = None if sample.settings.unit == "form" else _recognise(sample)
    return layout and layout | {"tags": True}


def _read_with_tags(reading: Reading) -> Iterator[Block]:
    """Keep the tokens as the tagger cut them. A sentence ends with its line, or with a mark."""
    joiner = reading.piece.layout["joiner"]
    for lines in reading.lines():
        spaced = pc.replace_substring_regex(lines.to_strings(), r"[\x00-\x1f]", " ")
        tokens_by_line = pc.ascii_split_whitespace(spaced)
        tokens = tokens_by_line.flatten()
        line_of_token = tokens_by_line.value_parent_indices().to_numpy()
        is_bad = np.zeros(len(lines.starts), bool)
        is_bad[line_of_token[pc.binary_length(tokens).to_numpy() > MAX_TOKEN_BYTES]] = True
        reading.reject_where(lines, is_bad, LONG_TOKEN)

        is_kept = ~is_bad[line_of_token] & (pc.binary_length(tokens).to_numpy() > 0)
        parts = pc.extract_regex(tokens.filter(is_kept), rf"^(?P<word>.+?)(?:[{joiner}](?P<tag>[^{joiner}]+))?$")
        words = parts.field("word")
        ends_line = np.diff(line_of_token[is_kept], append=-1) != 0
        is_mark = positions_in(words, pa.array(SENTENCE_MARKS, words.type)) >= 0
        yield make_sentences(annotate(words, None, parts.field("tag")), np.flatnonzero(ends_line | is_mark) + 1)


WITH_TAGS = Reader("text-with-tags", "text", "trees", _recognise_for_lemmas, _read_with_tags)
TAGGED_TEXT = Reader("text-tagged", "text", "text", _recognise, _read)
