"""Running text with a tag joined to every token, as in `The/DT mill/NN` or `The_AT mill_NN1`."""

from collections.abc import Iterator

import pyarrow.compute as pc

from nearsyn_spark.corpus.blocks import Block
from nearsyn_spark.corpus.formats.tags import are_tags
from nearsyn_spark.corpus.formats.text import text_block, within_limits
from nearsyn_spark.corpus.reading import Reader, Reading
from nearsyn_spark.corpus.samples import Layout, Sample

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


TAGGED_TEXT = Reader("text-tagged", "text", "text", _recognise, _read)
